// The rows have the same columns as those of `export_graph`. Screens, documents, passages and edges to
// evidence are left out, because the timeline shows their content. A user's own `document` or `passage`
// node is not connected to evidence, and is kept.
CREATE QUERY export_outline()
DESCRIPTION 'Entities by label and time spent, each with its relations, then all evidence and actions in order of time'
AS
MATCH (n) WHERE NOT n:frame|event|utterance|memory|screen AND NOT CASE
  WHEN n:passage THEN EXISTS { (n)<-[:has_passage]-()-[:shown_in]->() }
  WHEN n:action THEN EXISTS { (n)-[:done_in]->()-[:shown_in]->() }
  ELSE n:document AND EXISTS { (n)-[:shown_in]->() }
END
WITH n ORDER BY labels(n)[0], coalesce(n.secs, 0) DESC, n.id
RETURN id(n) AS node, labels(n) AS names, n {.id, .name, .secs, .frames, .url, relations: COLLECT {
    MATCH (n)-[r]->(other) WHERE NOT other:frame|event|utterance|memory|screen
    RETURN [type(r), coalesce(other.name, other.id)] ORDER BY type(r), coalesce(r.secs, 0) DESC, other.id
  }} AS properties, null AS target
UNION ALL
MATCH (n) WHERE n:frame|event|utterance|memory OR n:action AND EXISTS { (n)-[:done_in]->()-[:shown_in]->() }
WITH n ORDER BY n.ts, id(n)
RETURN id(n) AS node, labels(n) AS names, CASE
  WHEN n:frame|event|utterance|memory THEN n {.id, .ts, .secs, .app, .title, .url, .kind, .speaker, .meeting, .content}
  ELSE n {.ts, .kind, .app, .subject, .outcome, .frame, content: text.join(CASE n.kind
    WHEN 'edit' THEN [line IN split(coalesce(n.before, ''), '\n') WHERE line <> '' | '- ' + trim(line)]
      + [line IN split(n.text, '\n') WHERE line <> '' | '+ ' + trim(line)]
    ELSE [n.text, n.output]
  END, '\n')}
END AS properties, null AS target
