import type { EntityQuote } from "../api/schema";
import { when } from "../lib/format";
import { evidenceLink } from "../lib/links";
import { joinDetails } from "../ui/basics";
import { Highlighted } from "../ui/highlight";
import { phrases } from "./labels";

export const EVIDENCE_NAMES = {
  frame: "Screen",
  utterance: "Speech",
  event: "Event",
  memory: "Note",
};

/** Lists an entity's evidence, and marks every name that the entity has had. */
export function Quotes({ quotes, names }: { quotes: EntityQuote[]; names: string[] }) {
  return (
    <ul class="list" aria-label="Evidence">
      {quotes.map(({ type, id, time, app, title, speaker, quote }) => (
        <li key={`${type} ${id}`}>
          <a class="item tall" href={evidenceLink(type, id, quote)}>
            <span class="clip">{title || app || EVIDENCE_NAMES[type]}</span>
            {quote && (
              <small class="quote">
                <Highlighted
                  text={speaker ? `${speaker}: ${quote}` : quote}
                  words={phrases(names)}
                />
              </small>
            )}
            <small class="clip">
              {joinDetails(title && (type === "frame" ? app : EVIDENCE_NAMES[type]), when(time))}
            </small>
          </a>
        </li>
      ))}
    </ul>
  );
}
