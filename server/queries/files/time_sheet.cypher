// Each local day is read in its own scope, so work that crosses midnight is split between the days.
CREATE QUERY time_sheet($scope :: MAP = null, $now :: ZONED DATETIME = datetime())
DESCRIPTION 'Hours by local day and topic, for up to 366 days; the last 7 if the scope has no start'
AS
WITH coalesce(datetime($scope.to), $now) AS to
WITH to, coalesce(datetime($scope.from), to - duration('P7D')) AS from
UNWIND range(0, 732) AS half
WITH *, to - duration({hours: 12 * half}) AS moment WHERE moment > from - duration('PT12H')
WITH DISTINCT from, to, time.format(moment, '%F') AS date
CALL time.period(date, to + duration('P2D')) YIELD start, end
WITH * WHERE start < to AND end > from
CALL time_sheet_day({
  session: $scope.session, sources: $scope.sources,
  from: CASE WHEN start > from THEN start ELSE from END,
  to: CASE WHEN end < to THEN end ELSE to END
}) YIELD topic, kind, secs, tickets, frames, estimated_secs
RETURN date, topic, round(secs / 3600, 2) AS hours, kind, tickets, frames, round(estimated_secs / 3600, 2) AS estimated_hours
ORDER BY date, secs DESC, topic
