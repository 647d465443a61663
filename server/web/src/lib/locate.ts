// A quote seldom equals the text that it came from. Its lines may be joined or wrapped anew, its
// ends or its middle cut, and a speaker's name put in front. So only letters and digits are compared.

export type Range = [start: number, end: number];

/** Runs of this many letters are looked up, when the quote as a whole is not there. */
const RUN = 10;
/** At least this share of the quote's runs must lie close together. */
const SHARE = 0.35;
/** A run that occurs more often than this says little about the place. */
const MAX_PLACES = 20;
/** This many letters may have been cut from the middle of a quote. */
const MAX_CUT = 400;

/** Returns the letters and digits without case and accents, and the offset that each came from. */
function letters(text: string): { plain: string; offsets: number[] } {
  let plain = "";
  const offsets: number[] = [];
  for (const { 0: letter, index } of text.matchAll(/[\p{L}\p{N}]/gu)) {
    const bare = letter.normalize("NFKD").toLowerCase().replace(/\p{M}/gu, "");
    plain += bare;
    while (offsets.length < plain.length) offsets.push(index);
  }
  return { plain, offsets };
}

/** Finds the stretch of `text` in which most runs of `quote` follow each other. */
function closest(text: string, quote: string): Range | undefined {
  const runs: { from: number; at: number; start: number; chained: number }[] = [];
  for (let from = 0; from + RUN <= quote.length; from++) {
    const run = quote.slice(from, from + RUN);
    let at = text.indexOf(run);
    for (let places = 0; at >= 0 && places < MAX_PLACES; places++) {
      // A gap costs a little, so that a chain does not reach out for a chance repeat of one word.
      let best = { start: at, chained: 1 };
      for (const before of runs) {
        const cut = Math.abs(at - before.at - (from - before.from));
        if (before.from === from || before.at >= at || cut > MAX_CUT) continue;
        const chained = before.chained + 1 - cut / 50;
        if (chained > best.chained) best = { start: before.start, chained };
      }
      runs.push({ from, at, ...best });
      at = text.indexOf(run, at + 1);
    }
  }
  const [best] = runs.sort((a, b) => b.chained - a.chained);
  return best && best.chained >= SHARE * (quote.length - RUN + 1)
    ? [best.start, best.at + RUN]
    : undefined;
}

/** Returns the part of `text` that `quote` was taken from, if it is there. */
export function locate(text: string, quote: string): Range | undefined {
  const typed = quote.trim().slice(0, 200);
  if (!typed) return undefined;
  // A command's frame may still show its earlier runs, and its name in their output.
  const prompts = [...text.matchAll(/[$#%❯] (.+)/g)];
  const run = prompts.findLast((found) => found[1]?.trimEnd() === typed);
  const exact = run ? run.index + 2 : text.indexOf(typed);
  if (exact >= 0) return toWordEnds(text, exact, exact + typed.length);
  const [{ plain, offsets }, wanted] = [letters(text), letters(typed).plain];
  const whole = wanted ? plain.indexOf(wanted) : -1;
  const found = whole >= 0 ? ([whole, whole + wanted.length] as const) : closest(plain, wanted);
  if (!found) return undefined;
  const last = offsets[found[1] - 1] ?? 0;
  const width = String.fromCodePoint(text.codePointAt(last) ?? 0).length;
  return toWordEnds(text, offsets[found[0]] ?? 0, last + width);
}

/** Widens a range to take in the rest of a word that was cut, and the punctuation that touches it. */
function toWordEnds(text: string, start: number, end: number): Range {
  const before = /[!-~]{0,30}$/.exec(text.slice(Math.max(0, start - 30), start))?.[0] ?? "";
  const after = /^[!-~\p{M}]{0,30}/u.exec(text.slice(end, end + 30))?.[0] ?? "";
  return [start - before.length, end + after.length];
}
