// The words choose a thread, which is taken whole, with the screens that have none of them. Its twin
// is left out although it has most. `belongs` is the share of a source's ties that lead into it.
CREATE QUERY task_thread($matches :: LIST<MAP>, $latest :: BOOLEAN = false, $now :: ZONED DATETIME = datetime())
DESCRIPTION 'The screens and meetings of the thread of work that some matches point to'
AS
CALL context_settings() YIELD k
CALL (k) {
  UNWIND $matches AS match UNWIND match.sources AS source UNWIND match.words AS word
  RETURN source, word.word AS word, word.share AS share,
    max(CASE WHEN word IN match.titled THEN 1 + 2 * k.title ELSE 1 END * sqrt(match.score)) AS strength
  UNION ALL
  MATCH (frame:frame) WHERE frame.ts <= $now
  WITH k, frame ORDER BY frame.ts DESC LIMIT 12
  WITH k, collect(frame.screen) AS ids
  UNWIND range(0, size(ids) - 1) AS age
  MATCH (source:screen {id: ids[age]})
  RETURN source, '' AS word, CASE WHEN $latest THEN 1.0 ELSE k.recent END AS share, sum(1.0 / (age + 1)) AS strength
}
WITH k, source, collect({word: word, share: share, strength: strength}) AS clues, sum(share * strength) AS weight
ORDER BY weight DESC LIMIT 40
WITH k, collect({node: source, weight: weight, clues: clues}) AS seeds
CALL threads(seeds) YIELD source, thread, share
WITH k, thread, collect({source: source, belongs: share, clues: [seed IN seeds WHERE seed.node = source][0].clues}) AS members

// Each word adds at most its share, so covering more words beats repeating one. An inbox mentions
// everything, so a word counts only as far as its screen belongs.
CALL (members) {
  UNWIND members AS member UNWIND member.clues AS clue
  WITH clue.word AS word, clue.share AS share, sum(clue.strength * member.belongs ^ 2) AS amount
  RETURN sum(share * amount / (amount + 1)) AS score
}
WITH k, members ORDER BY score DESC LIMIT 1
UNWIND members AS member
WITH member WHERE member.belongs >= k.member
RETURN member.source AS source, member.belongs AS belongs ORDER BY belongs DESC, source.id LIMIT 60
