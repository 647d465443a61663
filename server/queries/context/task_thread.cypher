// The task's words choose one thread, and all of it is returned, including documents that have none of the
// words. A similar thread may have most of the words too, so documents that are firmly part of other
// threads are returned with `chosen` false. `belongs` is the share of a document's links that lead into its
// thread.
CREATE QUERY task_thread($matches :: LIST<MAP>, $latest :: BOOLEAN = false, $now :: ZONED DATETIME = datetime())
DESCRIPTION 'The screens and meetings of the thread of work that some matches point to'
AS
CALL context_settings() YIELD k
CALL (k) {
  UNWIND $matches AS match UNWIND match.sources AS source UNWIND match.words AS word
  RETURN source, word.word AS word, word.share AS share, word IN match.titled AS titled, max(match.score) AS strength
  UNION ALL
  UNWIND $matches AS match UNWIND CASE WHEN match.meaning > 0 THEN match.sources END AS source
  RETURN source, '(meaning)' AS word, k.meaning AS share, false AS titled, max(match.score) AS strength
  UNION ALL
  MATCH (frame:frame) WHERE frame.ts <= $now
  WITH k, frame ORDER BY frame.ts DESC LIMIT 12
  WITH k, collect(frame) AS frames, max(frame.secs) + 1 AS longest
  UNWIND range(0, size(frames) - 1) AS age
  MATCH (source:screen {id: frames[age].screen})
  // Frames are weighted by their length, so that a glance at another window counts less than the work
  // before it.
  WITH *, (frames[age].secs + 1) / longest / (age + 1) AS recency
  RETURN source, '' AS word, CASE WHEN $latest THEN 1.0 ELSE k.recent END AS share, false AS titled,
    sum(recency) AS strength
}
WITH k, source, collect({word: word, share: share, titled: titled, strength: strength}) AS clues, sum(share * strength) AS weight
ORDER BY weight DESC LIMIT 30
WITH k, collect({node: source, weight: weight, clues: clues}) AS seeds
CALL threads(seeds) YIELD source, document, thread, share, core
WITH k, seeds, source, document, core, max(share) AS most, collect({thread: thread, share: share}) AS places
WITH *, [seed IN seeds WHERE seed.node = source][0].clues AS clues
UNWIND places AS place
WITH k, place.thread AS thread, collect({
  source: source, document: document, core: core, belongs: place.share, home: place.share = most, clues: clues
}) AS members

// Each word adds at most its share, so covering more words beats repeating one. An inbox mentions
// everything, so a word counts only to the degree that its document belongs to the thread, unless the word
// is in the title.
CALL (k, members) {
  UNWIND members AS member UNWIND member.clues AS clue
  WITH coalesce(member.document, member.source) AS document, clue.word AS word, clue.share AS share,
    max(clue.strength * CASE WHEN clue.titled AND member.home THEN 1 / k.title ELSE member.belongs ^ 2 END) AS amount
  WITH word, share, sum(amount) AS amount
  RETURN sum(share * amount / (amount + 1)) AS score
}
WITH k, members ORDER BY score DESC
WITH k, collect(members) AS threads
UNWIND range(0, size(threads) - 1) AS rank
UNWIND threads[rank] AS member
WITH member, rank = 0 AS chosen WHERE member.belongs >= k.member AND (chosen OR member.core)
RETURN member.source AS source, member.document AS document, member.belongs AS belongs, member.core AS core, chosen
ORDER BY chosen DESC, belongs DESC, source.secs DESC, source.id
