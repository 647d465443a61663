import type { Named } from "../../api/documents";
import { documentLink, type EvidenceKind, entityLink, evidenceLink } from "../../lib/links";
import { Highlighted } from "../../ui/highlight";
import { nameOf } from "./rows";

export interface Line {
  text: string;
  type: EvidenceKind;
  /** This is null if the evidence has expired. */
  id?: number | null;
}

export function linesOf(text: string, type: EvidenceKind, id: Line["id"]): Line[] {
  return text.split("\n").map((line) => ({ text: line, type, id }));
}

interface LinesProps {
  lines: Line[];
  look?: string;
  /** These words are marked. */
  words?: string;
}

/**
 * Shows recorded text, in which each line opens its evidence at that line. The Tab key stops only
 * at the first, so that a long text can be passed.
 */
export function Lines({ lines, look = "", words = "" }: LinesProps) {
  const first = lines.findIndex(({ text }) => text.trim());
  return (
    <div class={`lines ${look}`}>
      {lines.map(({ text, type, id }, at) =>
        id == null || !text.trim() ? (
          <span key={at}>{text || " "}</span>
        ) : (
          <a
            key={at}
            href={evidenceLink(type, id, text.trim())}
            tabIndex={at === first ? 0 : -1}
            draggable={false}
          >
            <Highlighted text={text} words={words} />
          </a>
        ),
      )}
    </div>
  );
}

/** Shows a speaker as the screen or the transcript named them, and leads to the person's page. */
export function Speaker({ label, person }: { label: string; person?: Named }) {
  return (
    <strong>
      {person ? (
        <a href={entityLink(person.id)} title={person.name}>
          {label}
        </a>
      ) : (
        label
      )}
    </strong>
  );
}

export function DocumentName({ document }: { document: Named }) {
  return (
    <a class="clip" href={documentLink(document.id)}>
      {nameOf(document)}
    </a>
  );
}
