// The first four parameters are those of `frames_between`. The search goes no further back than
// `$earliest` and stops before `$latest`. These bounds matter with `$sessions`, because without them
// the query reads to the end of the history when those recordings have no further frame.
CREATE QUERY nearest_frames(
  $since :: STRING | ZONED DATETIME,
  $until :: STRING | ZONED DATETIME,
  $sessions :: LIST<INTEGER> = null,
  $scope :: MAP = null,
  $earliest :: STRING | ZONED DATETIME = null,
  $latest :: STRING | ZONED DATETIME = null
)
DESCRIPTION 'When the last frame before a range of time began, and when the first frame after it began'
AS
USE scope($scope)
WITH datetime($since) AS since, datetime($until) AS until,
  datetime(coalesce($earliest, '1970-01-01')) AS earliest, datetime(coalesce($latest, '3000-01-01')) AS latest
RETURN head(COLLECT {
  MATCH (frame:frame) WHERE frame.ts >= earliest AND frame.ts < since
    AND ($sessions IS NULL OR frame.session IN $sessions)
  RETURN frame.ts ORDER BY frame.ts DESC LIMIT 1
}) AS before, head(COLLECT {
  MATCH (frame:frame) WHERE frame.ts >= until AND frame.ts < latest
    AND ($sessions IS NULL OR frame.session IN $sessions)
  RETURN frame.ts ORDER BY frame.ts LIMIT 1
}) AS after
