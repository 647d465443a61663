CREATE QUERY meeting_follow_up_file($scope :: MAP = null, $task :: STRING = '', $excerpts :: INTEGER = 0)
DESCRIPTION 'The meeting context file: who said what, decisions, later messages and what was promised'
AS
USE scope($scope)
CALL file_sources($task) YIELD sources, extent
WITH *, [s IN sources WHERE s:meeting] AS meetings
// `later` has the chats and mail that involve a meeting's speakers, up to a day after the meeting.
WITH *, [s IN sources WHERE s.kind IN ['chat', 'mail'] AND any(m IN meetings WHERE
  s.last > m.first AND s.first < m.last + duration('P1D')
  AND EXISTS { (s)-[:holds]->(:person)-[:spoke_in]->(m) }
  AND s.first < m.last + duration(CASE WHEN EXISTS {
    MATCH (person:person)-[:spoke_in]->(m)
    CALL known_names([person]) YIELD names
    WITH names WHERE any(name IN names WHERE s.name CONTAINS name)
    RETURN names
  } THEN 'P1D' ELSE 'PT30M' END))] AS later
RETURN extent,
  COLLECT { CALL file_meetings(meetings, 4, 20) YIELD item RETURN item } AS meetings,
  COLLECT {
    CALL file_lines(meetings, null, '\\b(decid\\w+|decision|agreed?|approved?|go(ing)? with|then we|(has|have) to|must|needs?'
      + '|beschlo\\w+|einverstanden|acord\\w+|decidi\\w+)\\b|决定|同意|就这么|定了|底线|可以。|必须', 10) YIELD item
    RETURN item
  } AS decisions,
  COLLECT { CALL file_lines(meetings, null, '[?？]$', 6) YIELD item RETURN item } AS questions,
  COLLECT { CALL file_lines(later, null, '', 8, 4) YIELD item RETURN item } AS messages,
  COLLECT { CALL file_follow_ups(meetings + later, 15) YIELD item RETURN item } AS follow_ups,
  COLLECT { CALL file_places(later, null, $excerpts, 12) YIELD item RETURN item } AS excerpts
