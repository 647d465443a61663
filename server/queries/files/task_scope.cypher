CREATE QUERY task_scope($task :: STRING, $scope :: MAP = null)
DESCRIPTION 'The ids of the screens, meetings and memories of a task, and the time that they span'
AS
USE scope($scope)
CALL () {
  CALL task_sources($task) YIELD source, fit
  WITH * WHERE fit > 0
  RETURN source.id AS id, source.first AS first, source.last AS last
  UNION ALL
  // A memory belongs to a task if it contains at least half of the task's significant words.
  WITH [word IN text.keywords($task) WHERE NOT word.weak] AS words
  MATCH (memory:memory) WHERE memory.ts IS NOT NULL
  WITH words, memory ORDER BY memory.ts DESC LIMIT 200
  WITH * WHERE 2 * size([word IN words WHERE text.mentions(memory.text, word.stem)]) >= size(words) > 0
  RETURN 'memory:' + toString(memory.id) AS id, memory.ts AS first, memory.ts AS last
}
WITH * ORDER BY id
// A second is added because callers pass times on in whole seconds, and a scope excludes its end.
RETURN collect(id) AS sources, min(first) AS from, max(last) + duration({seconds: 1}) AS to
