// The filters are those of `search_in_scope`, and keep what was seen in some evidence that passes them all.
// `total` counts the matches with the row's label, among the best 200.
CREATE QUERY search_names(
  $query :: STRING,
  $scope :: MAP = null,
  $app :: STRING = null,
  $since :: STRING | ZONED DATETIME = null,
  $until :: STRING | ZONED DATETIME = null,
  $session :: INTEGER = null,
  $type :: STRING = null,
  $kind :: STRING = null
)
DESCRIPTION 'The people, projects and documents whose names hold the words of a search, up to 30 of each'
AS
USE scope($scope)
WITH datetime($since) AS since, datetime($until) AS until,
  COLLECT { CALL find_former_names($query) YIELD entity RETURN entity } AS renamed
UNWIND ['person', 'project', 'document'] AS label
WITH label, COLLECT {
  CALL (label, since, until, renamed) {
    CALL text.search(CASE label WHEN 'document' THEN 'history_documents' ELSE 'entities' END, $query, {
      prefix: true, label: label, limit: 200, between: {first: [null, until], last: [since, null]},
      contains: {app: CASE label WHEN 'document' THEN $app END}
    }) YIELD node
    RETURN node
    UNION
    UNWIND [entity IN renamed WHERE label IN labels(entity)] AS node RETURN node
  }
  // The user may have put these labels on nodes of their own, which have no evidence.
  WITH node WHERE node.count > 0 AND (coalesce($app, since, until, $session, $type, $kind) IS NULL OR EXISTS {
    MATCH (node)-[:seen_in|shown_in]->(seen)
    WHERE (since IS NULL OR seen.ts >= since) AND (until IS NULL OR seen.ts < until)
      AND ($session IS NULL OR seen.session = $session) AND ($kind IS NULL OR seen.kind = $kind)
      AND ($type IS NULL OR $type IN labels(seen)) AND ($app IS NULL OR toLower(seen.app) CONTAINS toLower($app))
  })
  RETURN node ORDER BY toLower(node.name) = toLower($query) DESC, node.secs DESC, node.id
} AS nodes
UNWIND nodes[..30] AS node
RETURN label, node.id AS id, text.plain(node.name, 160) AS name, text.plain(node.app, 60) AS app,
  node.last AS last_seen, size(nodes) AS total
