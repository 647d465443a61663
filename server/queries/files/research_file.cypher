CREATE QUERY research_file($scope :: MAP = null, $task :: STRING = '', $excerpts :: INTEGER = 0)
DESCRIPTION 'The research context file: searches, sources with their main lines, themes and passages copied'
AS
USE scope($scope)
CALL file_sources($task) YIELD sources, extent
WITH *, [s IN sources WHERE s.kind IN ['reading', 'browsing'] OR s.kind = 'writing' AND s.url IS NOT NULL] AS read
// Scrolling through a page makes several screens, so their times are added up.
WITH *, COLLECT {
  UNWIND read AS screen
  MATCH (place)-[:has_screen]->(screen)
  WITH place, collect(screen) AS screens, sum(screen.secs) AS secs
  WHERE secs < 30
  UNWIND screens AS screen RETURN screen
} AS brief
RETURN extent,
  COLLECT { CALL file_things(sources, ['search'], 10) YIELD item RETURN item } AS searches,
  COLLECT { CALL file_places([s IN read WHERE NOT s IN brief], null, 10, 3) YIELD item RETURN item } AS read,
  COLLECT { CALL file_places(sources, ['search'], 3, 2) YIELD item RETURN item } AS results,
  COLLECT { CALL file_things(read, ['topic'], 8) YIELD item RETURN item } AS themes,
  COLLECT { CALL file_copies(sources, $task, '\\S+\\s+\\S.*|\\P{ASCII}.*') YIELD item RETURN item } AS copies,
  COLLECT { CALL file_lines(sources, ['writing', 'chat', 'mail', 'speech'], '\\w[?？]$', 6, 2) YIELD item RETURN item } AS questions,
  COLLECT { CALL file_places(brief, null, 5, 0) YIELD item RETURN item } AS skimmed,
  COLLECT { CALL file_follow_ups([s IN sources WHERE s.kind = 'writing']) YIELD item RETURN item } AS follow_ups,
  COLLECT { CALL file_places(read, null, $excerpts, 12) YIELD item RETURN item } AS excerpts
