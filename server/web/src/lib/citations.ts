// This file finds the citations in a text. `server/src/app/citations.rs` reads the same spellings,
// and both are tested with `tests/citations.json`.
import type { EvidenceKind } from "./links";

export interface Citation {
  kind: EvidenceKind;
  id: number;
  /** This is the id as it was written. */
  digits: string;
}

/** This matches a number with all that sticks to it, so that a time is not taken for an id. */
const NUMBER = "\\d+(?:[-–:./]\\d+)*[a-z%]*";
const KIND = "\\b(frame|utterance|(?<=\\[)event|(?<=\\[)memory)(s?)[\\p{Zs}:：#]+";
const LIST = `${NUMBER}(?:(?:[\\p{Zs},;&#，、]|and)+${NUMBER})*`;
const CITATION = new RegExp(`${KIND}(${LIST})([\\])】）]?)`, "giu");

/** Cuts a text into plain pieces and the ids that it cites. */
export function citations(text: string): (string | Citation)[] {
  const parts: (string | Citation)[] = [];
  let done = 0;
  for (const found of text.matchAll(CITATION)) {
    const [whole, word = "", plural, list = "", bracket = ""] = found;
    const start = found.index + whole.length - bracket.length - list.length;
    const kind = word.toLowerCase() as EvidenceKind;
    for (const number of list.matchAll(new RegExp(NUMBER, "gi"))) {
      if (!/^\d+([-–]\d+)?$/.test(number[0])) break;
      for (const { 0: digits, index } of number[0].matchAll(/\d+/g)) {
        const at = start + number.index + index;
        parts.push(text.slice(done, at), { kind, id: Number(digits), digits });
        done = at + digits.length;
      }
      // In "frame 12, 3 tests failed", only the first number is an id.
      if (!plural && !bracket) break;
    }
  }
  return [...parts, text.slice(done)];
}
