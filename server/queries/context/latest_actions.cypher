CREATE QUERY latest_actions($scope :: MAP = null, $now :: ZONED DATETIME = datetime(), $limit :: INTEGER = 200)
DESCRIPTION 'The latest edits, commands and sent messages, newest first, and which of them are still open'
AS
USE scope($scope)
MATCH (action:action) WHERE action.ts <= $now AND action.frame IS NOT NULL
WITH action ORDER BY action.ts DESC LIMIT $limit
WITH collect(action) AS actions
CALL standing_actions(actions) YIELD action, open
RETURN action, open
