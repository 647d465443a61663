import { FileText, Pencil, Play, Plus, Trash2 } from "lucide-preact";
import { useState } from "preact/hooks";
import { get, post, remove } from "../../api/client";
import type { Pipe } from "../../api/schema";
import { otherClock, status } from "../../api/status";
import { when } from "../../lib/format";
import { useAction, useLoad, useNow } from "../../lib/load";
import { useStore } from "../../lib/store";
import { Badge, Button, Card, joinDetails } from "../../ui/basics";
import { FormDialog } from "../../ui/dialog";
import { Switch } from "../../ui/fields";
import { Await, Message, Notice, Problem } from "../../ui/states";
import { PipeForm, SourceForm } from "./pipe-form";
import { PipeOutput, RunNotice } from "./pipe-output";

/** The list is read again this often, so that scheduled runs appear. */
const POLL_MILLIS = 5000;

const WEEKDAYS = "Monday, Tuesday, Wednesday, Thursday, and Friday";

type Task = "output" | "edit" | "delete";

export function Pipes() {
  const tick = Math.floor(useNow() / POLL_MILLIS);
  const loaded = useLoad((signal) => get("/pipes", {}, signal), null, document.hidden || tick);
  const now = useStore(status);
  const zone = now && otherClock(now);
  // The dialogs are outside the list, so that a failed read of it loses nothing that was typed.
  const [open, setOpen] = useState<{ task: Task; pipe: Pipe } | "new">();
  const close = () => {
    setOpen(undefined);
    loaded.retry();
  };
  const add = (
    <Button icon={Plus} onClick={() => setOpen("new")}>
      New pipe
    </Button>
  );
  return (
    <Card
      title="Pipes"
      about="Each writes a file from your history, for as long as Chronicle is serving."
      actions={add}
    >
      {zone && (
        <Notice>
          Schedules, periods and the times in these files follow the clock of the computer that runs
          Chronicle ({zone}). The next and last runs are shown on your own clock.
        </Notice>
      )}
      <Await value={loaded}>
        {({ rows }) => (
          <ul class="ruled">
            {rows.map((pipe) => (
              <PipeRow
                key={pipe.name}
                pipe={pipe}
                zone={zone}
                onChange={loaded.retry}
                onOpen={(task) => setOpen((other) => other ?? { task, pipe })}
              />
            ))}
          </ul>
        )}
      </Await>
      {open === "new" ? (
        <PipeForm taken={loaded.data?.rows.map(({ name }) => name)} zone={zone} onClose={close} />
      ) : (
        open && <PipeDialog {...open} zone={zone} onClose={close} />
      )}
    </Card>
  );
}

interface PipeProps {
  pipe: Pipe;
  /** This names the server's time zone if its clock differs from the browser's. */
  zone?: string;
}

function PipeRow({
  pipe,
  zone,
  onChange,
  onOpen,
}: PipeProps & { onChange(): void; onOpen(task: Task): void }) {
  const { name, last, problem } = pipe;
  const [running, switching] = [useAction(), useAction()];
  async function run(): Promise<void> {
    const ran = await post("/pipes/{name}/run", { name }).finally(onChange);
    if (ran.last?.ok) onOpen("output");
  }
  const schedule = pipe.when?.replace(/\.$/, "").replace(WEEKDAYS, "weekdays") ?? pipe.schedule;
  return (
    <li class="stack snug" aria-label={name}>
      <div class="row">
        <Switch
          label={`Run ${name} on schedule`}
          on={!!pipe.enabled}
          onSwitch={(enabled) =>
            switching.run(() => post("/pipes/{name}", { name, enabled }).finally(onChange))
          }
        />
        <div class="grow pipe">
          <h3 class="row">
            {name}
            {pipe.prompt && <Badge tone="accent">Sends history to the model</Badge>}
          </h3>
          {pipe.description && <p class="muted">{pipe.description}</p>}
          <small>{schedule && zone ? `${schedule} (${zone} time)` : schedule}</small>
          <small>
            {joinDetails(
              pipe.next && `Next: ${when(pipe.next)}`,
              last && `Last: ${when(last.time)}${last.trigger === "catch-up" ? ", run late" : ""}`,
            )}
          </small>
        </div>
        <div class="row">
          <Button
            icon={Play}
            busy={running.busy}
            disabled={!!problem}
            onClick={() => running.run(run)}
          >
            Run now
          </Button>
          <Button
            icon={FileText}
            label="Last output"
            disabled={!last?.path}
            onClick={() => onOpen("output")}
          />
          <Button
            icon={Pencil}
            label="Edit"
            // A file that cannot be read at all has nothing to fill a form with.
            disabled={pipe.source === null && !pipe.schedule}
            onClick={() => onOpen("edit")}
          />
          <Button
            icon={Trash2}
            label="Delete"
            disabled={pipe.builtin}
            onClick={() => onOpen("delete")}
          />
        </div>
      </div>
      {problem ? (
        <Notice tone="warn">
          <Message text={`This pipe cannot run: ${problem}`} />
        </Notice>
      ) : (
        last && <RunNotice run={last} />
      )}
      <Problem error={running.error ?? switching.error} />
    </li>
  );
}

function PipeDialog({ task, pipe, zone, onClose }: PipeProps & { task: Task; onClose(): void }) {
  const { name, source } = pipe;
  if (task === "output") return <PipeOutput name={name} onClose={onClose} />;
  if (task === "edit")
    return source === null ? (
      <PipeForm pipe={pipe} zone={zone} onClose={onClose} />
    ) : (
      <SourceForm name={name} source={source} problem={pipe.problem} onClose={onClose} />
    );
  return (
    <FormDialog
      title={`Delete ${name}`}
      verb="Delete"
      danger
      onClose={onClose}
      onSubmit={() => remove("/pipes/{name}", { name })}
    >
      <p>
        The files that it has written stay.
        {pipe.shipped && " The built-in pipe of this name comes back, switched off."}
      </p>
    </FormDialog>
  );
}
