CREATE QUERY main_activities($scope :: MAP = null)
DESCRIPTION 'The descriptions that a model wrote of the latest stretches of work'
AS
USE scope($scope)
MATCH (task:task) WHERE task.last IS NOT NULL
WITH task ORDER BY task.last DESC LIMIT 200
WITH task WHERE task.activity IS NOT NULL
RETURN task.id AS id, task.activity AS activity, time.local(task.first) AS start,
  time.local(task.last) AS end, task.secs AS secs, task.frames[..3] AS frames
ORDER BY task.last DESC LIMIT 10
