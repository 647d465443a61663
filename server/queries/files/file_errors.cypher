// `$actions` are the items of `file_actions`. Some screens have no recognised command, such as an editor's
// build pane or a review's checks. There a line counts only if it has the form of a tool's error message,
// because a word such as "fail" also appears in source code.
CREATE QUERY file_errors($sources :: LIST<ANY>, $actions :: LIST<MAP>, $limit :: INTEGER = 14)
DESCRIPTION 'What the last failed run of each command printed, open ones first, then errors seen elsewhere'
AS
WITH COLLECT {
  UNWIND [action IN $actions WHERE action.failed] AS action
  WITH action.job AS job, action.place AS place, head(collect(action)) AS action
  WITH collect(action) AS latest
  UNWIND [action IN latest WHERE action.open] + [action IN latest WHERE action.old] AS action
  UNWIND action.lines AS line
  RETURN action {.place, .when, .old, .frames, .command, text: line, by: null, utterance: null}
} AS printed, [source IN $sources WHERE none(action IN $actions
  WHERE action.screen = source.id AND action.kind = 'command')] AS others
WITH printed, COLLECT {
  CALL file_lines(others, ['terminal', 'coding', 'review'],
    '^\\S+[:(][0-9]+[0-9:,)]* ?-? (fatal )?(error|fehler|错误)|^(error|fatal|fehler|错误)(\\[\\w+\\])?[:：] ?\\S.* \\w+ \\w'
      + '|^(?-i:[\\w.]*(Error|Exception): |(--- )?FAIL(ED)?\\b|Traceback \\()|\\bpanicked at\\b|\\b[1-9][0-9]* (failed|failing)\\b'
      + '|^\\S+: .*(command not found|permission denied|connection refused)', $limit, 4) YIELD item
  WITH item WHERE none(line IN printed WHERE line.text = item.text) RETURN item
} AS seen
UNWIND (printed + seen)[..$limit] AS item
RETURN item
