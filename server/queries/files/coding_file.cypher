CREATE QUERY coding_file($scope :: MAP = null, $task :: STRING = '', $excerpts :: INTEGER = 0)
DESCRIPTION 'The coding context file: what is still open, edits, commands, errors, files, pull requests and tickets'
AS
USE scope($scope)
CALL file_sources($task) YIELD sources, extent
WITH *, [s IN sources WHERE s.kind IN ['coding', 'terminal', 'review', 'tickets']] AS code,
  COLLECT { CALL file_actions(sources, $task) YIELD item RETURN item } AS actions
RETURN extent,
  COLLECT { CALL file_things(code, ['project'], 5) YIELD item RETURN item } AS repositories,
  COLLECT { CALL file_things(code, ['file'], 10) YIELD item RETURN item } AS files,
  COLLECT { CALL file_places(code, ['review'], 4, 4) YIELD item RETURN item } AS reviews,
  COLLECT { CALL file_places(code, ['tickets'], 4, 2) YIELD item RETURN item } AS tickets,
  COLLECT {
    CALL file_things(sources, ['pr', 'ticket'], 16) YIELD item
    WITH item WHERE item.spent IS NULL RETURN item LIMIT 6
  } AS mentioned,
  COLLECT { CALL file_errors(code, actions) YIELD item RETURN item } AS errors,
  reverse([action IN actions WHERE action.kind = 'command' AND NOT action.old AND NOT action.slight
    | action {.*, text: action.command, by: null, utterance: null}][..12]) AS commands,
  COLLECT { CALL file_things(code, ['symbol'], 10) YIELD item RETURN item } AS symbols,
  COLLECT { CALL file_things(sources, ['search'], 5) YIELD item RETURN item } AS searches,
  COLLECT {
    CALL file_latest([source IN code WHERE source.kind = 'coding']) YIELD source, seen, frames
    RETURN {name: source.name, when: time.stamp(seen), frames: frames}
  } AS stopped,
  COLLECT { CALL file_follow_ups(code) YIELD item RETURN item } AS follow_ups,
  COLLECT { CALL file_places(code, null, $excerpts, 12) YIELD item RETURN item } AS excerpts,
  [action IN actions WHERE action.open][..5] AS open,
  reverse([action IN actions WHERE action.kind = 'edit' AND any(s IN code WHERE s.id = action.screen)][..8]) AS edits
