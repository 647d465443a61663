// Direct matches and the passages around them score highest. The sources add passages that share no word
// with the task. `$scored` adds passages whose scores are already known, as {passage, score}.
// `signals` says what the score is made of, as a list of [name, amount].
CREATE QUERY context_passages($matches :: LIST<MAP>, $sources :: LIST<MAP>, $floor :: FLOAT, $scored :: LIST<MAP> = [])
DESCRIPTION 'The passages that a pack offers, each with its score'
AS
CALL context_settings() YIELD k
CALL (k) {
  // 1. Score the matches and their neighbours. Where several matches are close together, their scores add
  // up.
  WITH k, [match IN $matches WHERE match.node:passage] AS matches
  CALL (k, matches) {
    UNWIND matches AS match RETURN match.node AS passage, match.score AS score, match.score AS own
    UNION ALL
    // Neighbours count because an answer often follows the line that has the words, and a discussion runs
    // over several passages.
    UNWIND [match IN matches WHERE NOT coalesce(match.outside, false)][..20] AS match
    WITH k, match.node AS hit, match.score AS score WHERE score >= $floor
    WITH hit, score, CASE WHEN hit.utterance IS NULL THEN k.written ELSE k.spoken END AS around
    CALL passage_neighbours(hit, around.reach) YIELD passage, step
    RETURN passage, score * around.neighbour * around.decay ^ step AS score, 0.0 AS own
  }
  WITH passage, sum(score) AS score, sum(own) AS own
  WITH collect({passage: passage, score: score, own: own}) AS all, max(score) AS best
  UNWIND all AS entry
  WITH entry.passage AS passage, entry.score / best AS score, entry.own / best AS own WHERE score > $floor
  RETURN passage, score, [['match', own], ['neighbour', score - own]] AS signals
  UNION ALL
  UNWIND $scored AS entry RETURN entry.passage AS passage, entry.score AS score, [['closest', entry.score]] AS signals
  UNION ALL
  // 2. Take up to 30 passages from each `place`, which is a source's document, or the source itself if it
  // has none.
  UNWIND $sources AS entry
  WITH coalesce(entry.document, entry.source) AS place, collect(entry) AS entries, max(entry.weight) AS weight
  WITH *, COLLECT {
    WITH * WHERE place:document AND entries[0].frame IS NULL
    MATCH (passage:passage) WHERE passage.document = place.id AND passage.position IS NOT NULL
    RETURN passage ORDER BY passage.position DESC LIMIT 31
  } AS last
  // A short document is offered whole. A long one is represented by its matches if it has any, and
  // otherwise by the passages that were in view.
  WITH *, 0 < size(last) <= 30 AS short
  WHERE short OR entries[0].frame IS NOT NULL
    OR none(match IN $matches WHERE match.node:passage AND (match.document = place OR match.sources[0] = place))
  WITH weight, COLLECT {
    UNWIND CASE WHEN short THEN last ELSE COLLECT {
      UNWIND entries[..3] AS entry
      WITH entry, entry.source AS source
      CALL (source, entry) {
        MATCH (evidence:frame {id: coalesce(entry.frame.id, source.frame)}) WHERE source:screen RETURN evidence
        UNION
        MATCH (source:meeting)-[:seen_in]->(evidence:utterance) RETURN evidence ORDER BY evidence.ts LIMIT 30
      }
      CALL history.passages(evidence) YIELD passage
      RETURN DISTINCT passage
    } END AS passage
    WITH place, passage WHERE passage.replaced IS NULL AND passage.pinned IS NULL
    // In a chat or a terminal, the last passage matters most. In an editor it is the one that came into
    // view last, and elsewhere it is the one that was in view longest.
    RETURN passage ORDER BY CASE
      WHEN place.kind IN ['chat', 'terminal'] THEN passage.position WHEN place.kind = 'coding' THEN passage.first ELSE passage.secs
    END DESC, passage.position
    LIMIT 30
  } AS passages
  // Each further passage is worth less, so that one long page cannot take all the room.
  UNWIND range(0, size(passages) - 1) AS rank
  WITH passages[rank] AS passage, max(weight / sqrt(rank + 1)) AS score
  RETURN passage, score, [['source', score]] AS signals
}
WITH passage, sum(score) AS score, collect(signals) AS signals ORDER BY score DESC, id(passage) DESC LIMIT 400
// Text that appears in two documents is quoted only once.
WITH passage.text AS text, passage.speaker AS speaker, head(collect(passage)) AS passage, max(score) AS score,
  head(collect(signals)) AS signals
RETURN passage, score, reduce(all = [], some IN signals | all + some) AS signals
