CREATE QUERY recording_actions($session :: INTEGER)
DESCRIPTION 'The actions of a recording that no later run replaced, in order, and which of them are still open'
AS
USE scope({session: $session})
WITH COLLECT { MATCH (action:action) RETURN action ORDER BY action.ts DESC LIMIT 300 } AS actions
CALL standing_actions(actions) YIELD action, open
WITH action, open ORDER BY action.ts
RETURN action {
  .kind, .subject, .directory, .text, .before, .output, .outcome, .frame, ocr: coalesce(action.source = 'ocr', false)
} AS action, open
