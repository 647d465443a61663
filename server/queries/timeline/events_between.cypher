// The parameters are those of `frames_between`. Changes of focus are left out, because the frames
// already show them.
CREATE QUERY events_between(
  $since :: STRING | ZONED DATETIME,
  $until :: STRING | ZONED DATETIME,
  $sessions :: LIST<INTEGER> = null,
  $scope :: MAP = null
)
DESCRIPTION 'The events and speech in a range of time, in order'
AS
USE scope($scope)
WITH datetime($since) AS since, datetime($until) AS until
CALL (since, until) {
  MATCH (n:event) WHERE n.ts >= since AND n.ts < until AND n.kind <> 'window_focus' RETURN n
  UNION ALL
  MATCH (n:utterance) WHERE n.ts >= since AND n.ts < until RETURN n
}
WITH n WHERE $sessions IS NULL OR n.session IN $sessions
RETURN n.ts AS start, coalesce(n.kind, 'speech') AS kind, coalesce(n.speaker, n.app) AS source,
  text.plain(n.text, CASE WHEN n:utterance THEN 1000 ELSE 240 END) AS text, n.id AS id, coalesce(n.secs, 0) AS secs
ORDER BY start, id
