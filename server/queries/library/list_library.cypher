// `$label` is `document`, `person` or `project`. `$kind` keeps the documents of one kind of work. `$order` is
// `last` or `secs`. `estimated` says that some of a row's time comes from a browser's or a shell's history.
CREATE QUERY list_library(
  $label :: STRING = 'document',
  $query :: STRING = null,
  $kind :: STRING = null,
  $order :: STRING = 'last',
  $offset :: INTEGER = 0,
  $limit :: INTEGER = 30
)
DESCRIPTION 'One page of the documents, people or projects whose names hold some words'
AS
WITH CASE
  WHEN $query IS NULL THEN CASE $label
    WHEN 'document' THEN COLLECT { MATCH (node:document) RETURN node }
    WHEN 'person' THEN COLLECT { MATCH (node:person) RETURN node }
    ELSE COLLECT { MATCH (node:project) RETURN node }
  END
  WHEN $label = 'document' THEN COLLECT {
    CALL text.search('history_documents', $query, {prefix: true, limit: 1000000}) YIELD node RETURN node
  }
  ELSE COLLECT {
    CALL text.search('entities', $query, {prefix: true, label: $label, limit: 1000000}) YIELD node RETURN node
    UNION
    CALL find_former_names($query) YIELD entity WHERE $label IN labels(entity) RETURN entity AS node
  }
END AS found
WITH [node IN found WHERE node.last IS NOT NULL AND ($kind IS NULL OR node.kind = $kind)] AS found
RETURN size(found) AS total, COLLECT {
  UNWIND found AS node
  WITH node ORDER BY CASE $order WHEN 'secs' THEN node.secs ELSE node.last.epochMillis END DESC, node.id
  SKIP $offset LIMIT $limit
  RETURN node {
    .id, label: $label, .name, .app, .kind, .url, .secs, .last,
    estimated: EXISTS { (node)-[:seen_in|shown_in]->(frame:frame) WHERE frame.source ENDS WITH '_history' }
  }
} AS rows
