// `neighbours` has up to 80 maps `{entity, relation}`, strongest first, and leaves out evidence and screens.
// If a short id fits several entities, the query describes the first.
CREATE QUERY entity_details($id :: STRING, $scope :: MAP = null)
DESCRIPTION 'One entity, with its former names and the entities that are related to it'
AS
WITH COLLECT { CALL custom_edge_types() YIELD type RETURN type } AS custom
CALL (custom) {
  USE scope($scope)
  CALL history.find($id) YIELD node
  CALL known_names([node]) YIELD names
  CALL estimated_time(node) YIELD estimated_secs
  RETURN node {
    .id, label: labels(node)[0], name: coalesce(node.name, node.id), secs: coalesce(node.secs, 0), .last,
    frames: coalesce(node.frames, []), .source, .traits
  } AS entity, names[1..] AS former_names, estimated_secs, COLLECT {
    CALL (node, custom) {
      // A busy entity has an edge for every frame that showed it. Naming the types avoids reading those.
      MATCH (node)-[edge:co_occurs|about|copied|discussed|done_in|has_passage|has_window|on_site|searched
        |shown_in|shows|spoke_in|switched_to|then|typed|visited|is_a|part_of|works_on|competes_with|located_in
        |researching|mentions|listed_in|uses|related_to]-(other)
      RETURN edge, other
      UNION ALL
      // This branch reads every edge, so it runs only if the user has added types of their own.
      WITH node, custom WHERE custom <> []
      MATCH (node)-[edge]-(other) WHERE type(edge) IN custom
      RETURN edge, other
    }
    WITH edge, other ORDER BY edge.heat DESC LIMIT 80
    WITH edge, other WHERE other <> node AND other.id IS :: STRING NOT NULL
    RETURN {
      entity: other {
        .id, label: labels(other)[0], name: coalesce(other.name, other.id), secs: coalesce(other.secs, 0), .last,
        frames: coalesce(other.frames, []), .source, .traits
      },
      relation: {from: startNode(edge).id, type: type(edge), to: endNode(edge).id, secs: coalesce(edge.secs, 0)}
    }
  } AS neighbours
  LIMIT 1
}
RETURN entity, former_names, neighbours, estimated_secs
