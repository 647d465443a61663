// Each period is a map `{from, to}` of datetimes or ISO 8601 text, and a row names its period by
// `start`. A frame that crosses the edge of a period counts only for the part that lies inside.
CREATE QUERY time_by_app($periods :: LIST<MAP>)
DESCRIPTION 'The time spent in each app during each of some periods'
AS
UNWIND $periods AS period
WITH datetime(period.from) AS since, datetime(period.to) AS until
WITH *, since.epochMillis AS from, until.epochMillis AS to
CALL (since, until) {
  MATCH (frame:frame) WHERE frame.ts >= since AND frame.ts < until RETURN frame
  UNION ALL
  MATCH (frame:frame) WHERE frame.ts < since RETURN frame ORDER BY frame.ts DESC LIMIT 1
}
WITH from, to, frame.app AS app, frame.ts.epochMillis AS began, frame.secs * 1000 AS millis
WITH from, app, CASE WHEN began + millis > to THEN to ELSE began + millis END
  - CASE WHEN began < from THEN from ELSE began END AS millis
WHERE millis > 0
WITH from, app, sum(millis) / 1000.0 AS secs
RETURN datetime({epochMillis: from}) AS start, app, secs
