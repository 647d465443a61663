// Only the runs within the range count, so the answer for a past week does not change afterwards.
CREATE QUERY open_commands($since :: STRING | ZONED DATETIME, $until :: STRING | ZONED DATETIME)
DESCRIPTION 'The commands whose last run in a range of time failed, newest first'
AS
WITH datetime($since) AS since, datetime($until) AS until
MATCH (action:action) WHERE action.ts >= since AND action.ts < until AND action.kind = 'command' AND action.frame IS NOT NULL
WITH coalesce(action.directory, action.subject) AS place, collect(action) AS runs, max(action.outcome = 'failed') AS failed
WHERE failed
CALL standing_actions(runs) YIELD action, open
WITH * WHERE open
RETURN action.ts AS time, action.text AS command, place, action.output AS output, action.frame AS frame
ORDER BY time DESC
