// Each row is a group of similar hits. A screen that stayed open is one group, however many frames show it.
// Lines that differ in only a word or two are one group too, unless their figures differ. Reading text is
// the main cost, so only the best `$depth` screens are read, and `unread` says how many more there are.
// `capped` is true if the search reached a limit that no `$depth` lifts, so that it may have missed hits.
CREATE QUERY search_groups($query :: STRING, $options :: MAP, $depth :: INTEGER, $known :: LIST<ANY> = [])
DESCRIPTION 'The hits of a search in groups of similar ones, best first, without the evidence in $known'
AS
WITH $options AS options
CALL text.search('evidence', $query, options {.*, stems: true, limit: 1000}) YIELD node, score
WITH node, score, node.ts AS ts ORDER BY ts DESC, id(node) DESC
WITH coalesce(node.screen, node) AS same, collect(node) AS nodes, max(score) AS score
ORDER BY score DESC, nodes[0].ts DESC
WITH collect(nodes) AS found, collect(same) AS seen, sum(size(nodes)) AS matches,
  [node IN $known | coalesce(node.screen, node)] AS known

// A thousand frames of a few screens can crowd out all other screens. If the search reaches that limit, the
// index of screens is searched too.
WITH known, matches, found + COLLECT {
  WITH seen, $options AS options WHERE matches = 1000 AND size(found) <= $depth AND coalesce($options.label, 'frame') = 'frame'
  CALL text.search('screens', $query, options {
    .partial, .contains, equals: {kind: options.equals.kind}, stems: true, limit: 150,
    between: {first: [null, options.between.ts[1]], last: [options.between.ts[0], null]}
  }) YIELD node AS screen
  WITH screen WHERE NOT screen.id IN seen
  MATCH (node:frame {id: screen.frame})
  WHERE coalesce(node.ts >= $options.between.ts[0], true) AND coalesce(node.ts < $options.between.ts[1], true)
    AND ($options.equals.session IS NULL OR node.session = $options.equals.session)
    AND ($options.equals.kind IS NULL OR node.kind = $options.equals.kind)
  // A screen's text comes from several frames, so the query checks that this frame has the words.
  WITH node, text.matches(text.join([node.title, node.url, node.content], '\n'), $query) AS words
  WHERE CASE WHEN $options.partial THEN any(word IN words WHERE word.found IS NOT NULL)
    ELSE all(word IN words WHERE word.found IS NOT NULL) END
  RETURN [node] LIMIT $depth
} AS found
WITH [nodes IN found WHERE NOT coalesce(nodes[0].screen, nodes[0]) IN known] AS found, matches
WITH found[..500] AS found, matches = 1000 OR size(found) > 500 AS capped
UNWIND range(0, size(found[..$depth]) - 1) AS rank
WITH rank, capped, found[rank] AS nodes, size(found[$depth..]) AS unread
CALL search_line(nodes[0], $query) YIELD snippet, figures

// If the line has figures, the last frame of each of the screen's last 30 visits is read. A visit ends
// after five minutes away, so a counter that changes while the user watches it makes no extra hits.
WITH *, CASE figures WHEN [] THEN [0] ELSE [i IN range(0, size(nodes) - 1) WHERE i = 0
  OR nodes[i].ts + duration({seconds: coalesce(nodes[i].secs, 0) + 300}) <= nodes[i - 1].ts][..30]
END AS ends
UNWIND range(0, size(ends) - 1) AS visit
WITH rank, visit, unread, capped, nodes[ends[visit]..coalesce(ends[visit + 1], size(nodes))] AS nodes,
  {snippet: snippet, figures: figures} AS newest
WITH *, CASE visit WHEN 0 THEN newest ELSE head(COLLECT {
  CALL search_line(nodes[0], $query) YIELD snippet, figures RETURN {snippet: snippet, figures: figures}
}) END AS line
WITH rank, unread, capped, line.figures AS figures, min(visit) AS visit, head(collect(line.snippet)) AS snippet,
  reduce(joined = [], part IN collect(nodes) | joined + part) AS nodes
ORDER BY rank, visit

WITH unread, capped, figures, collect({rank: rank, visit: visit, nodes: nodes, snippet: snippet}) AS hits
CALL text.fold([hit IN hits |
  coalesce(hit.nodes[0].title, hit.nodes[0].meeting, hit.nodes[0].kind, '') + ' ' + hit.snippet
], 0.9) YIELD position, original
WITH unread, capped, hits[original].rank AS rank, hits[original].visit AS visit, hits[original].snippet AS snippet,
  collect(hits[position].nodes) AS parts
RETURN reduce(joined = [], part IN parts | joined + part) AS nodes, snippet, unread, capped
ORDER BY rank, visit
