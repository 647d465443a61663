CREATE QUERY entity_neighbours($id :: STRING, $scope :: MAP = null)
DESCRIPTION 'The 1,000 entities most strongly related to one, with the frames that show it'
AS
USE scope($scope)
CALL history.find($id) YIELD node
// Evidence is left out because the rows give frame ids. Screens are left out because their windows and
// pages stand for them.
MATCH (node)-[edge]-(other)
WHERE NOT type(edge) IN ['seen_in', 'captured'] AND (node:screen OR NOT other:screen)
// An edge that the user or a model asserted has no heat, and so it sorts first.
WITH node, edge, other ORDER BY edge.heat DESC, other.id, type(edge) LIMIT 1000
RETURN type(edge) AS relation, CASE startNode(edge) WHEN node THEN 'out' ELSE 'in' END AS direction,
  other.id AS id, other.name AS name, edge.secs AS secs, edge.frames[..3] AS frames
