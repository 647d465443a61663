// A command is `old` once a later run has replaced it, and `open` if it failed and is not old. For a
// command, `lines` has its errors and its last lines of output. For other actions it has the text that was
// written, removed or sent.
CREATE QUERY file_actions($sources :: LIST<ANY> = [], $task :: STRING = '')
DESCRIPTION 'The latest edits, commands and sent messages, newest first; for a task, only those on its sources'
AS
WITH COLLECT {
  MATCH (action:action) WHERE action.ts <= datetime() AND action.frame IS NOT NULL
  WITH action ORDER BY action.ts DESC LIMIT 300
  WITH action WHERE $task = '' OR any(source IN $sources WHERE source.id = action.screen)
  RETURN action
} AS actions
WITH actions, COLLECT { CALL standing_actions(actions) YIELD action RETURN action } AS standing
CALL slight_commands() YIELD slight_job
UNWIND actions AS action
WITH action, slight_job, NOT action IN standing AS old, coalesce(action.outcome = 'failed', false) AS failed,
  action.kind = 'edit' AND action.text = '' AS removed
ORDER BY action.ts DESC
RETURN {
  kind: action.kind, command: CASE action.kind WHEN 'command' THEN action.text END, job: action.job,
  place: coalesce(action.directory, action.subject), screen: action.screen,
  when: time.stamp(action.ts), frames: [action.frame], ocr: coalesce(action.source = 'ocr', false),
  imported: coalesce(action.source = 'shell_history', false),
  failed: failed, passed: coalesce(action.outcome = 'passed', false), removed: removed,
  ended: coalesce(action.outcome = 'ended', false), interrupted: coalesce(action.outcome = 'interrupted', false),
  old: old, open: failed AND NOT old,
  slight: NOT failed AND coalesce(action.job =~ slight_job, false),
  lines: coalesce(split(CASE WHEN action.kind = 'command' THEN action.output WHEN removed THEN action.before ELSE action.text END, '\n'), [])
} AS item
