CREATE QUERY graph_counts($scope :: MAP = null)
DESCRIPTION 'How many nodes have each label'
AS
USE scope($scope)
CALL graph.counts() YIELD label, nodes
RETURN label, nodes ORDER BY nodes DESC, label
