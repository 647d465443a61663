CREATE QUERY heavy_screens($scope :: MAP = null)
DESCRIPTION 'The hottest screens, each as one frame, with the latest tasks that include it'
AS
USE scope($scope)
MATCH (screen:screen) WHERE screen.heat IS NOT NULL
WITH screen ORDER BY screen.heat DESC LIMIT 60
MATCH (frame:frame {id: screen.frame})
RETURN frame.id AS frame, frame.app AS app, frame.title AS title, frame.url AS url,
  screen.secs AS secs, frame.content AS text, COLLECT {
    MATCH (task:task)-[:includes]->(screen)
    RETURN {id: task.id, secs: task.secs, described: task.activity IS NOT NULL}
    ORDER BY task.last DESC LIMIT 4
  } AS tasks
ORDER BY screen.heat DESC, frame
