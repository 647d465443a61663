CREATE QUERY general_file($scope :: MAP = null, $task :: STRING = '', $excerpts :: INTEGER = 0)
DESCRIPTION 'The general context file: what was worked on, with whom, and where it stopped'
AS
USE scope($scope)
CALL file_sources($task) YIELD sources, extent
RETURN extent,
  COLLECT { CALL file_work(sources, $task) YIELD item RETURN item } AS work,
  COLLECT {
    CALL file_latest(sources) YIELD source, frames
    CALL file_places([source], null, 1, 4) YIELD item
    RETURN item {.*, frames: item.frames + frames}
  } AS stopped,
  COLLECT { CALL file_places(sources, null, 8, 0) YIELD item RETURN item } AS places,
  COLLECT { CALL file_things(sources, ['person']) YIELD item RETURN item } AS people,
  COLLECT { CALL file_meetings(sources) YIELD item RETURN item } AS meetings,
  COLLECT {
    MATCH (memory:memory) WHERE memory.ts IS NOT NULL
    WITH memory ORDER BY memory.ts DESC LIMIT 200
    WITH memory WHERE $task = ''
      OR any(word IN text.keywords($task) WHERE NOT word.weak AND text.mentions(memory.text, word.stem))
    RETURN {text: memory.text, memory: memory.id, when: time.stamp(memory.ts)} LIMIT 5
  } AS notes,
  COLLECT { CALL file_follow_ups(sources) YIELD item RETURN item } AS follow_ups,
  COLLECT { CALL file_places(sources, null, $excerpts, 12) YIELD item RETURN item } AS excerpts
