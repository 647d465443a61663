// `$options` has the filters of `search_history`. All but the time are looked for only among the 600
// closest passages. A search that has a quoted phrase, or is one word with digits or punctuation such as
// `export.ts`, asks for exactly that text and finds nothing here.
CREATE QUERY search_by_meaning($query :: STRING, $options :: MAP, $known :: LIST<ANY> = [])
DESCRIPTION 'The frames and utterances that are close in meaning to a search, one for each screen, without the evidence in $known'
AS
CALL context_settings() YIELD k
WITH k, $options.between.ts[0] AS since, $options.between.ts[1] AS until, [node IN $known | coalesce(node.screen, node)] AS known
WHERE NOT $query CONTAINS '"' AND ($query =~ '\\s*[A-Za-z]+\\s*' OR NOT $query =~ '\\s*[!-~]*\\s*')
CALL close_passages($query, CASE WHEN coalesce(since, until) IS NOT NULL
  THEN {from: coalesce(since, datetime({epochSeconds: 0})), to: coalesce(until, datetime())} END,
  CASE WHEN coalesce($options.contains.app, $options.equals.session, $options.equals.kind, $options.label) IS NULL
    THEN 40 ELSE 600 END)
YIELD passage, broad_closeness AS closeness
WITH * WHERE closeness >= k.listed AND passage.pinned IS NULL
CALL (passage, since, until) {
  CALL (passage) {
    UNWIND [passage.frame] + coalesce(passage.frames, []) AS id MATCH (node:frame {id: id}) RETURN node
    UNION ALL
    MATCH (node:utterance {id: passage.utterance}) RETURN node
  }
  WITH node WHERE coalesce(node.ts >= since, true) AND coalesce(node.ts < until, true)
    AND ($options.equals.session IS NULL OR node.session = $options.equals.session)
    AND ($options.equals.kind IS NULL OR node.kind = $options.equals.kind)
    AND ($options.label IS NULL OR $options.label IN labels(node))
    AND ($options.contains.app IS NULL OR toLower(node.app) CONTAINS toLower($options.contains.app))
  RETURN node LIMIT 1
}
WITH known, coalesce(node.screen, node) AS same, max(closeness) AS closeness, head(collect([node, passage])) AS hit
WHERE NOT same IN known
RETURN hit[0] AS node, text.plain(hit[1].text, 200) AS snippet ORDER BY closeness DESC, id(node) DESC LIMIT 10
