// What the user did: edits as before and after, commands with their outcome, and sent messages.
import {
  type Action,
  type ActionKind,
  actions,
  type CitedLine,
  type Subject,
} from "../../api/documents";
import { when } from "../../lib/format";
import { Badge } from "../../ui/basics";
import { DocumentName, Lines } from "./lines";
import { Pages } from "./paging";

const OUTCOMES = new Map<string | null, [string, ("good" | "warn" | "bad")?]>([
  ["passed", ["Passed", "good"]],
  ["failed", ["Failed", "bad"]],
  ["interrupted", ["Interrupted", "warn"]],
  ["ended", ["Finished"]],
  ["unknown", ["Outcome not seen"]],
]);

const SOURCES = new Map<string | null, string>([
  ["ocr", "Read by OCR"],
  ["shell_history", "From shell history"],
]);

const NOTES = {
  edit: "Changes are inferred from the screen. Each keeps up to 40 lines of the old text and of the new.",
  command: "An outcome is judged by the words of the output, of which only an excerpt is shown.",
  message: "These are the messages that you were seen to send.",
};

export function Actions({ subject, kind }: { subject: Subject; kind: ActionKind }) {
  return (
    <Pages
      read={(offset, signal) => actions(subject.id, kind, offset, signal)}
      empty="None were seen."
    >
      {({ rows }) => (
        <>
          <ol class="sightings">
            {rows.map((action, at) => (
              <Entry key={at} action={action} placed={subject.label !== "document"} />
            ))}
          </ol>
          <small>{NOTES[kind]}</small>
        </>
      )}
    </Pages>
  );
}

function Cited({ lines, look }: { lines: CitedLine[]; look?: string }) {
  if (lines.length === 0) return null;
  return (
    <Lines
      look={look}
      lines={lines.map(({ text, frame }) => ({ text, type: "frame", id: frame }))}
    />
  );
}

function Entry({ action, placed }: { action: Action; placed: boolean }) {
  const { kind, ts, text, before, output, directory, document } = action;
  const [outcome, tone] = OUTCOMES.get(action.outcome) ?? [];
  const source = SOURCES.get(action.source);
  return (
    <li>
      <header>
        {outcome && <Badge tone={tone}>{outcome}</Badge>}
        <small>{when(ts)}</small>
        {placed ? <DocumentName document={document} /> : directory && <small>{directory}</small>}
        {source && <small>{source}</small>}
      </header>
      {kind === "edit" && (
        <div class="excerpt">
          {before.length > 0 && (
            <del>
              <small>Before</small>
              <Cited lines={before} look="mono" />
            </del>
          )}
          {text.length > 0 && (
            <ins>
              <small>{before.length > 0 ? "After" : "Added"}</small>
              <Cited lines={text} look="mono" />
            </ins>
          )}
        </div>
      )}
      {kind === "command" && (
        <div class="excerpt run">
          <Cited lines={text} look="mono typed" />
          <Cited lines={output} look="mono muted" />
        </div>
      )}
      {kind === "message" && <Cited lines={text} />}
    </li>
  );
}
