import { FileText, Pencil, Play, Plus, Trash2 } from "lucide-preact";
import { useState } from "preact/hooks";
import { get, post, remove } from "../../api/client";
import type { Pipe } from "../../api/schema";
import { when } from "../../lib/format";
import { changed, useAction, useLoad } from "../../lib/load";
import { Badge, Button, Card, joinDetails } from "../../ui/basics";
import { Dialog, FormDialog } from "../../ui/dialog";
import { Switch } from "../../ui/fields";
import { FileButtons } from "../../ui/file-buttons";
import { Markdown } from "../../ui/markdown";
import { Await, Message, Notice, Problem } from "../../ui/states";
import { toastFailure } from "../../ui/toast";
import { PipeForm } from "./pipe-form";

export function Pipes() {
  const loaded = useLoad((signal) => get("/pipes", {}, signal));
  const [making, setMaking] = useState(false);
  const add = (
    <Button icon={Plus} onClick={() => setMaking(true)}>
      New pipe
    </Button>
  );
  return (
    <Card
      title="Pipes"
      about="Each writes a file from your history, for as long as Chronicle is serving."
      actions={add}
    >
      <Await value={loaded}>
        {({ rows }) => (
          <ul class="ruled">
            {rows.map((pipe) => (
              <PipeRow key={pipe.name} pipe={pipe} />
            ))}
          </ul>
        )}
      </Await>
      {making && <PipeForm onClose={() => setMaking(false)} />}
    </Card>
  );
}

function PipeRow({ pipe }: { pipe: Pipe }) {
  const { name, last } = pipe;
  const [open, setOpen] = useState<"output" | "edit" | "delete">();
  const close = () => setOpen(undefined);
  const action = useAction();
  async function run(): Promise<void> {
    const ran = await post("/pipes/{name}/run", { name: pipe.name });
    changed();
    if (ran.last?.ok) setOpen("output");
  }
  const fault = pipe.problem ?? last?.error;
  return (
    <li class="stack snug" aria-label={name}>
      <div class="row">
        <Switch
          label={`Run ${name} on schedule`}
          on={!!pipe.enabled}
          onSwitch={(enabled) =>
            post("/pipes/{name}", { name: pipe.name, enabled }).catch(toastFailure).then(changed)
          }
        />
        <div class="grow pipe">
          <h3 class="row">
            {name}
            {pipe.prompt && <Badge tone="accent">Sends history to the model</Badge>}
          </h3>
          {pipe.description && <p class="muted">{pipe.description}</p>}
          <small>
            {joinDetails(
              pipe.when ?? pipe.schedule,
              pipe.enabled && pipe.next && `Next: ${when(pipe.next)}`,
              last && `Last: ${when(last.time)}`,
            )}
          </small>
        </div>
        <div class="row">
          <Button icon={Play} busy={action.busy} onClick={() => action.run(run)}>
            Run now
          </Button>
          <Button
            icon={FileText}
            label="Last output"
            disabled={!last?.path}
            onClick={() => setOpen("output")}
          />
          <Button icon={Pencil} label="Edit" onClick={() => setOpen("edit")} />
          <Button
            icon={Trash2}
            label="Delete"
            disabled={pipe.builtin}
            onClick={() => setOpen("delete")}
          />
        </div>
      </div>
      <Problem error={action.error} />
      {fault && (
        <Notice tone="warn">
          <Message text={fault} />
        </Notice>
      )}
      {open === "output" && <Output pipe={pipe} onClose={close} />}
      {open === "edit" && <PipeForm pipe={pipe} onClose={close} />}
      {open === "delete" && (
        <FormDialog
          title={`Delete ${name}`}
          verb="Delete"
          danger
          onClose={close}
          onSubmit={() => remove("/pipes/{name}", { name: pipe.name }).then(changed)}
        >
          <p>The files that it has written stay.</p>
        </FormDialog>
      )}
    </li>
  );
}

function Output({ pipe, onClose }: { pipe: Pipe; onClose(): void }) {
  const loaded = useLoad((signal) => get("/pipes/{name}", { name: pipe.name }, signal));
  return (
    <Dialog title={`Output of ${pipe.name}`} wide onClose={onClose}>
      <Await value={loaded} lines={8}>
        {({ text, last }) =>
          text === null || !last?.path ? (
            <p class="muted">The file is no longer there.</p>
          ) : (
            <div class="stack">
              {last.path.endsWith(".md") ? (
                <Markdown text={text} />
              ) : (
                <pre class="plan">{text}</pre>
              )}
              <footer>
                <small class="grow">{last.path}</small>
                <FileButtons name={last.path.split(/[\\/]/).at(-1) ?? pipe.name} text={text} />
              </footer>
            </div>
          )
        }
      </Await>
    </Dialog>
  );
}
