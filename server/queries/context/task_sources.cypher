// Words choose a thread, not screens: the thread that covers the task's words best is taken whole,
// with the screens that hold none of them, and its twin is left out although it holds most.
CREATE QUERY task_sources($words :: STRING, $latest :: BOOLEAN = false)
DESCRIPTION 'The screens and meetings of the thread of work that a task is about'
AS
CALL () {
  CALL task_clues($words) YIELD source, word, worth, strength
  RETURN source, {word: word, worth: worth, strength: strength} AS clue
  UNION ALL
  // The latest work counts as one more word: enough to settle a tie or a task with no match, or
  // as much as a good match if the task says "where I left off".
  MATCH (frame:frame) WHERE frame.ts IS NOT NULL
  WITH frame ORDER BY frame.ts DESC LIMIT 12
  WITH collect(frame.screen) AS ids
  UNWIND range(0, size(ids) - 1) AS age
  MATCH (source:screen {id: ids[age]})
  RETURN source,
    {word: '', worth: CASE WHEN $latest THEN 0.7 ELSE 0.16 END, strength: 0.8 ^ age} AS clue
}
WITH source, collect(clue) AS clues,
  sum(CASE clue.word WHEN '' THEN 0 ELSE clue.worth * clue.strength END) AS hit,
  sum(clue.worth * clue.strength) AS pull
ORDER BY pull DESC LIMIT 60
WITH collect({node: source, weight: pull, clues: clues, hit: hit}) AS seeds
WITH *, [k IN text.keywords($words) WHERE size(k.stem) >= 8 AND NOT k.weak | k.stem] AS long

// One entry for each source in each thread that it is tied to.
CALL (seeds) {
  UNWIND seeds AS seed RETURN seed.node AS source, seed, null AS place
  UNION ALL
  CALL threads(seeds) YIELD source, thread, share
  RETURN source, null AS seed, {thread: thread, share: share} AS place
}
WITH source, long, head(collect(seed)) AS seed, collect(place) AS places,
  max(place.share) AS settled

// The index finds words by their start. Here the candidates are few enough to look inside their
// words too, for languages that write "Versammlung" into "Eigentümerversammlung".
WITH *, coalesce(seed.clues, []) + [stem IN long WHERE
  none(clue IN coalesce(seed.clues, []) WHERE clue.word = stem)
  AND text.mentions(source.name + ' ' + left(coalesce(source.text, ''), 2000), stem)
  | {word: stem, strength: 1.0}] AS clues
UNWIND places AS place
WITH collect({
  source: source, thread: place.thread, share: place.share, settled: settled,
  belongs: CASE WHEN place.share > 0.75 THEN 1.0 ELSE (place.share - 0.15) / 0.6 END,
  clues: clues, hit: coalesce(seed.hit, 0), pull: coalesce(seed.weight, 0)
}) AS members

// Each word adds at most its worth, so covering more words beats repeating one. Words that stand
// together on one screen count again: they are less likely to be there by chance.
WITH members, COLLECT {
  UNWIND members AS member UNWIND member.clues AS clue
  // An inbox mentions everything, so a word counts only as far as its screen belongs. But a screen
  // with the word in its title is no inbox, and counts fully where it belongs most.
  WITH *, CASE WHEN clue.strength > 1 AND member.share = member.settled THEN 1 ELSE member.belongs ^ 2 END AS trust
  WITH member.thread AS thread, clue.word AS word, coalesce(max(clue.worth), 0.8) AS worth,
    sum(clue.strength * trust) AS amount, max(member.hit * trust) AS peak
  WITH thread, word, peak, worth * amount / (amount + 1) AS score
  WITH thread, sum(score) + 0.15 * max(peak) AS score, collect({word: word, score: score}) AS words,
    sum(CASE word WHEN '' THEN 0 ELSE score END) AS fit
  RETURN {id: thread, fit: fit, words: words} ORDER BY score DESC LIMIT 4
} AS ranked
WITH members, ranked[0] AS best, ranked[1..] AS others

// A task may name two things. Another thread comes too if it matches well on words that the best
// one lacks altogether.
WITH members, best, [best.id] + [other IN others WHERE
  reduce(gain = 0, w IN other.words | gain + CASE
    WHEN w.word = '' OR any(b IN best.words WHERE b.word = w.word AND b.score > w.score / 4) THEN 0
    ELSE w.score END) >= CASE WHEN best.fit > 0.8 THEN 0.7 * best.fit ELSE 0.56 END
  | other.id] AS chosen
WITH members, best, chosen, reduce(top = 0.01, m IN members |
  CASE WHEN m.thread IN chosen AND m.share >= 0.4 AND m.pull > top THEN m.pull ELSE top END) AS top

UNWIND members AS member
WITH best, member, CASE
  // What is often visited has had every chance to show where it belongs.
  WHEN member.thread IN chosen
    AND member.share >= CASE WHEN member.source.count > 12 AND member.hit = 0 THEN 0.47 ELSE 0.35 END
    THEN 0.7 * member.belongs + 0.2 * member.pull / top
      + 0.1 * (1 - 1 / (1 + member.source.secs / 300))
  // An inbox or a board belongs to no thread, but may still be the best match there is.
  WHEN member.settled < 0.5 AND member.hit >= top THEN 0.6
END AS weight
WHERE weight IS NOT NULL
RETURN member.source AS source, max(weight) AS weight, best.fit AS fit
ORDER BY weight DESC LIMIT 60
