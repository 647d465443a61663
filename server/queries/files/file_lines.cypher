// `by` is the speaker, or the name above a chat message. A line is `old` if its terminal or editor later
// showed something else, as when a failing test started to pass.
CREATE QUERY file_lines(
  $sources :: LIST<ANY>,
  $kinds :: LIST<ANY> = null,
  $pattern :: STRING = '',
  $limit :: INTEGER = 8,
  $each :: INTEGER = 3
)
DESCRIPTION 'Lines that hold a pattern, from sources of some kinds; `speech` is what was said'
AS
WITH '(?is).*(?:' + replace($pattern, '\\b', '(?-u:\\b)') + ').*' AS pattern,
  [s IN $sources WHERE $kinds IS NULL OR CASE WHEN s:meeting THEN 'speech' ELSE s.kind END IN $kinds][..80] AS chosen
CALL (pattern, chosen) {
  WITH [s IN chosen WHERE s:screen AND s.text IS NOT NULL AND s.kind <> 'meeting'] AS screens
  WITH screens, [s IN screens | left(s.text, 6000)] AS texts
  CALL text.lines(texts) YIELD document, position, line, words, byline, menu
  WITH screens[document] AS source, document,
    collect({position: position, line: line, words: words, byline: byline, menu: menu}) AS lines
  UNWIND [l IN lines WHERE l.words >= 2 AND NOT l.menu AND coalesce(l.byline <> l.position, true)
    AND l.line =~ pattern AND NOT source.name CONTAINS l.line][..$each] AS l
  WITH *, split(head([b IN lines WHERE b.position = l.byline | b.line]), ' ') AS byline
  RETURN source, document AS rank, l.position AS position, l.line AS text, null AS cue,
    text.join([word IN byline WHERE NOT word =~ '(?i)[0-9:]+([ap]m)?|[ap]m'], ' ') AS by
  UNION ALL
  UNWIND [s IN chosen WHERE s:meeting] AS source
  UNWIND COLLECT {
    MATCH (source)-[:seen_in]->(cue:utterance) WHERE cue.text =~ pattern
    RETURN cue ORDER BY cue.ts DESC, cue.id DESC LIMIT 2 * $each
  } AS cue
  RETURN source, 1 AS rank, cue.id AS position, cue.text AS text, cue, cue.speaker AS by
}
WITH * ORDER BY rank, source.id, position LIMIT $limit
RETURN {
  text: text, by: by, place: source.name, utterance: cue.id,
  when: time.stamp(coalesce(cue.ts, source.last)),
  old: source.kind IN ['terminal', 'coding'] AND any(s IN $sources WHERE s.name = source.name AND s.last > source.last),
  frames: CASE WHEN cue IS NULL THEN COLLECT { CALL file_frame(source, text) YIELD id RETURN id } ELSE [] END
} AS item
