// Deleting a derived node is recorded as an edit, so it lasts through rebuilds and can be undone.
// The evidence stays.
CREATE QUERY remove_entity($id :: STRING)
DESCRIPTION 'Removes the entity with this full id from the graph. This query writes'
AS
CALL history.find($id) YIELD node
WITH node WHERE node.id = $id
DETACH DELETE node
RETURN $id AS removed
