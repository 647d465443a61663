// The range includes `$since` and excludes `$until`. Both are datetimes or ISO 8601 text. The query
// reads the index on `ts`, so its cost depends on the range and not on the length of the history.
// `$sessions` is a plain filter, which is cheaper than building a `$scope` of the same recordings.
CREATE QUERY frames_between(
  $since :: STRING | ZONED DATETIME,
  $until :: STRING | ZONED DATETIME,
  $sessions :: LIST<INTEGER> = null,
  $scope :: MAP = null
)
DESCRIPTION 'The frames in a range of time, in order, including one that began earlier and lasts into it'
AS
USE scope($scope)
WITH datetime($since) AS since, datetime($until) AS until
CALL (since, until) {
  MATCH (frame:frame) WHERE frame.ts < since AND frame.secs > 0
  WITH frame ORDER BY frame.ts DESC LIMIT 1
  WITH frame WHERE since < until AND frame.ts.epochMillis + frame.secs * 1000 > since.epochMillis
  RETURN frame
  UNION ALL
  MATCH (frame:frame) WHERE frame.ts >= since AND frame.ts < until RETURN frame
}
WITH frame WHERE $sessions IS NULL OR frame.session IN $sessions
RETURN frame.id AS id, frame.ts AS start, coalesce(frame.secs, 0) AS secs, frame.app AS app,
  coalesce(frame.source ENDS WITH '_history', false) AS estimated
ORDER BY start, id
