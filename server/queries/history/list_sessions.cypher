CREATE QUERY list_sessions(
  $session :: INTEGER = null,
  $label :: STRING = null,
  $running :: BOOLEAN = false
)
DESCRIPTION 'Recordings, newest first: all, those with this id or label, or those still running'
AS
MATCH (session:session)
WHERE ($session IS NULL OR session.number = $session) AND ($label IS NULL OR session.label = $label)
  AND (NOT $running OR session.end IS NULL)
RETURN session.number AS id, session.label AS label, time.local(session.start) AS start,
  time.local(session.end) AS end, session.end IS NULL AS running,
  coalesce(session.secs, 0.0) AS secs, coalesce(session.count, 0) AS frames
ORDER BY id DESC
