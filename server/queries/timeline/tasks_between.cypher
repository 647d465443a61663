// `$since` and `$until` are datetimes or ISO 8601 text. No task lasts longer than a day, so the query
// only has to read the tasks that end between `$since` and a day after `$until`. A task that crosses an
// edge of the range is read through a scope, which gives its times and `secs` for the part inside.
CREATE QUERY tasks_between($since :: STRING | ZONED DATETIME, $until :: STRING | ZONED DATETIME)
DESCRIPTION 'The stretches of work in a range of time, in order, each only for its part within the range'
AS
WITH datetime($since) AS since, datetime($until) AS until
WITH *, until + duration({days: 1}) AS latest
MATCH (task:task) WHERE task.last > since AND task.last <= latest AND task.first < until
CALL (task, since, until) {
  WITH * WHERE task.first >= since AND task.last <= until
  RETURN task.first AS start, task.last AS end, task.secs AS secs
  UNION ALL
  WITH * WHERE task.first < since OR task.last > until
  WITH task.id AS id, {
    from: CASE WHEN task.first < since THEN since ELSE task.first END,
    to: CASE WHEN task.last > until THEN until ELSE task.last END
  } AS inside
  CALL (id, inside) {
    USE scope(inside)
    MATCH (part:task {id: id}) RETURN part.first AS start, part.last AS end, part.secs AS secs
  }
  RETURN start, end, secs
}
RETURN task.id AS id, start, end, secs, task.kind AS kind,
  task.name AS topic, coalesce(task.activity, task.subject) AS subject
ORDER BY start
