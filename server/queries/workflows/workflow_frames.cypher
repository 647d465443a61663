CREATE QUERY workflow_frames($scope :: MAP = null, $limit :: INTEGER = 50000)
DESCRIPTION 'The latest frames, newest first, with only the properties that are needed to find workflows'
AS
USE scope($scope)
MATCH (frame:frame) WHERE frame.ts IS NOT NULL
WITH frame ORDER BY frame.ts DESC LIMIT $limit
RETURN frame.id AS id, frame.session AS session, frame.ts AS ts, frame.secs AS secs, frame.app AS app,
  coalesce(frame.subject, frame.title) AS title, frame.url AS url, frame.kind AS kind
