CREATE QUERY get_entity($id :: STRING, $scope :: MAP = null)
DESCRIPTION 'The entity with this id; a short id such as pr:882 may give several'
AS
USE scope($scope)
CALL history.find($id) YIELD node
CALL known_names([node]) YIELD names
CALL estimated_time(node) YIELD estimated_secs
RETURN node.id AS id, labels(node)[0] AS label, node.name AS name, node.secs AS secs,
  time.local(node.first) AS first_seen, time.local(node.last) AS last_seen, node.url AS url,
  node.aliases AS aliases, node.activity AS activity, node.traits AS traits, node.source AS source,
  node.frames AS frames, names[1..] AS former_names, estimated_secs
ORDER BY id
