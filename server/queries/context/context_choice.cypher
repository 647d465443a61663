// This query chooses and ranks what a pack is made of. `verdict` says how the choice was made. It is
// `answered`, `matched` or `weak` if the task's words and meaning decided, `period` for an overview of a
// time, and `latest` or `unmatched` if the query fell back on the latest work. `covered` is the largest share
// of the task's words that a single match contains. `$wording` is the text whose meaning is searched for, if
// that is not `$text`. `closest` has the passages that are quoted for their meaning alone. Each of
// the `passages` and `actions` has `signals`, the [name, amount] pairs that gave it its score.
CREATE QUERY context_choice(
  $text :: STRING,
  $period :: MAP = null,
  $latest :: BOOLEAN = false,
  $now :: ZONED DATETIME = datetime(),
  $wording :: STRING = null
)
DESCRIPTION 'The matches and the sources that a pack draws on'
AS
CALL context_settings() YIELD k
CALL text.weigh($text, ['history_passages', 'history_documents'], k.weak_word) YIELD words

// 1. Find the direct matches. A task such as "carry on" or "finish this" names no subject, so it has none.
WITH k, CASE WHEN all(word IN words WHERE word.weak) THEN [] ELSE words END AS words
WITH *, COLLECT {
  WITH words WHERE words <> []
  CALL close_passages(coalesce($wording, $text), $period) YIELD passage, closeness
  RETURN {passage: passage, closeness: closeness}
} AS close
WITH *, COLLECT {
  WITH words, close WHERE words <> [] CALL task_matches(words, $period, $now, close) YIELD match RETURN match
} AS matches
WITH *, coalesce(head(COLLECT {
  UNWIND matches[..10] AS match RETURN max(text.share(match.words))
}), 0.0) AS covered
WITH *, covered < k.weak_match AND coalesce(close[0].closeness, 0) < k.sure AS weak
WITH *, CASE
  WHEN weak AND $period IS NOT NULL THEN 'period'
  WHEN words = [] OR $latest AND weak THEN 'latest'
  WHEN weak AND all(match IN matches WHERE match.words = []) THEN 'unmatched'
  // Some of the words may occur by chance in a text about something else.
  WHEN weak OR covered < k.answered AND close[0].closeness < k.sure / 2 THEN 'weak'
  // A question of fact has its answer in one place. "Why …" and "where are we with …" are not such
  // questions. A match in speech does not count either, because a discussion runs over many passages.
  // Words and meaning must agree on the place.
  WHEN covered >= k.answered AND matches[0].node:passage AND matches[0].node.utterance IS NULL
    AND coalesce(close[0].passage = matches[0].node, true)
    AND $text =~ '(?si)\\s*(who|when|where|which|what|how|wer|wann|wo|welche\\w*|wie)\\b.*|.*([?？]\\s*|(多少|谁|哪).*)'
    AND NOT $text =~ '(?si).*(\\b(why|left|status|(did|was|were|am|are|have) (i|we)|warum|noch|ich|wir)\\b|为什么|我|还).*'
    THEN 'answered'
  ELSE 'matched'
END AS verdict
// In an overview or the latest work, a passage that has none of the words is no match.
WITH k, close, covered, verdict,
  [match IN matches WHERE match.words <> [] OR NOT verdict IN ['period', 'latest']] AS matches
// The closest passages are quoted by their rank, whichever work they belong to. The less the words have
// found, the fainter a likeness may be.
WITH *, COLLECT {
  UNWIND range(0, size(close[..k.closest_passages]) - 1) AS rank
  WITH *, close[rank].passage AS passage, close[rank].closeness AS closeness
  WHERE passage.pinned IS NULL AND passage.replaced IS NULL AND CASE
    WHEN verdict = 'period' THEN closeness >= k.faint AND passage.first < $period.to AND passage.last >= $period.from
    WHEN verdict = 'latest' OR covered >= k.weak_match THEN closeness >= k.likely
    ELSE close[0].closeness >= k.faint OR rank < 3
  END
  RETURN {passage: passage, score: k.closest / (1 + 2.0 * rank / k.closest_passages)}
} AS closest

// 2. Choose the sources, which add material that shares no word with the task. They are the screens and
// meetings of the task's thread or, for an overview, those that filled the period.
WITH *, COLLECT {
  WITH * WHERE NOT verdict IN ['answered', 'period']
  CALL task_thread(matches, $latest OR verdict IN ['latest', 'unmatched'], $now)
  YIELD source, document, belongs, core, chosen
  RETURN {source: source, document: document, chosen: chosen,
    weight: k.thread * belongs * CASE WHEN core THEN 1 ELSE k.diversion END}
} AS members
WITH *, [member IN members WHERE member.chosen][..40] AS thread,
  [member IN members WHERE NOT member.chosen | member.document] AS others
WITH *, thread + COLLECT {
  // A document that belongs to no thread is added if its title and the best match's title share a word of
  // the task.
  WITH *, others + [member IN thread | member.document] AS placed WHERE verdict IN ['matched', 'weak']
  UNWIND matches AS match
  WITH * WHERE NOT match.document IN placed AND any(word IN match.titled WHERE NOT word.weak AND word IN matches[0].titled)
  WITH k, match.document AS document, head(collect(match.sources[0])) AS source WHERE source:screen
  RETURN {source: source, document: document, weight: k.thread * k.diversion} LIMIT 2
} + COLLECT {
  WITH * WHERE verdict = 'period'
  MATCH (frame:frame) WHERE frame.ts >= $period.from AND frame.ts < $period.to
  WITH frame.screen AS id, sum(frame.secs) AS secs, max(frame.id) AS last ORDER BY secs DESC LIMIT 30
  MATCH (source:screen {id: id})
  OPTIONAL MATCH (frame:frame {id: last})<-[:shown_in]-(document:document)
  WITH collect({source: source, document: document, secs: secs, frame: frame}) AS all, max(secs) + 1 AS most
  UNWIND all AS entry
  RETURN entry {.source, .document, .frame, weight: sqrt((entry.secs + 1) / most)}
} + COLLECT {
  WITH * WHERE verdict = 'period'
  MATCH (source:meeting) WHERE source.last >= $period.from AND source.first < $period.to
  RETURN {source: source, weight: k.thread} ORDER BY source.secs DESC LIMIT 5
} AS sources

// 3. Keep a match from outside the sources only if it is strong. It must be stronger still if it belongs to
// other work.
WITH *, [entry IN sources | coalesce(entry.document, entry.source)] AS own
WITH k, verdict, covered, closest, sources, others, [match IN matches | match {.*, outside: NOT (
  match.document IN own OR match.sources[0] IN own OR match.document = matches[0].document AND verdict <> 'latest'
    OR match.node:action AND text.share(match.words) >= k.answered
)}] AS matches
WITH k, verdict, covered, closest, sources, [match IN matches WHERE NOT match.outside] + [
  match IN matches WHERE match.outside
    AND match.score >= CASE WHEN match.document IN others OR covered >= k.answered THEN k.other_thread_floor ELSE k.outside_floor END
][..k.outside_limit] AS matches

// 4. Collect the actions that match the task, and the latest actions in the sources.
WITH *, COLLECT {
  CALL task_actions(COLLECT {
    UNWIND sources + matches[..5] AS entry
    WITH DISTINCT entry.document AS document WHERE document IS NOT NULL RETURN document LIMIT 12
  }, CASE WHEN verdict = 'period' AND $period.to < $now THEN $period.to ELSE $now END)
  YIELD action, document, open, earlier
  WITH * WHERE verdict <> 'period' OR action.ts >= $period.from
  RETURN {action: action, document: document, open: open, earlier: earlier}
} AS done
WITH *, COLLECT {
  CALL (k, verdict, matches, sources, done) {
    UNWIND matches AS match
    WITH k, match WHERE match.node:action AND match.score >= k.outside_floor
    RETURN match.node AS action, match.earlier AS earlier, 1 + match.score AS score, 'match' AS signal LIMIT 8
    UNION ALL
    // If the task gives no subject, it may mean any command that failed in the last hour of work.
    WITH * WHERE verdict IN ['latest', 'unmatched']
    CALL () { MATCH (frame:frame) WHERE frame.ts <= $now RETURN frame ORDER BY frame.ts DESC LIMIT 1 }
    CALL latest_actions(null, $now, 40) YIELD action, open
    WITH action WHERE open AND action.ts > frame.ts - duration('PT1H')
    RETURN action, false AS earlier, 1.0 AS score, 'recent_failure' AS signal LIMIT 3
    UNION ALL
    CALL slight_commands() YIELD slight_job
    WITH *, [entry IN done WHERE coalesce(entry.action.output, '') <> '' OR NOT coalesce(entry.action.job =~ slight_job, false)] AS telling
    // A shell's history mixes all terminals and shows no output, so being near in time says little of it.
    WITH k, telling, [source IN sources | source.document] AS own, verdict IN ['latest', 'period', 'unmatched'] AS by_time,
      [match IN matches | match.document] AS matched
    WITH k, [entry IN telling WHERE entry.document IN own AND NOT entry.earlier
      AND (by_time OR entry.document IN matched OR coalesce(entry.action.source, '') <> 'shell_history')][..12] AS latest
    UNWIND range(0, size(latest) - 1) AS age
    WITH k, latest[age] AS entry, age
    RETURN entry.action AS action, false AS earlier,
      CASE WHEN entry.open THEN 2 WHEN entry.action.kind = 'command' THEN k.thread ELSE 1 END / sqrt(age + 1) AS score,
      'source' AS signal
  }
  WITH action, earlier, max(score) AS score, collect([signal, score]) AS signals
  RETURN {action: action, earlier: earlier, score: score, signals: signals}
} AS actions

// 5. Score the passages. A terminal still shows the errors of a run that a later run replaced, so those
// passages score less.
WITH *, COLLECT {
  UNWIND done AS entry UNWIND split(entry.action.output, '\n') AS line
  WITH line, entry.document.id AS document, min(entry.earlier) AS earlier WHERE line <> '' AND earlier
  WITH document, collect(line) AS lines
  RETURN {document: document, lines: lines}
} AS replaced, [entry IN done WHERE entry.earlier | {second: entry.action.ts.epochSeconds, text: entry.action.text}] AS runs,
  [match IN matches | match.node] AS matched,
  COLLECT { UNWIND done AS entry WITH entry WHERE entry.earlier RETURN DISTINCT entry.document.id } AS rerun
RETURN verdict, covered, matches, sources, actions, COLLECT {
  CALL context_passages(matches, sources, k.floor, closest) YIELD passage, score, signals
  WITH *, passage.document AS document, passage.text AS text, passage.first.epochSeconds AS second
  WITH *, document IN rerun AND (
    any(it IN replaced WHERE it.document = document AND any(line IN it.lines WHERE text CONTAINS line))
    OR any(run IN runs WHERE run.second = second AND text CONTAINS run.text)
  ) AS earlier
  WITH passage, earlier, signals,
    score * CASE WHEN earlier AND NOT passage IN matched THEN k.background ELSE 1 END AS score
  RETURN {passage: passage, earlier: earlier, score: score, signals: signals} ORDER BY score DESC
}[..CASE verdict WHEN 'answered' THEN k.answer_passages ELSE 400 END] AS passages, closest
