CREATE QUERY get_evidence($type :: STRING, $id :: INTEGER)
DESCRIPTION 'The frame, event, utterance or memory with this id'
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
RETURN time.local(n.ts) AS time, n.app AS app, coalesce(n.title, n.meeting, n.kind) AS title, n.url AS url,
  n.speaker AS speaker, n.text AS text
