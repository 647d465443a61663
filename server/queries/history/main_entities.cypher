// Heat measures the time spent on an entity, with older time counting for less.
CREATE QUERY main_entities($scope :: MAP = null)
DESCRIPTION 'The hottest few entities of each main kind'
AS
USE scope($scope)
CALL () {
  MATCH (n:topic) WHERE n.heat IS NOT NULL RETURN n ORDER BY n.heat DESC LIMIT 4
  UNION ALL
  MATCH (n:ticket) WHERE n.heat IS NOT NULL RETURN n ORDER BY n.heat DESC LIMIT 3
  UNION ALL
  MATCH (n:pr) WHERE n.heat IS NOT NULL RETURN n ORDER BY n.heat DESC LIMIT 3
  UNION ALL
  MATCH (n:file) WHERE n.heat IS NOT NULL RETURN n ORDER BY n.heat DESC LIMIT 4
  UNION ALL
  MATCH (n:person) WHERE n.heat IS NOT NULL RETURN n ORDER BY n.heat DESC LIMIT 3
  UNION ALL
  MATCH (n:app) WHERE n.heat IS NOT NULL RETURN n ORDER BY n.heat DESC LIMIT 4
}
RETURN n.id AS id, n.name AS name, n.secs AS secs
