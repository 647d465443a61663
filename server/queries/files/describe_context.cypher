CREATE QUERY describe_context($scope :: MAP = null, $task :: STRING = '')
DESCRIPTION 'How much a context holds, the screens of its task, and the context file that suits it'
AS
USE scope($scope)
CALL file_sources($task) YIELD sources, extent
WITH *, [source IN sources WHERE source:screen] AS screens
RETURN extent.start AS start, extent.end AS end, extent.secs AS secs,
  CASE $task WHEN '' THEN COUNT { (:frame) } ELSE reduce(sum = 0, s IN screens | sum + s.count) END AS frames,
  CASE $task WHEN '' THEN [id IN $scope.sources WHERE id STARTS WITH 'screen:'] ELSE [screen IN screens | screen.id] END AS screens,
  coalesce(head(COLLECT {
    UNWIND screens AS screen
    WITH coalesce({
      coding: 'coding', terminal: 'coding', review: 'coding', spreadsheet: 'data-analysis',
      dashboard: 'data-analysis', reading: 'research', search: 'research', writing: 'writing',
      slides: 'writing', meeting: 'meeting-follow-up'
    }[screen.kind], 'general') AS preset, sum(screen.secs) AS secs
    WHERE secs > 0.5 * extent.secs
    RETURN preset
  }), 'general') AS preset
