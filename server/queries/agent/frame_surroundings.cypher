CREATE QUERY frame_surroundings($id :: INTEGER)
DESCRIPTION 'Events and speech from half a minute before a frame to half a minute after it'
AS
MATCH (frame:frame {id: $id})
WITH frame.ts - duration({seconds: 30}) AS opens,
  frame.ts + duration({seconds: coalesce(frame.secs, 0) + 30}) AS closes
CALL (opens, closes) {
  MATCH (n:event) WHERE n.ts >= opens AND n.ts <= closes RETURN n
  UNION ALL
  MATCH (n:utterance) WHERE n.ts >= opens AND n.ts <= closes RETURN n
}
WITH n ORDER BY n.ts, n.id
RETURN time.local(n.ts) AS time, coalesce(n.kind, 'speech') AS kind, coalesce(n.speaker, n.app) AS source,
  text.plain(n.text, 1000) AS text
