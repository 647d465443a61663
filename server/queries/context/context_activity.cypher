CREATE QUERY context_activity(
  $sources :: LIST<MAP>,
  $scope :: MAP = null,
  $overview :: BOOLEAN = false,
  $now :: ZONED DATETIME = datetime(),
  $period :: MAP = null
)
DESCRIPTION 'Lines of the pack: blocks of work, what was copied in them, and the usual app switches'
AS
USE scope($scope)
CALL context_settings() YIELD k
CALL () {
  // A block is a `task` node: one stretch of work. This branch takes the latest blocks that spent at least
  // half of their time on the sources.
  UNWIND CASE WHEN NOT $overview THEN $sources END AS entry
  WITH entry.source AS source
  MATCH (block:task)-[spent:includes]->(source)
  WITH block, sum(spent.secs) AS secs WHERE 2 * secs >= block.secs AND block.first <= $now
  RETURN block ORDER BY block.last DESC LIMIT 6
  UNION
  // An overview takes the longest blocks of the period instead.
  WITH coalesce($period.from, datetime({epochSeconds: 0})) AS from WHERE $overview
  MATCH (block:task) WHERE block.last > from AND block.first < coalesce($period.to, $now)
  RETURN block ORDER BY block.secs DESC LIMIT 12
}
WITH k, block ORDER BY block.last DESC
WITH k, collect(block) AS blocks

CALL (k, blocks) {
  // The newest block is always included, and older ones are included if there is room.
  UNWIND range(0, size(blocks) - 1) AS age
  WITH age, blocks[age] AS block
  // A block may be named after an interruption, which would mislead in a list of the task's own blocks. So
  // its topic is shown only in an overview, or if one of the best sources has it in its name.
  WITH *, NOT coalesce(block.subject, block.name) CONTAINS block.name
    AND ($overview OR any(s IN $sources[..8] WHERE s.source.name CONTAINS block.name)) AS topical
  RETURN block.first AS ts, {
    parent: 'doing', score: CASE WHEN $overview OR age = 0 THEN 2 ELSE k.floor / age END,
    text: '- ' + time.span(block.first, block.last) + ' (' + time.length(block.secs)
      + CASE WHEN EXISTS { (block)-[:seen_in]->(frame:frame) WHERE frame.source ENDS WITH '_history' }
        THEN ', estimated) ' ELSE ') ' END
      + coalesce(block.kind, 'other') + ': ' + text.code(coalesce(block.subject, block.name), 70)
      + CASE WHEN topical THEN ', topic ' + text.code(block.name, 40) ELSE '' END
  } AS item
  UNION ALL
  UNWIND blocks AS block
  MATCH (event:event) WHERE event.ts >= block.first AND event.ts <= block.last
  WITH DISTINCT event
  // Text that was copied in passing for other work is left out. A copy counts if it is recent or if a
  // source contains it.
  WHERE event.kind IN ['clipboard', 'typed'] AND event.text <> '' AND (
    $overview OR event.ts >= $now - duration({minutes: 30})
    OR any(s IN $sources WHERE s.source.text CONTAINS event.text))
  WITH event ORDER BY event.ts DESC LIMIT 3
  RETURN event.ts AS ts, {
    parent: 'doing', score: k.thread, about: event,
    text: '- ' + time.stamp(event.ts)
      + CASE event.kind WHEN 'typed' THEN ' typed ' ELSE ' copied ' END + text.code(event.text, 120)
  } AS item
  UNION ALL
  MATCH (event:event) WHERE event.ts >= $now - duration({hours: 2}) AND event.ts <= $now
  WITH event ORDER BY event.ts DESC LIMIT 200
  WITH event, {idle_start: 'went idle', idle_end: 'came back', session_start: 'recording started',
    session_stop: 'recording stopped'}[event.kind] AS what
  WHERE what IS NOT NULL
  WITH * ORDER BY event.ts DESC LIMIT 2
  RETURN event.ts AS ts, {parent: 'doing', score: k.floor, text: '- ' + time.stamp(event.ts) + ' ' + what} AS item
  UNION ALL
  MATCH (one:app)-[switch:switched_to]->(other:app)
  WITH * ORDER BY switch.count DESC, one.name, other.name LIMIT 3
  WITH collect(text.code(one.name, 30) + ' → ' + text.code(other.name, 30)) AS usual
  WHERE size(usual) > 0
  RETURN null AS ts, {parent: 'doing', score: k.floor, text: '- Usual app switches: ' + text.join(usual, ', ')} AS item
}
RETURN item ORDER BY ts
