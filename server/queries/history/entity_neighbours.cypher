CREATE QUERY entity_neighbours($id :: STRING, $scope :: MAP = null)
DESCRIPTION 'The 1,000 entities most strongly related to one, with the frames that show it'
AS
USE scope($scope)
CALL history.find($id) YIELD node
// Evidence is given as frame ids, and a screen through the window or page that it is a state of.
MATCH (node)-[edge]-(other)
WHERE NOT type(edge) IN ['seen_in', 'captured'] AND (node:screen OR NOT other:screen)
// What you or a model asserted has no heat, and so comes first.
WITH node, edge, other ORDER BY edge.heat DESC, other.id, type(edge) LIMIT 1000
RETURN type(edge) AS relation, CASE startNode(edge) WHEN node THEN 'out' ELSE 'in' END AS direction,
  other.id AS id, other.name AS name, edge.secs AS secs, edge.frames[..3] AS frames
