// Task nodes stay when their frames expire, so this also finds the days that `nearest_evidence` misses.
CREATE QUERY nearest_tasks($since :: STRING | ZONED DATETIME, $until :: STRING | ZONED DATETIME)
DESCRIPTION 'When the last stretch of work before a range of time ended, and when the first one after it began'
AS
WITH datetime($since) AS since, datetime($until) AS until
RETURN head(COLLECT {
  MATCH (task:task) WHERE task.last <= since RETURN task.last ORDER BY task.last DESC LIMIT 1
}) AS before, head(COLLECT {
  MATCH (task:task) WHERE task.last > until AND task.first >= until RETURN task.first ORDER BY task.last LIMIT 1
}) AS after
