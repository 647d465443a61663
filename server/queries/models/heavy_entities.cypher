CREATE QUERY heavy_entities($scope :: MAP = null)
DESCRIPTION 'The hottest entities of each label that can be related or corrected'
AS
USE scope($scope)
CALL () {
  MATCH (n:topic) WHERE n.heat IS NOT NULL RETURN n ORDER BY n.heat DESC LIMIT 25
  UNION ALL
  MATCH (n:person) WHERE n.heat IS NOT NULL RETURN n ORDER BY n.heat DESC LIMIT 15
  UNION ALL
  MATCH (n:file) WHERE n.heat IS NOT NULL RETURN n ORDER BY n.heat DESC LIMIT 12
  UNION ALL
  MATCH (n:ticket) WHERE n.heat IS NOT NULL RETURN n ORDER BY n.heat DESC LIMIT 8
  UNION ALL
  MATCH (n:pr) WHERE n.heat IS NOT NULL RETURN n ORDER BY n.heat DESC LIMIT 6
  UNION ALL
  MATCH (n:project) WHERE n.heat IS NOT NULL RETURN n ORDER BY n.heat DESC LIMIT 6
  UNION ALL
  MATCH (n:customer) WHERE n.heat IS NOT NULL RETURN n ORDER BY n.heat DESC LIMIT 6
  UNION ALL
  MATCH (n:search) WHERE n.heat IS NOT NULL RETURN n ORDER BY n.heat DESC LIMIT 8
  UNION ALL
  MATCH (n:meeting) WHERE n.heat IS NOT NULL RETURN n ORDER BY n.heat DESC LIMIT 4
  UNION ALL
  MATCH (n:symbol) WHERE n.heat IS NOT NULL RETURN n ORDER BY n.heat DESC LIMIT 6
  UNION ALL
  MATCH (n:app) WHERE n.heat IS NOT NULL RETURN n ORDER BY n.heat DESC LIMIT 5
}
// Symbols and apps come last, because they are on screen longest and say the least about the work.
RETURN n AS entity, n.id AS id, n.name AS name, n.secs AS secs
ORDER BY n:symbol OR n:app, n.heat DESC, id
