CREATE QUERY coding_file($scope :: MAP = null, $task :: STRING = '', $excerpts :: INTEGER = 0)
DESCRIPTION 'The coding context file: repositories, files, pull requests, tickets, errors and commands'
AS
USE scope($scope)
CALL file_sources($task) YIELD sources, extent
WITH *, [s IN sources WHERE s.kind IN ['coding', 'terminal', 'review', 'tickets']] AS code
RETURN extent,
  COLLECT { CALL file_things(code, ['project'], 5) YIELD item RETURN item } AS repositories,
  COLLECT { CALL file_things(code, ['file'], 10) YIELD item RETURN item } AS files,
  COLLECT { CALL file_places(code, ['review'], 4, 4) YIELD item RETURN item } AS reviews,
  COLLECT { CALL file_places(code, ['tickets'], 4, 2) YIELD item RETURN item } AS tickets,
  COLLECT {
    CALL file_things(sources, ['pr', 'ticket'], 16) YIELD item
    WITH item WHERE item.spent IS NULL RETURN item LIMIT 6
  } AS mentioned,
  COLLECT {
    CALL file_lines(code, ['terminal', 'review'],
      '\\b(\\w*error|\\w*exception|fail|failure|fatal|panic(ked)?|traceback|denied|refused|timed out|not found'
        + '|[1-9][0-9]* (failed|errors))\\b|\\bexpected:|错误|失败', 10, 4) YIELD item
    RETURN item
  } AS errors,
  COLLECT {
    CALL file_lines(code, ['terminal'], '^(\\S*[$%❯]|PS \\S+>) +[a-z./]', 10, 5) YIELD item RETURN item
  } AS commands,
  COLLECT { CALL file_things(code, ['symbol'], 10) YIELD item RETURN item } AS symbols,
  COLLECT { CALL file_things(sources, ['search'], 5) YIELD item RETURN item } AS searches,
  COLLECT {
    CALL file_latest([source IN code WHERE source.kind = 'coding']) YIELD source, seen, frames
    RETURN {name: source.name, when: time.stamp(seen), frames: frames}
  } AS stopped,
  COLLECT { CALL file_follow_ups(code) YIELD item RETURN item } AS follow_ups,
  COLLECT { CALL file_places(code, null, $excerpts, 12) YIELD item RETURN item } AS excerpts
