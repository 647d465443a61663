CREATE QUERY standup_file($scope :: MAP = null, $task :: STRING = '')
DESCRIPTION 'A stand-up note: what is still open, what was done, what is next and what is in the way'
AS
USE scope($scope)
CALL file_sources($task) YIELD sources, extent
WITH *, COLLECT {
  CALL file_lines(sources, ['review', 'tickets', 'chat', 'speech'],
    '\\b(waiting (for|on)|awaiting|blocked (by|on)|blocker|changes requested|wartet auf|bloquead[oa])\\b|等待|卡在|阻塞', 4, 1) YIELD item
  RETURN item
} AS blockers, COLLECT { CALL file_actions(sources, $task) YIELD item RETURN item } AS actions
RETURN extent, blockers,
  COLLECT {
    CALL file_work(sources, $task, 10) YIELD item
    WITH item WHERE NOT item.meeting AND item.secs >= 0.04 * extent.secs RETURN item LIMIT 6
  } AS work,
  COLLECT { CALL file_meetings(sources) YIELD item RETURN item } AS meetings,
  COLLECT {
    CALL file_follow_ups(sources, 8) YIELD item
    WITH item WHERE none(blocker IN blockers WHERE blocker.text = item.text) RETURN item
  } AS follow_ups,
  [action IN actions WHERE action.open][..5] AS open,
  reverse(COLLECT {
    UNWIND [action IN actions WHERE NOT (action.old OR action.failed OR action.slight)] AS action
    // A file or a chat gets one line, however often the user wrote in it.
    WITH action.place AS place, action.command AS command, head(collect(action)) AS action
    RETURN action LIMIT 12
  }) AS actions
