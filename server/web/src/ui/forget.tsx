import { post } from "../api/client";
import { forgottenAt, refreshAll } from "../api/status";
import { between, count } from "../lib/format";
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
}

interface Forgotten {
  sessions: number[];
  frames: number;
  screenshots: number;
  events: number;
  utterances: number;
  memories: number;
  annotations: number;
  repl_lines: number;
  queries: string[];
  first: string | null;
  last: string | null;
}

function parts(gone: Forgotten): string[] {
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
  ];
  return counts.filter((part) => !part.startsWith(`${count(0)} `));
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
  const preview = useLoad((signal) => post<Forgotten>("/forget", selection, signal), selection);
  async function forget(): Promise<void> {
    const gone = await post<Forgotten>("/forget", { ...selection, yes: true });
    forgottenAt.set(Date.now());
    onClose();
    onForgotten?.();
    toast(`Deleted ${parts(gone).join(", ") || "nothing"}.`);
    await refreshAll();
  }
  const ready = !preview.stale && !!preview.data && parts(preview.data).length > 0;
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
        {(gone) =>
          ready ? (
            <>
              <p>This deletes {parts(gone).join(", ")}, and all that was learned from them.</p>
              {gone.first && <p class="muted">{between(gone.first, gone.last)}</p>}
              <Notice tone="warn">It cannot be undone.</Notice>
            </>
          ) : (
            <p>Nothing matches.</p>
          )
        }
      </Await>
    </FormDialog>
  );
}
