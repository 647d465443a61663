// A node's row has a null `target`. The relationships come after all the nodes, grouped by their source
// node.
CREATE QUERY export_graph()
DESCRIPTION 'Every node, then every relationship, as plain values'
AS
MATCH (n)
RETURN id(n) AS node, labels(n) AS names, properties(n) AS properties, null AS target
UNION ALL
MATCH (n)
CALL (n) { MATCH (n)-[r]->(other) RETURN r, other }
RETURN id(n) AS node, [type(r)] AS names, properties(r) AS properties, id(other) AS target
