CREATE QUERY main_transitions($scope :: MAP = null)
DESCRIPTION 'The most frequent switches between apps'
AS
USE scope($scope)
MATCH (one:app)-[switch:switched_to]->(other:app)
RETURN one.name AS from, other.name AS to, switch.count AS switches
ORDER BY switches DESC, from, to LIMIT 8
