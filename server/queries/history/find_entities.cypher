CREATE QUERY find_entities($query :: STRING, $label :: STRING = null, $scope :: MAP = null)
DESCRIPTION 'Up to 500 entities with this id, or whose present or former names hold these words'
AS
USE scope($scope)
CALL () {
  CALL history.find($query) YIELD node RETURN node, null AS former
  UNION
  CALL text.search('entities', $query, {prefix: true, label: $label, limit: 500}) YIELD node RETURN node, null AS former
  UNION
  CALL find_former_names($query) YIELD entity, name RETURN entity AS node, name AS former
}
// Tasks are left out unless they are asked for. A task is named after its topic, so the topic would
// otherwise appear once for every stretch of work on it.
WITH node, labels(node)[0] AS label, max(former) AS former
WHERE coalesce(label = $label, label <> 'task' OR node.id = $query)
RETURN node.id AS id, label, node.name AS name, node.secs AS secs, time.local(node.last) AS last_seen,
  node.frames[..3] AS frames, former AS former_name
ORDER BY toLower($query) IN [node.id, toLower(node.name), toLower(coalesce(former, node.name))] DESC, node.heat DESC, id
LIMIT 500
