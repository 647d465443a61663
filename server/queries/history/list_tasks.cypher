CREATE QUERY list_tasks($scope :: MAP = null)
DESCRIPTION 'The latest 1,000 stretches of work, newest first; those on one topic share its name'
AS
USE scope($scope)
MATCH (task:task) WHERE task.last IS NOT NULL
WITH task ORDER BY task.last DESC LIMIT 1000
CALL estimated_time(task) YIELD estimated_secs
// A task that is dated in the future sorts last, so that it is never taken for the latest work.
WITH task, estimated_secs ORDER BY task.first > datetime(), task.last DESC
RETURN task.id AS id, time.local(task.first) AS start, time.local(task.last) AS end,
  task.secs AS secs, task.kind AS kind, task.name AS topic, task.subject AS subject,
  task.frames[..3] AS frames, estimated_secs
