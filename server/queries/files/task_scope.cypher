CREATE QUERY task_scope($task :: STRING, $scope :: MAP = null)
DESCRIPTION 'The ids of the screens, meetings and memories of a task, and the time that they span'
AS
USE scope($scope)
CALL () {
  CALL task_sources($task) YIELD source, fit
  WITH * WHERE fit > 0
  RETURN source.id AS id, source.first AS first, source.last AS last
  UNION ALL
  // A note belongs to a task if it has half of the words that say what the task is about.
  WITH [word IN text.keywords($task) WHERE NOT word.weak] AS words
  MATCH (memory:memory) WHERE memory.ts IS NOT NULL
  WITH words, memory ORDER BY memory.ts DESC LIMIT 200
  WITH * WHERE 2 * size([word IN words WHERE text.mentions(memory.text, word.stem)]) >= size(words) > 0
  RETURN 'memory:' + toString(memory.id) AS id, memory.ts AS first, memory.ts AS last
}
WITH * ORDER BY id
// Times are passed on to the second, and a scope's end is the first moment outside it.
RETURN collect(id) AS sources, min(first) AS from, max(last) + duration({seconds: 1}) AS to
