CREATE QUERY standup_file($scope :: MAP = null, $task :: STRING = '')
DESCRIPTION 'A stand-up note: what was done, what is next and what is in the way'
AS
USE scope($scope)
CALL file_sources($task) YIELD sources, extent
WITH *, COLLECT {
  CALL file_lines(sources, ['review', 'tickets', 'chat', 'speech'],
    '\\b(waiting (for|on)|awaiting|blocked (by|on)|blocker|changes requested|wartet auf|bloquead[oa])\\b|等待|卡在|阻塞', 4, 1) YIELD item
  RETURN item
} AS blockers
RETURN extent, blockers,
  COLLECT { CALL file_work(sources, $task, 6) YIELD item RETURN item } AS work,
  COLLECT { CALL file_meetings(sources) YIELD item RETURN item } AS meetings,
  COLLECT {
    CALL file_follow_ups(sources, 10) YIELD item
    WITH item WHERE none(blocker IN blockers WHERE blocker.place = item.place AND blocker.frames = item.frames)
    RETURN item LIMIT 6
  } AS follow_ups
