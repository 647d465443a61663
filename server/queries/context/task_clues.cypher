// `worth` is what a word can add to a thread's score: more for a rare one, little for one like
// "write". `strength` is how firmly this source has it.
CREATE QUERY task_clues($words :: STRING)
DESCRIPTION 'The screens and meetings that hold each keyword of a task'
AS
UNWIND text.keywords($words) AS keyword
CALL text.rarity('screens', keyword.stem, {prefix: keyword.prefix}) YIELD rarity
CALL (keyword) {
  CALL text.search('screens', keyword.stem, {prefix: keyword.prefix, limit: 25}) YIELD node
  RETURN node AS source
  UNION
  CALL text.search('notes', keyword.stem, {prefix: keyword.prefix, limit: 10}) YIELD node
  MATCH (source:meeting)-[:seen_in]->(node:utterance)
  RETURN source
}
RETURN source, keyword.stem AS word,
  rarity * CASE WHEN keyword.weak THEN 0.15 ELSE 1 END AS worth,
  CASE
    WHEN text.mentions(source.name, keyword.stem) THEN 2.0
    // A line of a word or two is probably a button that has not been learned as chrome yet.
    WHEN text.snippet(source.text, keyword.stem) =~ '[\\p{Latin}\\p{Cyrillic}]+( [\\p{Latin}\\p{Cyrillic}]+)?' THEN 0.4
    // A word somewhere on a page that was only glanced at may never have been read.
    WHEN source.secs < 300 THEN 0.6
    ELSE 1.0
  END AS strength
