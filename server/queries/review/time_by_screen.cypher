// This reads a range as `time_by_app` reads a period, so the two give the same total. `frame` is the
// screen's last frame in the range, and is null if all of them have expired.
CREATE QUERY time_by_screen($since :: STRING | ZONED DATETIME, $until :: STRING | ZONED DATETIME)
DESCRIPTION 'The time spent on each screen in a range of time, and how much of it is estimated'
AS
WITH datetime($since) AS since, datetime($until) AS until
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
  WITH frame, frame.ts.epochMillis AS began, frame.secs * 1000 AS millis
  RETURN frame.screen AS screen, frame.source ENDS WITH '_history' AS estimated, [began, frame.id] AS seen,
    CASE WHEN began + millis > to THEN to ELSE began + millis END - CASE WHEN began < from THEN from ELSE began END AS millis
  UNION ALL
  CALL (bare) {
    USE scope(bare)
    MATCH (screen:screen) RETURN screen.id AS screen, screen.secs * 1000 AS millis, screen.last.epochMillis AS ended
  }
  RETURN screen, false AS estimated, [ended - 1, null] AS seen, millis
}
WITH * WHERE millis > 0
WITH screen, sum(millis) / 1000.0 AS secs, sum(CASE WHEN estimated THEN millis ELSE 0 END) / 1000.0 AS estimated_secs,
  max(seen) AS seen
RETURN screen, secs, estimated_secs, datetime({epochMillis: seen[0]}) AS last, seen[1] AS frame
