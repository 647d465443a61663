// Someone chose to write each memory down, so one that clearly bears on the task is always included.
CREATE QUERY context_notes($sources :: LIST<MAP>, $words :: STRING)
DESCRIPTION 'Lines of the pack: memories that hold words of the task or name what its sources do'
AS
CALL context_settings() YIELD k
CALL () {
  UNWIND text.keywords($words) AS keyword
  WITH keyword WHERE NOT keyword.weak
  RETURN keyword.stem AS word, keyword.prefix AS prefix
  UNION
  UNWIND $sources[..6] AS entry
  WITH entry.source AS source
  MATCH (source)-[:holds]->(thing:ticket|pr|file)
  RETURN DISTINCT thing.name AS word, false AS prefix LIMIT 8
}
CALL text.search('notes', word, {prefix: prefix, label: 'memory', limit: 10}) YIELD node AS memory
WITH k, memory, count(*) AS words, collect(DISTINCT word) AS found
ORDER BY words DESC, memory.ts DESC LIMIT 3
RETURN {
  parent: 'notes', score: CASE WHEN words > 1 THEN 2 ELSE k.outside_floor END, about: memory, words: found,
  text: '- memory ' + toString(memory.id) + ', ' + time.stamp(memory.ts) + ': ' + text.code(memory.text, 400)
} AS item
