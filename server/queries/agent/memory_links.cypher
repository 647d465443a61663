CREATE QUERY memory_links($id :: INTEGER)
DESCRIPTION 'Up to 30 entities that a memory names'
AS
MATCH (entity)-[:seen_in]->(:memory {id: $id})
RETURN entity.id AS id, entity.name AS name ORDER BY id LIMIT 30
