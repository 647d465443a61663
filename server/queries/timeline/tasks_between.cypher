// `$since` and `$until` are datetimes or ISO 8601 text. No task lasts longer than a day, so the query
// only has to read the tasks that end between `$since` and a day after `$until`.
CREATE QUERY tasks_between($since :: STRING | ZONED DATETIME, $until :: STRING | ZONED DATETIME)
DESCRIPTION 'The stretches of work that overlap a range of time, in order'
AS
WITH datetime($since) AS since, datetime($until) AS until
WITH *, until + duration({days: 1}) AS latest
MATCH (task:task) WHERE task.last > since AND task.last <= latest AND task.first < until
RETURN task.id AS id, task.first AS start, task.last AS end, task.secs AS secs, task.kind AS kind,
  task.name AS topic, coalesce(task.activity, task.subject) AS subject
ORDER BY start
