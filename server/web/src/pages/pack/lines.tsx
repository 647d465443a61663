// A pack is shown line by line, and not as Markdown, so that each quote keeps its characters and
// has its reasons beside it.
import type { ComponentChildren } from "preact";
import type { PackLine } from "../../api/pack";
import { documentLink, entityLink, evidenceLink, frameLink } from "../../lib/links";
import { reasonText, SECTION_RULES } from "./reasons";

export function Lines({ lines }: { lines: PackLine[] }) {
  return (
    <ol class="pack-lines" aria-label="Lines of the pack">
      {lines.map((line, index) => (
        <Line key={index} line={line} />
      ))}
    </ol>
  );
}

function Line({ line }: { line: PackLine }) {
  const { evidence, reasons, section, subject } = line;
  const rows = line.text.replace(/^\n/, "").split("\n");
  const firstQuoted = rows.findIndex((row) => row.startsWith(">"));
  const own = firstQuoted < 0 ? rows : rows.slice(0, firstQuoted);
  const quote = rows.slice(own.length).map((row) => row.replace(/^> ?/, ""));
  const [, level = "", head = ""] = /^(#+ |- )?(.*)/s.exec(own.join("\n")) ?? [];
  const Head = level.startsWith("###") ? "h4" : level.startsWith("#") ? "h3" : "p";
  const rule = SECTION_RULES[section ?? ""];
  const words = (
    <>
      {head && <Head>{spans(head, evidence ? [] : line.frames, subject)}</Head>}
      {quote.length > 0 && <blockquote>{quote.join("\n")}</blockquote>}
    </>
  );
  return (
    <li class={section ? "section" : undefined}>
      {evidence ? (
        <a class="said" href={evidenceLink(evidence.type, evidence.id, evidence.quote)}>
          {words}
        </a>
      ) : (
        <div>{words}</div>
      )}
      {rule && <small class="why">{rule}</small>}
      {reasons.length > 0 && (
        <ul class="why" aria-label="Why it was chosen">
          {reasons.map((reason) => (
            <li key={reason.signal}>{reasonText(reason)}</li>
          ))}
        </ul>
      )}
    </li>
  );
}

/** Formats the code spans of a line. The first names its subject, and the text between cites frames. */
function spans(text: string, frames: number[], subject: string | null): ComponentChildren {
  const parts = text.split("`");
  return parts.map((part, index) => {
    if (index % 2 === 0) return frames.length > 0 ? citations(part, frames) : part;
    if (index > 1 || !subject) return <code key={index}>{part}</code>;
    const link = subject.startsWith("document:") ? documentLink : entityLink;
    return (
      <a key={index} href={link(subject)}>
        <code>{part}</code>
      </a>
    );
  });
}

function citations(text: string, frames: number[]): ComponentChildren {
  return text.split(/(?<=\bframes? (?:\d+ )*)(\d+)/).map((part, index) =>
    index % 2 && frames.includes(Number(part)) ? (
      <a key={index} href={frameLink(Number(part))} aria-label={`frame ${part}`}>
        {part}
      </a>
    ) : (
      part
    ),
  );
}
