// Each row stands for a group of `copies` similar pieces of evidence. If `$like` names one of them, such as
// 'frame:12', the query lists the members of that group instead. With `$partial`, a result of fewer than
// ten hits is followed by hits that lack some words, and `missing` lists those words. They alternate with
// hits that are close in meaning, which have `by_meaning` set. `unread` estimates how many rows a greater
// `$depth` would add, and `capped` is true if there may be hits that no `$depth` would add. `$type` is a label
// of evidence, and `$kind` is a frame's kind of work or an event's kind.
CREATE QUERY search_history(
  $query :: STRING,
  $app :: STRING = null,
  $since :: ZONED DATETIME = null,
  $until :: ZONED DATETIME = null,
  $session :: INTEGER = null,
  $depth :: INTEGER = 500,
  $partial :: BOOLEAN = false,
  $like :: STRING = null,
  $type :: STRING = null,
  $kind :: STRING = null
)
DESCRIPTION 'The frames, events, utterances and memories that hold every word in some form, best first'
AS
WITH {label: $type, contains: {app: $app}, equals: {session: $session, kind: $kind}, between: {ts: [$since, $until]}} AS options
WITH options, COLLECT {
  CALL search_groups($query, options, CASE WHEN $like IS NULL THEN $depth ELSE 500 END)
  YIELD nodes, snippet, unread, capped
  RETURN {nodes: nodes, snippet: snippet, unread: unread, capped: capped, missing: [], by_meaning: false}
} AS whole
WITH *, coalesce(whole[0].unread, 0) AS unread, [group IN whole | group.nodes[0]] AS known
WITH unread, whole + COLLECT {
  WITH * WHERE $partial AND size(whole) < 10 AND unread = 0
  WITH *, COLLECT {
    CALL search_by_meaning($query, options, known) YIELD node, snippet
    RETURN {nodes: [node], snippet: snippet, by_meaning: true}
  } AS close
  WITH close, COLLECT {
    WITH * WHERE size(text.matches('', $query)) > 1
    CALL search_groups($query, options {.*, partial: true}, 40, known + [group IN close | group.nodes[0]])
    YIELD nodes, snippet, unread AS skipped, capped
    RETURN {nodes: nodes, snippet: snippet, capped: capped OR skipped > 0, by_meaning: false}
  } AS partial
  UNWIND [close, partial] AS groups
  WITH COLLECT {
    UNWIND range(0, size(groups) - 1) AS rank
    WITH rank, groups[rank] AS group, groups[rank].nodes[0] AS node
    WITH rank, group, [match IN text.matches(text.join([node.title, node.url, node.speaker, node.content], '\n'), $query)
      WHERE match.found IS NULL | match.word] AS missing
    RETURN group {.*, missing: missing} ORDER BY CASE WHEN group.by_meaning THEN 0 ELSE size(missing) END, rank
  } AS groups
  UNWIND range(0, size(groups) - 1) AS rank
  RETURN groups[rank] ORDER BY rank, groups[rank].by_meaning DESC
} AS groups

CALL (groups, unread) {
  UNWIND CASE WHEN $like IS NULL THEN groups END AS group
  RETURN group.nodes[0] AS node, group.snippet AS snippet, size(group.nodes) AS copies, unread AS more,
    group.missing AS missing, group.by_meaning AS by_meaning, group.capped AS capped
  UNION ALL
  UNWIND CASE WHEN $like IS NOT NULL THEN groups END AS group
  WITH group WHERE any(node IN group.nodes WHERE labels(node)[0] + ':' + toString(node.id) = $like)
  UNWIND group.nodes AS node
  WITH group, node ORDER BY node.ts DESC, id(node) DESC LIMIT $depth
  CALL search_line(node, $query) YIELD snippet
  RETURN node, snippet, 1 AS copies, size(group.nodes[$depth..]) AS more, group.missing AS missing,
    group.by_meaning AS by_meaning, group.capped AS capped
}
RETURN labels(node)[0] AS type, node.id AS id, time.local(node.ts) AS time,
  text.plain(node.app, 60) AS app, text.plain(coalesce(node.title, node.meeting, node.kind), 160) AS title,
  text.plain(node.url, 200) AS url, text.plain(node.speaker, 60) AS speaker,
  snippet, copies, more AS unread, missing, by_meaning, coalesce(capped, false) AS capped
