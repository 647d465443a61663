// What the user did says more about a task than what they read, so these lines come first in the pack.
CREATE QUERY context_actions($actions :: LIST<MAP>)
DESCRIPTION 'Lines of the pack: what is still open, and the edits, commands and sent messages'
AS
UNWIND $actions AS entry
WITH entry, entry.action AS action ORDER BY action.ts, id(action)
RETURN {
  parent: CASE WHEN action.outcome = 'failed' AND NOT entry.earlier THEN 'open' ELSE 'actions' END,
  score: entry.score, frames: [action.frame], about: action,
  text: text.join(['- ' + text.join([
    time.stamp(action.ts) + ' ' + CASE action.kind
      WHEN 'command' THEN 'ran ' + text.code(action.text, 200) + coalesce(' in ' + text.code(action.directory, 80), '')
        + ': ' + {failed: 'it failed', passed: 'it passed', ended: 'it showed no error', interrupted: 'it was interrupted',
          unknown: CASE action.source WHEN 'shell_history' THEN 'the shell kept no output' ELSE 'its end was not seen' END}[action.outcome]
        + CASE WHEN entry.earlier THEN ' then, but a later run replaced this one' ELSE '' END
      WHEN 'edit' THEN CASE action.text WHEN '' THEN 'removed lines from ' ELSE 'wrote in ' END + text.code(action.subject, 110)
        + CASE WHEN action.text <> '' AND NOT action.before CONTAINS '\n' THEN ', in place of ' + text.code(action.before, 160) ELSE '' END
      ELSE 'sent in ' + text.code(action.subject, 110)
    END,
    'frame ' + toString(action.frame), CASE action.source WHEN 'ocr' THEN 'OCR' END
  ], ' · '), text.block(text.join(split(CASE
    WHEN action.kind = 'command' THEN action.output WHEN action.text = '' THEN action.before ELSE action.text
  END, '\n')[-12..], '\n'))], '\n')
} AS item
