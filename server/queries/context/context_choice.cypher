// What a pack is made of. `verdict` says how it was chosen: `answered`, `matched` or `weak` by the
// task's words, `period` as an overview of a time, and `latest` or `unmatched` as the latest work.
CREATE QUERY context_choice(
  $text :: STRING,
  $period :: MAP = null,
  $latest :: BOOLEAN = false,
  $now :: ZONED DATETIME = datetime()
)
DESCRIPTION 'The matches and the sources that a pack draws on'
AS
CALL context_settings() YIELD k
CALL text.weigh($text, ['history_passages', 'history_documents'], k.weak_word) YIELD words
// "Carry on" and "finish this" name no subject.
WITH k, CASE WHEN all(word IN words WHERE word.weak) THEN [] ELSE words END AS words
WITH *, COLLECT { WITH words WHERE words <> [] CALL task_matches(words, $period, $now) YIELD match RETURN match } AS matches
WITH *, reduce(most = 0.0, share IN [match IN matches[..10] | text.share(match.words)] |
  CASE WHEN share > most THEN share ELSE most END) AS covered
WITH *, CASE
  WHEN covered < k.weak_match AND $period IS NOT NULL THEN 'period'
  WHEN words = [] OR $latest AND covered < k.weak_match THEN 'latest'
  WHEN matches = [] THEN 'unmatched'
  WHEN covered < k.weak_match THEN 'weak'
  WHEN covered >= k.answered AND size([word IN words WHERE NOT word.weak]) > 1 AND matches[0].node:passage
    AND $text =~ '(?s)\\s*(who|when|where|which|what|how (many|much|long)|wer|wann|wo|welche\\w*|wie viele?)\\b.*|.*(多少|谁|哪).*'
    THEN 'answered'
  ELSE 'matched'
END AS verdict

CALL (k, matches, verdict) {
  WITH * WHERE NOT verdict IN ['answered', 'period']
  CALL task_thread(matches, $latest OR verdict IN ['latest', 'unmatched'], $now) YIELD source, belongs
  RETURN source, k.thread * belongs AS weight, null AS frames
  UNION ALL
  WITH * WHERE verdict = 'period'
  MATCH (frame:frame) WHERE frame.ts >= $period.from AND frame.ts < $period.to
  WITH frame.screen AS id, sum(frame.secs) AS secs, max(frame.id) AS last ORDER BY secs DESC LIMIT 30
  MATCH (source:screen {id: id})
  WITH collect({source: source, secs: secs, last: last}) AS all, max(secs) + 1 AS most
  UNWIND all AS entry
  RETURN entry.source AS source, sqrt((entry.secs + 1) / most) AS weight, [entry.last] AS frames
  UNION ALL
  WITH * WHERE verdict = 'period'
  MATCH (source:meeting) WHERE source.last >= $period.from AND source.first < $period.to
  RETURN source, k.stray AS weight, null AS frames ORDER BY source.secs DESC LIMIT 5
  UNION ALL
  RETURN null AS source, null AS weight, null AS frames
}
WITH k, matches, verdict, covered, [entry IN collect({source: source, weight: weight, frames: frames}) WHERE entry.source IS NOT NULL] AS sources
WITH *, [entry IN sources | entry.source] AS thread, [match IN matches WHERE match.score >= k.stray | match.document] AS strong
WITH *, [match IN matches WHERE match.document IN strong OR any(source IN match.sources WHERE source IN thread)] AS matches
RETURN verdict, covered, matches, sources, COLLECT {
  // The actions that match, and the latest in the thread or the period.
  CALL (k, matches, thread, verdict) {
    UNWIND matches AS match
    WITH match WHERE match.node:action AND match.score >= k.stray
    RETURN match.node AS action, 1 + match.score AS score LIMIT 8
    UNION ALL
    WITH * WHERE thread <> []
    CALL task_actions(COLLECT {
      UNWIND thread AS source MATCH (document:document)-[:shown_in]->(:frame {id: source.frames[0]})
      WHERE document.kind IN ['coding', 'terminal', 'writing', 'spreadsheet', 'slides', 'chat'] RETURN DISTINCT document
    }, CASE WHEN $period.to < $now THEN $period.to ELSE $now END) YIELD action, open
    WITH * WHERE action.screen IN [source IN thread | source.id] AND (verdict <> 'period' OR action.ts >= $period.from)
    WITH collect({action: action, open: open})[..12] AS latest
    UNWIND range(0, size(latest) - 1) AS age
    RETURN latest[age].action AS action, CASE WHEN latest[age].open THEN 2 ELSE 1 / sqrt(age + 1) END AS score
  }
  WITH action, max(score) AS score
  RETURN {action: action, score: score}
} AS actions, COLLECT {
  CALL context_passages(matches, sources, CASE verdict WHEN 'answered' THEN 2 * k.floor ELSE k.floor END) YIELD passage, score
  RETURN {passage: passage, score: score}
} AS passages
