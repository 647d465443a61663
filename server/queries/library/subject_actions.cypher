// An entity's actions are those in its documents whose window names it. A terminal moves between folders, so a
// project's commands are told by the path in their prompt. A command also counts for a file or a ticket that
// it names. `counts` has the number of actions of each kind.
CREATE QUERY subject_actions($id :: STRING, $kind :: STRING = null, $offset :: INTEGER = 0, $limit :: INTEGER = 30)
DESCRIPTION 'The edits, commands and sent messages of a document or an entity, newest first'
AS
CALL find_subject($id) YIELD subject
CALL known_names([subject]) YIELD names
WITH subject, [name IN names | toLower(name)] AS names
CALL (subject, names) {
  MATCH (subject:document)<-[:done_in]-(action:action) RETURN action
  UNION ALL
  MATCH (subject:app), (action:action) WHERE toLower(toStringOrNull(action.app)) IN names RETURN action
  UNION ALL
  MATCH (subject:window|page|site|screen|meeting|task|session)-[:seen_in|captured]->(frame:frame)<-[:shown_in]-(document)
  WITH document, collect(frame.id) AS frames
  MATCH (document)<-[:done_in]-(action:action) WHERE action.frame IN frames
  RETURN action
  UNION ALL
  MATCH (subject:project|file|ticket|pr|person|customer|topic|symbol|search)-[:seen_in]->(:frame)<-[:shown_in]-(document)
  WITH DISTINCT subject, names, document
  MATCH (document)<-[:done_in]-(action:action)
  WITH subject, names, action.directory AS folder, action.subject AS window,
    CASE WHEN subject:file|ticket AND action.kind = 'command' THEN action.text END AS line, collect(action) AS actions
  WHERE CASE
    WHEN subject:project AND folder =~ '.*[/\\\\~].*' THEN any(part IN split(replace(toLower(folder), '\\', '/'), '/') WHERE part IN names)
    ELSE any(name IN names WHERE all(word IN text.matches(coalesce(line, text.join([window, folder], ' ')), name) WHERE word.found IS NOT NULL))
  END
  UNWIND actions AS action
  RETURN action
}
WITH action WHERE action.frame IS NOT NULL
WITH action.kind AS kind, count(*) AS count, collect(CASE WHEN action.kind = $kind THEN action END) AS actions
WITH apoc.map.fromPairs(collect([kind, count])) AS counts, apoc.coll.flatten(collect(actions)) AS actions
RETURN counts, size(actions) AS total, COLLECT {
  UNWIND actions AS action
  WITH action ORDER BY action.ts DESC SKIP $offset LIMIT $limit
  MATCH (action)-[:done_in]->(document)
  // An action can span several frames, so each of its lines cites the last one that showed it.
  WITH action, document, COLLECT {
    MATCH (document)-[:shown_in]->(frame:frame) WHERE frame.id <= action.frame
    WITH frame ORDER BY frame.id DESC LIMIT 12
    RETURN {id: frame.id, text: frame.content + '\n'}
  } AS frames
  WITH action, document, [text IN [action.text, action.before, action.output] | [
    line IN CASE WHEN text <> '' THEN split(text, '\n') ELSE [] END | {
      text: line, frame: coalesce(head([frame IN frames WHERE frame.text CONTAINS trim(line) + '\n']).id, action.frame)
    }
  ]] AS parts
  RETURN action {
    .kind, .ts, .outcome, .directory, .frame, .source, text: parts[0], before: parts[1], output: parts[2],
    document: document {.id, .name}
  } ORDER BY action.ts DESC
} AS rows
