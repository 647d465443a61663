import { post } from "../api/client";
import type { ForgetResult } from "../api/schema";
import { refreshAll } from "../api/status";
import { count, dayName, exactClock } from "../lib/format";
import { useLoad } from "../lib/load";
import { FormDialog } from "./dialog";
import { Await, Notice } from "./states";
import { toast } from "./toast";

/** A selection holds the conditions that `POST /forget` takes. */
export interface Selection {
  session?: number;
  since?: string;
  until?: string;
  app?: string;
  matching?: string;
  /** This selects what mentions an entity, by any name that it has had. */
  entity?: string;
}

function parts(gone: ForgetResult): string[] {
  const counts = [
    count(gone.sessions.length, "whole recording"),
    count(gone.frames, "frame"),
    count(gone.screenshots, "screenshot"),
    count(gone.events, "event"),
    count(gone.utterances, "line of speech", "lines of speech"),
    count(gone.memories, "remembered note"),
    count(gone.annotations, "annotation"),
    count(gone.queries.length, "stored query", "stored queries"),
    count(gone.repl_lines, "REPL line"),
    count(gone.contexts, "saved context"),
    count(gone.pipes.length, "pipe"),
    count(gone.outputs, "pipe output"),
    count(gone.access_entries, "logged call"),
  ];
  return counts.filter((part) => !part.startsWith(`${count(0)} `));
}

const moment = (time: string): string => `${dayName(time)}, ${exactClock(time)}`;

/** Lists what the request was understood to mean, and the names of what goes. */
function Details({ gone }: { gone: ForgetResult }) {
  const apps = Object.entries(gone.apps).sort(([, a], [, b]) => b - a);
  const rows = [
    ["Since", gone.since && moment(gone.since)],
    ["Until", gone.until && moment(gone.until)],
    ["Names", gone.names.join(", ")],
    ["First match", gone.first && moment(gone.first)],
    ["Last match", gone.last && moment(gone.last)],
    ["Apps", apps.map(([app, frames]) => `${app} (${count(frames)})`).join(", ")],
    ["Stored queries", gone.queries.join(", ")],
    ["Saved contexts", gone.context_names.join(", ")],
    ["Pipes", gone.pipes.join(", ")],
  ];
  return (
    <dl class="properties">
      {rows
        .filter(([, text]) => text)
        .map(([name, text]) => (
          <div key={name}>
            <dt>{name}</dt>
            <dd>{text}</dd>
          </div>
        ))}
    </dl>
  );
}

interface ForgetProps {
  title: string;
  selection: Selection;
  onClose(): void;
  /** This callback runs before the page reads the history again. */
  onForgotten?(): void;
}

/** Shows what would be deleted, and deletes it only when the user confirms. */
export function ForgetDialog({ title, selection, onClose, onForgotten }: ForgetProps) {
  const preview = useLoad((signal) => post("/forget", selection, signal), selection);
  async function forget(): Promise<void> {
    const gone = await post("/forget", preview.data?.confirm ?? {});
    onClose();
    onForgotten?.();
    const kept = gone.newer
      ? ` Kept ${count(gone.newer, "record")} that came after the preview.`
      : "";
    const contexts = gone.context_names.map((name) => `“${name}”`).join(", ");
    const along =
      contexts &&
      ` ${gone.contexts === 1 ? "The saved context was" : "The saved contexts were"} ${contexts}.`;
    toast(`Deleted ${parts(gone).join(", ") || "nothing"}.${along}${kept}`);
    await refreshAll();
  }
  const ready = !preview.stale && !!preview.data && !preview.data.empty;
  return (
    <FormDialog
      title={title}
      verb="Delete for good"
      danger
      ready={ready}
      onClose={onClose}
      onSubmit={forget}
    >
      <Await value={preview}>
        {(gone) => (
          <>
            <p>
              {gone.empty
                ? "Nothing matches."
                : `This deletes ${parts(gone).join(", ")}, and all that was learned from them.`}
            </p>
            <Details gone={gone} />
            {gone.outputs_elsewhere.map((path) => (
              <Notice key={path}>
                A pipe wrote <code>{path}</code>, which may quote it and stays.
              </Notice>
            ))}
            {!gone.empty && <Notice tone="warn">It cannot be undone.</Notice>}
          </>
        )}
      </Await>
    </FormDialog>
  );
}
