// `until` is null for a recording that runs until it is stopped.
CREATE QUERY session_progress($session :: INTEGER)
DESCRIPTION 'When a running recording began, when it is due to end, and the title of the latest frame'
AS
MATCH (session:session {id: 'session:' + toString($session)})
RETURN session.start AS start, session.until AS until, head(COLLECT {
  MATCH (frame:frame) WHERE frame.ts >= session.start
  RETURN coalesce(frame.title, frame.app) ORDER BY frame.ts DESC LIMIT 1
}) AS title
