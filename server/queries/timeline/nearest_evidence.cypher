// The first four parameters are those of `frames_between`. The search goes no further back than
// `$earliest` and stops before `$latest`. These bounds matter with `$sessions`, because without them
// the query reads to the end of the history when those recordings hold nothing more.
CREATE QUERY nearest_evidence(
  $since :: STRING | ZONED DATETIME,
  $until :: STRING | ZONED DATETIME,
  $sessions :: LIST<INTEGER> = null,
  $scope :: MAP = null,
  $earliest :: STRING | ZONED DATETIME = null,
  $latest :: STRING | ZONED DATETIME = null
)
DESCRIPTION 'The last moment before a range of time that has a frame, an event or speech, and the first one after it'
AS
USE scope($scope)
WITH datetime(coalesce($earliest, '1970-01-01')) AS earliest, datetime(coalesce($latest, '3000-01-01')) AS latest
WITH *, CASE WHEN datetime($since) < latest THEN datetime($since) ELSE latest END AS since,
  CASE WHEN datetime($until) > earliest THEN datetime($until) ELSE earliest END AS until
CALL (earliest, latest, since, until) {
  // A frame that began before an edge of the range may last beyond it.
  UNWIND [since, until] AS edge
  CALL (edge) { MATCH (n:frame) WHERE n.ts < edge AND n.secs > 0 RETURN n ORDER BY n.ts DESC LIMIT 1 }
  RETURN n
  UNION ALL
  MATCH (n:frame) WHERE n.ts >= earliest AND n.ts < since AND ($sessions IS NULL OR n.session IN $sessions)
  RETURN n ORDER BY n.ts DESC LIMIT 1
  UNION ALL
  MATCH (n:frame) WHERE n.ts >= until AND n.ts < latest AND ($sessions IS NULL OR n.session IN $sessions)
  RETURN n ORDER BY n.ts LIMIT 1
  UNION ALL
  MATCH (n:utterance) WHERE n.ts >= earliest AND n.ts < since AND ($sessions IS NULL OR n.session IN $sessions)
  RETURN n ORDER BY n.ts DESC LIMIT 1
  UNION ALL
  MATCH (n:utterance) WHERE n.ts >= until AND n.ts < latest AND ($sessions IS NULL OR n.session IN $sessions)
  RETURN n ORDER BY n.ts LIMIT 1
  UNION ALL
  MATCH (n:event) WHERE n.ts >= earliest AND n.ts < since AND ($sessions IS NULL OR n.session IN $sessions)
    AND n.kind <> 'window_focus'
  RETURN n ORDER BY n.ts DESC LIMIT 1
  UNION ALL
  MATCH (n:event) WHERE n.ts >= until AND n.ts < latest AND ($sessions IS NULL OR n.session IN $sessions)
    AND n.kind <> 'window_focus'
  RETURN n ORDER BY n.ts LIMIT 1
}
WITH * WHERE $sessions IS NULL OR n.session IN $sessions
WITH *, duration({milliseconds: 1}) AS tick
WITH *, CASE WHEN n:frame AND n.secs > 0 THEN n.ts + duration({seconds: n.secs}) - tick ELSE n.ts END AS last
RETURN max(CASE WHEN n.ts < since AND last >= earliest AND earliest < since
    THEN CASE WHEN last < since THEN last ELSE since - tick END END) AS before,
  min(CASE WHEN last >= until AND until < latest THEN CASE WHEN n.ts > until THEN n.ts ELSE until END END) AS after
