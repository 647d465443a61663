// A later run of a command replaces the earlier runs in the same folder. A broader command that does not
// fail also replaces a failed one: `pytest` replaces `pytest test_a.py`. `open` is true if the latest run
// failed.
CREATE QUERY standing_actions($actions :: LIST<NODE>)
DESCRIPTION 'The given actions that no later run has replaced, newest first, and which of them are still open'
AS
UNWIND $actions AS action
WITH DISTINCT action ORDER BY action.ts DESC
WITH coalesce(action.job, action) AS job, coalesce(action.directory, action.subject) AS folder,
  head(collect(action)) AS action
WITH collect({action: action, folder: folder}) AS latest,
  collect(CASE WHEN action.outcome IN ['passed', 'ended'] THEN {job: job + ' ', folder: folder, ts: action.ts} END) AS passed
UNWIND latest AS entry
WITH entry.action AS action, entry.folder AS folder, passed
WITH *, coalesce(action.outcome = 'failed', false) AS open
WHERE NOT (open AND any(run IN passed WHERE run.ts > action.ts AND run.folder = folder AND (action.job STARTS WITH run.job
  // A corrected command replaces its typo: `git status` replaces `gti status`.
  OR action.output CONTAINS 'command not found' AND split(action.job, ' ')[1..] = split(run.job, ' ')[1..-1]
  // If a command line was not seen, it counts as the same job as any command that builds or runs something.
  OR '(not seen)' IN [action.job, trim(run.job)]
    AND none(job IN [action.job, run.job] WHERE job =~ '(cd|ls|pwd|clear|cat|less|grep|man|n?vim?|nano|git)( .*)?'))))
RETURN action, open ORDER BY action.ts DESC
