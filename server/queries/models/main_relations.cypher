CREATE QUERY main_relations($scope :: MAP = null)
DESCRIPTION 'The relations of the hottest entities that you or a model have asserted'
AS
USE scope($scope)
CALL heavy_entities($scope) YIELD entity
MATCH (entity)-[edge:is_a|part_of|works_on|competes_with|located_in|researching|mentions|listed_in
  |uses|related_to]-()
WITH DISTINCT edge, startNode(edge) AS one, endNode(edge) AS other
RETURN one.id AS from, one.name AS from_name, type(edge) AS type, other.id AS to,
  other.name AS to_name, edge.confidence AS confidence, edge.quote AS quote, edge.frames AS frames
ORDER BY coalesce(confidence, 1) DESC, from, type, to LIMIT 20
