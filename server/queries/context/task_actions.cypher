// A failure that a later run replaced is returned too, with `earlier` set, because a task may ask about it.
CREATE QUERY task_actions($documents :: LIST<NODE>, $now :: ZONED DATETIME = datetime(), $latest :: INTEGER = 0)
DESCRIPTION 'The actions in some documents and the latest actions overall, without most replaced runs, newest first'
AS
WITH COLLECT {
  MATCH (action:action) WHERE action.ts <= $now AND action.frame IS NOT NULL
  RETURN action ORDER BY action.ts DESC LIMIT $latest
} + COLLECT {
  UNWIND $documents AS document
  CALL (document) {
    MATCH (action:action)-[:done_in]->(document) WHERE action.ts <= $now AND action.frame IS NOT NULL
    RETURN action ORDER BY action.ts DESC LIMIT 20
  }
  RETURN action
} AS actions
WITH actions, COLLECT { CALL standing_actions(actions) YIELD action RETURN action } AS standing
UNWIND actions AS action
WITH DISTINCT action, action IN standing AS stands, coalesce(action.outcome = 'failed', false) AS failed, standing
WHERE stands OR failed AND [later IN standing WHERE later.outcome = 'failed' AND later.output = action.output] = []
MATCH (action)-[:done_in]->(document:document)
RETURN action, document, failed AND stands AS open, NOT stands AS earlier ORDER BY action.ts DESC, id(action) DESC
