// Each period is a map `{from, to}` of datetimes or ISO 8601 text, and a row names its period by
// `start`. A frame that crosses the edge of a period counts only for the part that lies inside.
// Frames expire oldest first, so any expired time precedes a period's first remaining frame. Only that
// stretch is read through a scope, which costs more than reading frames.
CREATE QUERY time_by_app($periods :: LIST<MAP>)
DESCRIPTION 'The time spent in each app during each of some periods, how much of it has lost its frames to expiry, and how much is estimated'
AS
UNWIND $periods AS period
WITH datetime(period.from) AS since, datetime(period.to) AS until
WITH *, since.epochMillis AS from, until.epochMillis AS to,
  head(COLLECT {
    MATCH (frame:frame) WHERE frame.ts < since AND frame.secs > 0 RETURN frame ORDER BY frame.ts DESC LIMIT 1
  }) AS earlier,
  head(COLLECT {
    MATCH (frame:frame) WHERE frame.ts >= since AND frame.ts < until RETURN frame.ts ORDER BY frame.ts LIMIT 1
  }) AS first
WITH *, toInteger(round(earlier.ts.epochMillis + earlier.secs * 1000)) AS covered
WITH *, {from: datetime({epochMillis: CASE WHEN covered > from THEN covered ELSE from END}),
  to: coalesce(first, until)} AS bare
CALL (since, until, from, to, earlier, bare) {
  CALL (since, until, earlier) {
    MATCH (frame:frame) WHERE frame.ts >= since AND frame.ts < until RETURN frame
    UNION ALL
    RETURN earlier AS frame
  }
  WITH frame.app AS app, frame.ts.epochMillis AS began, frame.secs * 1000 AS millis,
    frame.source ENDS WITH '_history' AS estimated
  RETURN app, false AS expired, estimated, CASE WHEN began + millis > to THEN to ELSE began + millis END
    - CASE WHEN began < from THEN from ELSE began END AS millis
  UNION ALL
  CALL (bare) {
    USE scope(bare)
    MATCH (app:app) RETURN app.name AS app, app.secs * 1000 AS millis
  }
  RETURN app, true AS expired, false AS estimated, millis
}
WITH * WHERE millis > 0
WITH from, app, sum(millis) / 1000.0 AS secs, sum(CASE WHEN expired THEN millis ELSE 0 END) / 1000.0 AS expired_secs,
  sum(CASE WHEN estimated THEN millis ELSE 0 END) / 1000.0 AS estimated_secs
RETURN datetime({epochMillis: from}) AS start, app, secs, expired_secs, estimated_secs
