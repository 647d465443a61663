CREATE QUERY entity_names($ids :: LIST<STRING>)
DESCRIPTION 'The label and name of each of these entities'
AS
UNWIND $ids AS id
CALL history.find(id) YIELD node
RETURN id, labels(node)[0] AS label, node.name AS name
