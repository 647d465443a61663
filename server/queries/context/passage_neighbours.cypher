// `step` is 0 for the passages just before and just after. Sidebars and replaced text are skipped, but count
// towards `$reach`.
CREATE QUERY passage_neighbours($passage :: NODE, $reach :: INTEGER)
DESCRIPTION 'The passages on both sides of one passage in its document'
AS
UNWIND [COLLECT {
  MATCH (other:passage) WHERE other.document = $passage.document AND other.position > $passage.position
  RETURN other ORDER BY other.position LIMIT $reach
}, COLLECT {
  MATCH (other:passage) WHERE other.document = $passage.document AND other.position < $passage.position
  RETURN other ORDER BY other.position DESC LIMIT $reach
}] AS side
WITH [other IN side WHERE other.replaced IS NULL AND other.pinned IS NULL] AS side
UNWIND range(0, size(side) - 1) AS step
RETURN side[step] AS passage, step
