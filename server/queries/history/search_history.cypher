// A screen that stayed open is one hit however many frames show it, and so are lines that differ
// in a word or two. `copies` says how many were folded into each. Reading text is what costs, so
// only the best `$depth` hits are read, and `unread` says how many more there are.
CREATE QUERY search_history(
  $query :: STRING,
  $app :: STRING = null,
  $since :: ZONED DATETIME = null,
  $until :: ZONED DATETIME = null,
  $session :: INTEGER = null,
  $depth :: INTEGER = 500
)
DESCRIPTION 'Up to 500 frames, events, utterances and memories that hold every word, best first'
AS
CALL text.search('evidence', $query, {
  limit: 1000, contains: {app: $app}, equals: {session: $session}, between: {ts: [$since, $until]}
}) YIELD node, score
WITH node, score, node.ts AS ts ORDER BY ts DESC, id(node) DESC
WITH coalesce(node.screen, node) AS same, head(collect(node)) AS node, max(score) AS score, count(*) AS copies
ORDER BY score DESC, node.ts DESC
WITH collect([node, copies]) AS found, collect(same) AS seen, sum(copies) AS matches

// A thousand frames of a few screens can crowd out all others, so then each screen gets a say.
WITH (found + COLLECT {
  WITH seen WHERE matches = 1000 AND size(found) <= $depth
  CALL text.search('screens', $query, {limit: 150, contains: {app: $app}}) YIELD node AS screen
  WITH screen WHERE NOT screen.id IN seen
  MATCH (node:frame {id: screen.frame})
  WHERE coalesce(node.ts >= $since, true) AND coalesce(node.ts < $until, true)
    AND ($session IS NULL OR node.session = $session)
    // A screen's text comes from several frames.
    AND text.holds(text.join([node.title, node.url, node.content], '\n'), $query)
  RETURN [node, 1] LIMIT $depth
})[..500] AS found
UNWIND found[..$depth] AS pair
WITH pair[0] AS node, pair[1] AS copies, size(found) AS found
WITH node, copies, found, coalesce(
  text.snippet(coalesce(node.content, node.text), $query, 200),
  text.snippet(node.url, $query, 200),
  text.plain(coalesce(node.content, node.text, ''), 200)
) AS snippet, coalesce(node.title, node.meeting, node.kind) AS title
WITH collect({node: node, copies: copies, snippet: snippet, title: title}) AS hits,
  max(found) - count(*) AS unread
CALL text.fold([hit IN hits | coalesce(hit.title, '') + ' ' + hit.snippet], 0.9) YIELD position, original
WITH unread, original, hits[original] AS hit, sum(hits[position].copies) AS copies
RETURN labels(hit.node)[0] AS type, hit.node.id AS id, time.local(hit.node.ts) AS time,
  text.plain(hit.node.app, 60) AS app, text.plain(hit.title, 160) AS title,
  text.plain(hit.node.url, 200) AS url, text.plain(hit.node.speaker, 60) AS speaker,
  hit.snippet AS snippet, copies, unread
ORDER BY original
