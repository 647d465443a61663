// The rows have the columns of export_graph. Screens and citations are left out: the timeline shows them.
CREATE QUERY export_outline()
DESCRIPTION 'Entities by label and time spent, each with its relations, then all evidence in order of time'
AS
MATCH (n) WHERE NOT n:frame|event|utterance|memory|screen
  AND NOT (n:passage AND EXISTS { (n)<-[:has_passage]-() } OR n:document AND EXISTS { (n)-[:shown_in]->() })
WITH n ORDER BY labels(n)[0], coalesce(n.secs, 0) DESC, n.id
RETURN id(n) AS node, labels(n) AS names, n {.id, .name, .secs, .frames, .url, relations: COLLECT {
    MATCH (n)-[r]->(other) WHERE NOT other:frame|event|utterance|memory|screen
    RETURN [type(r), coalesce(other.name, other.id)] ORDER BY type(r), coalesce(r.secs, 0) DESC, other.id
  }} AS properties, null AS target
UNION ALL
MATCH (n) WHERE n:frame|event|utterance|memory
WITH n ORDER BY n.ts, id(n)
RETURN id(n) AS node, labels(n) AS names,
  n {.id, .ts, .secs, .app, .title, .url, .kind, .speaker, .meeting, .content} AS properties, null AS target
