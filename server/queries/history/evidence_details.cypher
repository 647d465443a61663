// `frame` is the frame that was on screen at the time of an event, an utterance or a memory. A frame's own
// text is left out, because `get_frame` has it.
CREATE QUERY evidence_details($type :: STRING, $id :: INTEGER)
DESCRIPTION 'A frame, event, utterance or memory, with its document and the people and projects that it names'
AS
CALL () {
  MATCH (n:frame {id: $id}) RETURN n
  UNION ALL
  MATCH (n:event {id: $id}) RETURN n
  UNION ALL
  MATCH (n:utterance {id: $id}) RETURN n
  UNION ALL
  MATCH (n:memory {id: $id}) RETURN n
}
WITH n WHERE $type IN labels(n)
RETURN n.ts AS start, n.kind AS kind, n.app AS app, n.meeting AS meeting, n.source AS source,
  CASE WHEN NOT n:frame THEN n.text END AS text,
  head(COLLECT { MATCH (document:document)-[:shown_in]->(n) RETURN document.id }) AS document,
  head(COLLECT {
    MATCH (frame:frame) WHERE frame.ts <= n.ts AND frame.secs > 0 AND NOT n:frame
    WITH frame ORDER BY frame.ts DESC LIMIT 1
    WITH frame WHERE frame.ts + duration({seconds: coalesce(frame.secs, 0)}) >= n.ts
    RETURN frame.id
  }) AS frame,
  COLLECT {
    MATCH (named:person|project)-[:seen_in]->(n)
    RETURN {label: CASE WHEN named:person THEN 'person' ELSE 'project' END, id: named.id, name: named.name} ORDER BY named.id
  } AS named
