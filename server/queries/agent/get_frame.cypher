CREATE QUERY get_frame($id :: INTEGER)
DESCRIPTION 'One frame, with the ids of the frames before and after it'
AS
MATCH (frame:frame {id: $id})
RETURN frame.id AS id, time.local(frame.ts) AS time, frame.secs AS secs, frame.app AS app,
  frame.title AS title, frame.url AS url, frame.session AS session,
  head(COLLECT { MATCH (f:frame) WHERE f.ts < frame.ts RETURN f.id ORDER BY f.ts DESC LIMIT 1 }) AS previous,
  head(COLLECT { MATCH (f:frame) WHERE f.ts > frame.ts RETURN f.id ORDER BY f.ts LIMIT 1 }) AS next,
  frame.text AS text, frame.image AS image, coalesce(frame.source ENDS WITH '_history', false) AS estimated
