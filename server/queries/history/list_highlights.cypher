// Tasks that share a name are added up, and their row has the id of the earliest.
CREATE QUERY list_highlights($scope :: MAP = null)
DESCRIPTION 'The main apps, tasks and topics, with the time spent on each'
AS
USE scope($scope)
CALL () {
  MATCH (n:app) RETURN 'app' AS label, n.id AS id, n.name AS name, n.secs AS secs
  ORDER BY secs DESC LIMIT 12
  UNION ALL
  MATCH (n:task) RETURN 'task' AS label, min(n.id) AS id, n.name AS name, sum(n.secs) AS secs
  ORDER BY secs DESC LIMIT 3
  UNION ALL
  MATCH (n:topic) RETURN 'topic' AS label, n.id AS id, n.name AS name, n.secs AS secs
  ORDER BY n.score DESC LIMIT 4
}
RETURN label, id, name, coalesce(secs, 0) AS secs
