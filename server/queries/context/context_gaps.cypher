CREATE QUERY context_gaps($scope :: MAP = null, $now :: ZONED DATETIME = datetime(), $period :: MAP = null)
DESCRIPTION 'Lines of the pack: when capture should have run and did not'
AS
USE scope($scope)
MATCH (event:event) WHERE event.ts <= CASE WHEN $period.to < $now THEN $period.to ELSE $now END
WITH event ORDER BY event.ts DESC LIMIT 300
WITH event WHERE event.kind IN ['gap_start', 'gap_end', 'session_stop']
WITH event ORDER BY event.ts, event.id
WITH collect(event) AS marks
UNWIND range(0, size(marks) - 1) AS i
WITH marks[i] AS gap, marks[i + 1].ts AS over
WHERE gap.kind = 'gap_start'
  AND (over IS NULL OR $scope.to IS NOT NULL OR over > coalesce($period.from, $now - duration({hours: 24})))
RETURN {
  parent: 'pack',
  score: CASE WHEN over IS NULL THEN 3 ELSE 2 END,
  text: CASE WHEN over IS NULL
    THEN 'Capture has a gap since ' + time.stamp(gap.ts)
    ELSE 'Capture had a gap ' + time.span(gap.ts, over)
  END + ': ' + text.code(coalesce(gap.text, 'cause unknown'), 160)
} AS item
ORDER BY gap.ts DESC LIMIT 3
