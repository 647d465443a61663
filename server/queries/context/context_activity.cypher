CREATE QUERY context_activity(
  $sources :: LIST<MAP>,
  $scope :: MAP = null,
  $overview :: BOOLEAN = false,
  $now :: ZONED DATETIME = datetime()
)
DESCRIPTION 'Lines of the pack: blocks of work, what was copied in them, and the usual app switches'
AS
USE scope($scope)
CALL () {
  // Blocks that went mostly to the sources, or for an overview all of them.
  UNWIND $sources AS entry
  WITH entry.source AS source
  MATCH (block:task)-[spent:includes]->(source)
  WITH block, sum(spent.secs) AS secs WHERE $overview OR secs >= 0.5 * block.secs
  RETURN block, true AS related
  ORDER BY CASE WHEN $overview THEN block.secs END DESC, block.last DESC LIMIT 12
  UNION ALL
  MATCH (block:task) WHERE block.last >= $now - duration({hours: 2})
  RETURN block, false AS related ORDER BY block.last DESC LIMIT 2
}
WITH block, max(related) AS related
ORDER BY block.last DESC
WITH collect({block: block, related: related}) AS blocks

CALL (blocks) {
  // The newest block always goes in, and older ones as there is room.
  UNWIND range(size(blocks) - 1, 0, -1) AS age
  WITH age, blocks[age].block AS block, blocks[age].related AS related
  // A block may be named after an interruption. Among the task's own blocks that would mislead.
  WITH *, NOT coalesce(block.subject, block.name) CONTAINS block.name AND (NOT related OR $overview
    OR any(s IN $sources[..8] WHERE s.source.name CONTAINS block.name)) AS topical
  RETURN block.first AS ts, {
    parent: 'doing',
    score: CASE WHEN $overview THEN 1.4 WHEN age = 0 THEN 1.3 WHEN related THEN 0.9 / sqrt(age) ELSE 0.3 END,
    text: '- ' + time.span(block.first, block.last) + ' (' + time.length(block.secs) + ') '
      + coalesce(block.kind, 'other') + ': ' + text.code(coalesce(block.subject, block.name), 70)
      + CASE WHEN topical THEN ', topic ' + text.code(block.name, 40) ELSE '' END
  } AS item
  UNION ALL
  UNWIND blocks AS entry
  WITH entry.block AS block
  MATCH (event:event) WHERE event.ts >= block.first AND event.ts <= block.last
  WITH DISTINCT event
  // A copy from another piece of work, made in passing, is not part of this one.
  WHERE event.kind IN ['clipboard', 'typed'] AND event.text <> '' AND (
    $overview OR event.ts >= $now - duration({minutes: 30})
    OR any(s IN $sources WHERE s.source.text CONTAINS event.text))
  WITH event ORDER BY event.ts DESC LIMIT 3
  RETURN event.ts AS ts, {
    parent: 'doing', score: 0.45,
    text: '- ' + time.format(event.ts, '%a %d %b %H:%M')
      + CASE event.kind WHEN 'typed' THEN ' typed ' ELSE ' copied ' END + text.code(event.text, 120)
  } AS item
  UNION ALL
  MATCH (event:event) WHERE event.ts >= $now - duration({hours: 2}) AND event.ts <= $now
  WITH event ORDER BY event.ts DESC LIMIT 200
  WITH event, {idle_start: 'went idle', idle_end: 'came back', session_start: 'recording started',
    session_stop: 'recording stopped'}[event.kind] AS what
  WHERE what IS NOT NULL
  WITH * ORDER BY event.ts DESC LIMIT 2
  RETURN event.ts AS ts,
    {parent: 'doing', score: 0.3, text: '- ' + time.format(event.ts, '%a %d %b %H:%M ') + what} AS item
  UNION ALL
  MATCH (one:app)-[switch:switched_to]->(other:app)
  WITH * ORDER BY switch.count DESC, one.name, other.name LIMIT 3
  WITH collect(text.code(one.name, 30) + ' → ' + text.code(other.name, 30)) AS usual
  WHERE size(usual) > 0
  RETURN null AS ts, {parent: 'doing', score: 0.7, text: '- Usual app switches: ' + text.join(usual, ', ')} AS item
}
RETURN item ORDER BY ts
