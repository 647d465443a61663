// The labels take turns: the hottest entity of each label comes first, then the second of each, and so
// on up to `$limit`. Edges to evidence and screens are left out.
CREATE QUERY graph_overview($labels :: LIST<STRING>, $limit :: INTEGER = 36, $scope :: MAP = null)
DESCRIPTION 'The hottest entities with these labels, and the relations among them'
AS
WITH COLLECT { CALL custom_edge_types() YIELD type RETURN type } AS custom
CALL (custom) {
  USE scope($scope)
  UNWIND $labels AS label
  WITH DISTINCT label
  // Each label has a subquery of its own, which reads that label's index on `heat` and stops early.
  WITH CASE label
    WHEN 'topic' THEN COLLECT { MATCH (n:topic) WHERE n.heat IS NOT NULL RETURN n ORDER BY n.heat DESC LIMIT $limit }
    WHEN 'person' THEN COLLECT { MATCH (n:person) WHERE n.heat IS NOT NULL RETURN n ORDER BY n.heat DESC LIMIT $limit }
    WHEN 'file' THEN COLLECT { MATCH (n:file) WHERE n.heat IS NOT NULL RETURN n ORDER BY n.heat DESC LIMIT $limit }
    WHEN 'ticket' THEN COLLECT { MATCH (n:ticket) WHERE n.heat IS NOT NULL RETURN n ORDER BY n.heat DESC LIMIT $limit }
    WHEN 'pr' THEN COLLECT { MATCH (n:pr) WHERE n.heat IS NOT NULL RETURN n ORDER BY n.heat DESC LIMIT $limit }
    WHEN 'project' THEN COLLECT { MATCH (n:project) WHERE n.heat IS NOT NULL RETURN n ORDER BY n.heat DESC LIMIT $limit }
    WHEN 'customer' THEN COLLECT { MATCH (n:customer) WHERE n.heat IS NOT NULL RETURN n ORDER BY n.heat DESC LIMIT $limit }
    WHEN 'meeting' THEN COLLECT { MATCH (n:meeting) WHERE n.heat IS NOT NULL RETURN n ORDER BY n.heat DESC LIMIT $limit }
    WHEN 'app' THEN COLLECT { MATCH (n:app) WHERE n.heat IS NOT NULL RETURN n ORDER BY n.heat DESC LIMIT $limit }
    WHEN 'page' THEN COLLECT { MATCH (n:page) WHERE n.heat IS NOT NULL RETURN n ORDER BY n.heat DESC LIMIT $limit }
    WHEN 'symbol' THEN COLLECT { MATCH (n:symbol) WHERE n.heat IS NOT NULL RETURN n ORDER BY n.heat DESC LIMIT $limit }
    WHEN 'search' THEN COLLECT { MATCH (n:search) WHERE n.heat IS NOT NULL RETURN n ORDER BY n.heat DESC LIMIT $limit }
    WHEN 'site' THEN COLLECT { MATCH (n:site) WHERE n.heat IS NOT NULL RETURN n ORDER BY n.heat DESC LIMIT $limit }
    WHEN 'window' THEN COLLECT { MATCH (n:window) WHERE n.heat IS NOT NULL RETURN n ORDER BY n.heat DESC LIMIT $limit }
    WHEN 'task' THEN COLLECT { MATCH (n:task) WHERE n.heat IS NOT NULL RETURN n ORDER BY n.heat DESC LIMIT $limit }
    ELSE []
  END AS hottest
  UNWIND range(0, size(hottest) - 1) AS rank
  WITH hottest[rank] AS n, rank ORDER BY rank, n.heat DESC LIMIT $limit
  WITH collect(n) AS shown
  RETURN [n IN shown | n {
    .id, label: labels(n)[0], name: coalesce(n.name, n.id), secs: coalesce(n.secs, 0), .last,
    frames: coalesce(n.frames, []), .source, .traits
  }] AS entities, COLLECT {
    UNWIND shown AS one
    CALL (one, shown, custom) {
      // A busy entity has an edge for every frame that showed it. Naming the types avoids reading those.
      MATCH (one)-[edge:co_occurs|about|copied|discussed|done_in|has_passage|has_window|on_site|searched
        |shown_in|shows|spoke_in|switched_to|then|typed|visited|is_a|part_of|works_on|competes_with|located_in
        |researching|mentions|listed_in|uses|related_to]->(other)
      WHERE other IN shown AND one <> other
      RETURN edge
      UNION ALL
      // This branch reads every edge, so it runs only if the user has added types of their own.
      WITH one, shown, custom WHERE custom <> []
      MATCH (one)-[edge]->(other) WHERE other IN shown AND one <> other AND type(edge) IN custom
      RETURN edge
    }
    RETURN {from: startNode(edge).id, type: type(edge), to: endNode(edge).id, secs: coalesce(edge.secs, 0)}
  } AS relations
}
RETURN entities, relations
