// A document is the entity's `own` if it is the entity, as a page or a meeting is, or if its title or address
// names the entity. Those come first. `secs` counts only the time for which the document showed the entity.
CREATE QUERY entity_documents($id :: STRING, $offset :: INTEGER = 0, $limit :: INTEGER = 30)
DESCRIPTION 'The documents that show or name an entity, the latest first'
AS
CALL history.find($id) YIELD node
CALL known_names([node]) YIELD names
WITH node, names + [name IN names WHERE node:pr | replace(replace(name, 'PR ', '#'), 'MR ', '!')] AS names
CALL (node, names) {
  MATCH (node:!app)-[:seen_in|captured]->(evidence)<-[:shown_in]-(document:document)
  WITH document, sum(evidence.secs) AS secs, max(evidence.ts) AS last
  RETURN document, secs, last, node:window|page|site|screen|meeting|task|session
    OR any(name IN names WHERE text.holds(text.join([document.name, document.url], ' '), name)) AS own
  UNION ALL
  // An app has far more frames than documents.
  WITH [name IN names | toLower(name)] AS apps WHERE node:app
  MATCH (document:document) WHERE toLower(toStringOrNull(document.app)) IN apps AND document.last IS NOT NULL
  RETURN document, document.secs AS secs, document.last AS last, true AS own
}
WITH * ORDER BY own DESC, last DESC, document
WITH node, collect([document, secs, last, own]) AS all
RETURN size(all) AS total, COLLECT {
  UNWIND all[$offset..$offset + $limit] AS row
  WITH row, row[0] AS document
  RETURN document {
    .id, label: 'document', .name, .app, .kind, .url, secs: row[1], last: row[2], own: row[3], estimated: EXISTS {
      MATCH (document)-[:shown_in]->(frame:frame) WHERE frame.source ENDS WITH '_history'
      MATCH (node)-[:seen_in]->(frame)
    }
  }
} AS rows
