// A document is the entity's `own` if it is the entity, as a page or a meeting is, or if its title or address
// names the entity. Those come first. `secs` counts only the time for which the document showed the entity.
CREATE QUERY entity_documents($id :: STRING, $offset :: INTEGER = 0, $limit :: INTEGER = 30)
DESCRIPTION 'The documents that show or name an entity, the latest first'
AS
CALL history.find($id) YIELD node
CALL known_names([node]) YIELD names
WITH node, names + [name IN names WHERE node:pr | replace(replace(name, 'PR ', '#'), 'MR ', '!')] AS names
WITH COLLECT {
  MATCH (node)-[:seen_in|captured]->(evidence)<-[:shown_in]-(document:document)
  WITH document, sum(evidence.secs) AS secs, max(evidence.ts) AS last,
    max(coalesce(evidence.source ENDS WITH '_history', false)) AS estimated
  WITH *, node:app|window|page|site|screen|meeting|task|session
    OR any(name IN names WHERE text.holds(text.join([document.name, document.url], ' '), name)) AS own
  RETURN {document: document, secs: secs, last: last, estimated: estimated, own: own} ORDER BY own DESC, last DESC, document.id
} AS all
RETURN size(all) AS total, [row IN all[$offset..$offset + $limit] | {
  id: row.document.id, label: 'document', name: row.document.name, app: row.document.app, kind: row.document.kind,
  url: row.document.url, secs: row.secs, estimated: row.estimated, last: row.last, own: row.own
}] AS rows
