CREATE QUERY task_actions($documents :: LIST<NODE>, $now :: ZONED DATETIME = datetime())
DESCRIPTION 'The latest actions, and those in some documents, that no later run has replaced'
AS
WITH COLLECT {
  MATCH (action:action) WHERE action.ts <= $now AND action.frame IS NOT NULL
  RETURN action ORDER BY action.ts DESC LIMIT 100
} + COLLECT {
  UNWIND $documents[..8] AS document
  CALL (document) {
    MATCH (action:action)-[:done_in]->(document) WHERE action.ts <= $now AND action.frame IS NOT NULL
    RETURN action ORDER BY action.ts DESC LIMIT 20
  }
  RETURN action
} AS actions
CALL standing_actions(actions) YIELD action, open
MATCH (action)-[:done_in]->(document:document)
RETURN action, open, document
