// A match is a passage, an action, or a document whose title matches. Its `words` are the words of the task
// that it or its title contains. Its `sources` are the screens or meetings that showed it. `$close` has rows
// of `close_passages`, which are matches too, and `meaning` is what that adds to the score of each.
CREATE QUERY task_matches(
  $words :: LIST<MAP>,
  $period :: MAP = null,
  $now :: ZONED DATETIME = datetime(),
  $close :: LIST<MAP> = []
)
DESCRIPTION 'The passages, documents and actions that match the words from text.weigh or are close in meaning, best first'
AS
CALL context_settings() YIELD k
CALL (k) {
  CALL (k) {
    UNWIND ['history_passages', 'history_documents'] AS index
    // The period also gets a search of its own, so that the rest of a long history cannot crowd it out.
    UNWIND [{}] + [p IN [$period] WHERE p IS NOT NULL | {first: [null, p.to], last: [p.from, null]}] AS between
    CALL text.rank(index, $words, {limit: CASE index WHEN 'history_passages' THEN 60 ELSE 12 END, between: between})
    YIELD node, score
    RETURN node, score AS fit, 0.0 AS meaning
    UNION ALL
    // Some passage is always the closest. The cube keeps a chance likeness from outweighing a word.
    UNWIND $close AS hit
    WITH k, hit WHERE hit.closeness >= k.faint
    RETURN hit.passage AS node, 0.0 AS fit, (hit.closeness / k.sure) ^ 3 AS meaning
  }
  WITH node, max(fit) AS fit, max(meaning) AS meaning
  MATCH (document:document {id: coalesce(node.document, node.id)})
  // The user may have put the `document` label on nodes of their own, which are skipped.
  WHERE document.id STARTS WITH 'document:' AND document.count > 0
  RETURN document, collect({node: node, fit: fit, meaning: meaning}) AS hits
}
// A terminal's title begins with the user's login, which says nothing about the work.
WITH *, CASE document.kind WHEN 'terminal' THEN last(split(document.name, '@')) ELSE document.name END AS title
WITH k, document, hits, text.cover(text.join([title, document.url], ' '), $words) AS titled
WITH k, collect({document: document, hits: hits, titled: titled}) AS found

CALL (k, found) {
  UNWIND found AS entry UNWIND entry.hits AS hit
  WITH entry, hit, hit.node AS node
  RETURN node, entry.document AS document, entry.titled AS titled, false AS earlier, hit.meaning AS meaning,
    CASE WHEN node:passage THEN hit.fit ELSE text.share(entry.titled) END AS fit,
    CASE WHEN node:passage THEN text.cover(text.join([node.speaker, node.text], ' '), $words) ELSE [] END AS own
  UNION ALL
  // An action also matches words that describe it. For example, a failed `make` matches "the build broke".
  CALL task_actions([entry IN found WHERE entry.titled <> [] | entry.document][..8], $now, 100) YIELD action, document, earlier
  WITH action, document, earlier, text.cover(text.join([action.text, action.output], ' '), $words) AS said,
    text.cover(text.join([last(split(action.subject, '@')), action.directory], ' '), $words) AS titled,
    [action.kind] + CASE action.outcome WHEN 'failed' THEN ['failure'] ELSE [] END + CASE
      WHEN action.job =~ '.*(test|check|spec|jest|tox)\\b.*' THEN ['test']
      WHEN action.job =~ '.*\\b(build|make|cmake|ninja|cc|gcc|g\\+\\+|clang|rustc|tsc|javac|mvn|gradlew?)\\b.*'
        OR action.output =~ '(?s).*:[0-9]+: error.*' THEN ['build']
      ELSE []
    END AS senses
  WITH *, [word IN $words WHERE word IN said + titled OR word.sense IN senses] AS own
  // Every message would match "promise" and every edit "change". Such a match counts only if the task asks
  // for little else.
  WHERE action.kind = 'command' OR said + titled <> [] OR text.share(own) >= k.answered
  RETURN action AS node, document, titled, earlier, 0.0 AS meaning, text.share(own) AS fit, own
}
WITH *, [word IN $words WHERE word IN own + titled] AS words
WITH node, document, titled, earlier, words, meaning,
  // Multiplying by the share of the words lets a text with two of them beat a text that repeats one.
  ((fit + k.title * text.share(titled)) * text.share(words) + meaning)
    * CASE WHEN coalesce(node.first, node.ts) < $period.to AND coalesce(node.last, node.ts) >= $period.from THEN k.period ELSE 1 END
    * CASE WHEN node.pinned OR node.replaced IS NOT NULL THEN k.background ELSE 1 END AS score
WHERE score > 0
WITH * ORDER BY score DESC, id(node) DESC LIMIT 80
WITH collect({node: node, document: document, titled: titled, earlier: earlier, words: words, meaning: meaning, score: score}) AS all,
  max(score) AS best
UNWIND all AS match
CALL (match) {
  WITH match.node AS node
  CALL (node) {
    MATCH (source:screen {id: node.screen}) RETURN source
    UNION
    MATCH (source:meeting)-[:seen_in]->(:utterance {id: node.utterance}) RETURN source
    UNION
    UNWIND CASE WHEN node:document THEN node.frames END AS id
    MATCH (frame:frame {id: id}) MATCH (source:screen {id: frame.screen}) RETURN source
    UNION
    WITH node WHERE node:document AND node.frames IS NULL
    MATCH (node)-[:shown_in]->(:utterance)<-[:seen_in]-(source:meeting) RETURN source LIMIT 1
  }
  RETURN collect(source) AS sources
}
RETURN match {.*, score: match.score / best, sources: sources} AS match
