// The weights and cut-offs of the pack. `fit` is how well a text matches the task, where 1 is all
// of its words. `score` is how much a line deserves its room, where 1 is the best match. How many
// rows a step may read is no weight, and stands in that step's LIMIT.
CREATE QUERY context_settings()
DESCRIPTION 'The weights and cut-offs by which a context pack is chosen'
AS
RETURN {
  // A word such as "write" or "fix" counts this much of what its rarity would give it.
  weak_word: 0.2,
  // Words in a document's title add this much of their share to the fit of its passages.
  title: 0.5,
  // What was seen in the period that the task names scores this many times as much.
  period: 4,
  // A sidebar, replaced text or the errors of an earlier run score this much of what they would.
  aside: 0.1,
  // A match gives this much of its score to the passage next to it.
  neighbour: 0.35,
  // Each passage further on gets this much of what the one before it got.
  further: 0.7,
  // No passage under this score is quoted for its words, however much room is left.
  floor: 0.1,
  // A match outside the task's thread is quoted from this score.
  stray: 0.3,
  // The same for a match in a document that is settled in another thread.
  twin: 0.7,
  // At most this many such matches are quoted.
  strays: 8,
  // The score of a passage in the task's thread that has none of the task's words.
  thread: 0.3,
  // A screen is in a thread if this share of its ties leads there.
  member: 0.4,
  // Under this share it is not listed with that thread at all.
  trace: 0.15,
  // The latest work counts like a word with this share, unless the task asks for it.
  recent: 0.1,
  // A document is settled in its thread once the user has gone back and forth this many times.
  settled: 8,
  // Each frame from the minutes around any other document ties to it by this much of a switch.
  nearby: 0.2,
  // Such a document may be a diversion, so its passages score this much of what they would.
  glance: 0.5,
  // If no passage has this share of the words, the pack says that the match is weak.
  weak_match: 0.4,
  // A passage with this share of a question's words answers it, and the pack stops there.
  answered: 0.8,
  // Then it has at most this many passages.
  enough: 16
} AS k
