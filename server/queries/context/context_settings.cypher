// These are the weights and cut-offs of the pack. A `fit` says how well a text matches the task, and is 1
// if the text has all of the task's words. A `score` says how much a line deserves its room, and is 1 for
// the best match. Limits on how many rows a step may read are not here, but in that step's LIMIT.
CREATE QUERY context_settings()
DESCRIPTION 'The weights and cut-offs by which a context pack is chosen'
AS
RETURN {
  // The weight of a vague word such as "write" or "fix" is multiplied by this.
  weak_word: 0.2,
  // Words in a document's title add this fraction of their share to the fit of its passages.
  title: 0.5,
  // The score of a match is multiplied by this if it was seen in the period that the task names.
  period: 4,
  // The score of a sidebar, of replaced text or of an earlier run's errors is multiplied by this.
  background: 0.1,
  // A passage next to a match gets the fraction `neighbour` of the match's score. Each passage further away
  // gets the fraction `decay` of what the one before it got, up to `reach` passages.
  written: {neighbour: 0.35, decay: 0.7, reach: 6},
  // Speech has many short turns, and a discussion runs over more of them.
  spoken: {neighbour: 0.6, decay: 0.88, reach: 16},
  // A passage with this closeness in meaning scores like one that has all of the task's words, and its match
  // is never weak. A chance likeness seldom comes so close.
  sure: 0.35,
  // A passage with this closeness is likely to be on the subject.
  likely: 0.25,
  // A search lists a passage for its meaning if it has this `broad_closeness`.
  listed: 0.2,
  // A passage with less closeness than this is no match. If none has more, only the closest three are quoted.
  faint: 0.14,
  // By chance, the closeness of the 40th hit is about this times the logarithm of a 40th of all passages.
  chance: 0.035,
  // In the choice of a thread, the task's meaning counts like a word with this share.
  meaning: 0.3,
  // Up to this many of the closest passages are quoted for their meaning alone.
  closest_passages: 20,
  // The first of those gets this score, and the last about a third of it.
  closest: 0.6,
  // The closeness of a passage of a few words is multiplied by this. A bare name or "thanks" is a little
  // like every short task.
  scrap: 0.6,
  // This fraction of what a text has in common with the average passage is left out of its meaning.
  // Otherwise the commonest kind of text in a history would be close to every task.
  common_meaning: 0.7,
  // A match or its neighbour is not quoted if it scores less than this, however much room is left.
  floor: 0.1,
  // A match outside the task's thread needs at least this score to be quoted.
  outside_floor: 0.3,
  // A match needs this higher score if its document belongs to the core of another thread.
  other_thread_floor: 0.7,
  // At most this many matches from outside the thread are quoted.
  outside_limit: 8,
  // A passage in the task's thread gets this score if it has none of the task's words.
  thread: 0.3,
  // A screen belongs to a thread if at least this share of its links leads into that thread.
  member: 0.4,
  // A screen with less than this share is not listed with that thread at all.
  listed_share: 0.15,
  // In the choice of a thread, the latest work counts like a word with this share. It counts fully if the
  // task asks for the latest work.
  recent: 0.1,
  // A document belongs to the core of its thread once the user has switched to and from it this many times.
  core_switches: 8,
  // Any other document is linked to the core documents that were seen in the minutes around it. Each of
  // their frames counts as this fraction of a switch.
  nearby: 0.2,
  // A document outside the core may be a diversion, so the scores of its passages are multiplied by
  // this.
  diversion: 0.5,
  // If no match has this share of the task's words, and none is sure by its meaning, the pack says that the
  // match is weak.
  weak_match: 0.4,
  // A passage that has this share of a question's words answers the question, and the pack stays short.
  answered: 0.8,
  // The pack for an answered question has at most this many passages.
  answer_passages: 16
} AS k
