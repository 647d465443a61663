CREATE QUERY read_task($task :: STRING)
DESCRIPTION 'The range of time that a task means, if the task is the id of a stretch of work or only names a time'
AS
OPTIONAL MATCH (block:task {id: $task})
CALL time.period($task) YIELD start, end, rest
WITH *, all(keyword IN text.keywords(rest) WHERE keyword.weak) AS timed
RETURN coalesce(block.first, CASE WHEN timed THEN start END) AS from,
  coalesce(block.last, CASE WHEN timed THEN end END) AS to
