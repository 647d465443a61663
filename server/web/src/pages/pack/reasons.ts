// This file puts the server's account of a pack into the user's words.
import type { ExplainedPack, Reason } from "../../api/pack";

export const VERDICTS: Record<ExplainedPack["verdict"], string> = {
  answered: "One passage answers the question, so the pack is kept short.",
  matched: "The task matches your history. The pack has the matches and the work around them.",
  weak: "Little matches the task, so the pack may be about something else. It warns the agent of that.",
  period:
    "The task names a time, but no subject that matches. The pack is an overview of that time.",
  latest: "The task names no subject that matches, so the pack has your latest work.",
  unmatched: "Nothing has the task’s words, so the pack has your latest work, and says so.",
};

/** The lines of these sections are chosen by one rule, and have no reasons of their own. */
export const SECTION_RULES: Record<string, string> = {
  doing:
    "Stretches of time spent on the windows that the pack draws on, and what you copied in them. Recent breaks and usual switches fill spare room.",
  now: "The latest frame is always named. Its text is quoted if it is recent and part of the task.",
  graph:
    "The things named in the windows that the pack draws on. Tickets and pull requests weigh most.",
};

export function reasonText({ signal, words }: Reason): string {
  const list = new Intl.ListFormat("en").format(words.map((word) => `“${word}”`));
  return {
    words: `Matches ${list} in the task`,
    title: `Its title or location matches ${list}`,
    sense: `Is the kind of action that ${list} asks about`,
    meaning: "Close to the task in meaning",
    in_period: "From the time that the task names",
    neighbour: "Near a match in the same document",
    thread: "Part of the work that best fits the task",
    similar_title: "Its title shares a word with the best match’s",
    latest: "Part of your latest work",
    overview: "Part of what filled that time",
    on_screen: "On screen now",
    still_open: "Its latest run failed",
    recent_failure: "Failed in your last hour of work",
    note: `Mentions ${list}, as the task or its work does`,
  }[signal];
}
