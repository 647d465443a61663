CREATE QUERY find_subject($id :: STRING)
DESCRIPTION 'The document or the entities that an id means'
AS
MATCH (subject:document {id: $id}) WHERE EXISTS { (subject)-[:shown_in]->() } RETURN subject
UNION
CALL history.find($id) YIELD node RETURN node AS subject
