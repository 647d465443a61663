import { useState } from "preact/hooks";
import { get, post } from "../../api/client";
import { allContexts } from "../../api/contexts";
import { dayKey } from "../../lib/format";
import { useLoad } from "../../lib/load";
import { go, link } from "../../lib/router";
import { FormDialog } from "../../ui/dialog";
import { Choice, Field, Input, Segments } from "../../ui/fields";
import { Await, Notice } from "../../ui/states";
import { describe } from "./describe";

const SOURCES = [
  ["task", "A task"],
  ["range", "A time range"],
  ["recordings", "Recordings"],
] as const;

/**
 * Converts a `datetime-local` value to UTC. The value is in the browser's time zone, which may
 * differ from the server's.
 */
const instant = (local: string) => (local ? new Date(local).toISOString() : null);

export function NewContext({ onClose }: { onClose(): void }) {
  const [source, setSource] = useState("task");
  const [name, setName] = useState("");
  const [task, setTask] = useState("");
  const [since, setSince] = useState(`${dayKey(Date.now())}T00:00`);
  const [until, setUntil] = useState("");
  const [sessions, setSessions] = useState<number[]>([]);
  const recent = useLoad((signal) => get("/graph/tasks", { limit: 60 }, signal));
  const topics = [...new Set(recent.data?.rows.flatMap(({ topic }) => topic ?? []))].slice(0, 5);
  const recordings = useLoad(async (signal) =>
    (await allContexts(signal)).filter(({ kind }) => kind === "recording"),
  );
  const isBackwards = since !== "" && until !== "" && new Date(until) <= new Date(since);
  const ready = { task: task.trim() !== "", range: !isBackwards, recordings: sessions.length > 0 };
  async function make(): Promise<void> {
    const parts = {
      task: { task },
      range: { since: instant(since), until: instant(until) },
      recordings: { sessions },
    };
    const made = await post("/contexts", {
      name: name.trim(),
      ...parts[source as keyof typeof parts],
    });
    go(link(`/contexts/${made.id}`));
  }
  return (
    <FormDialog
      title="New context"
      verb="Create"
      ready={ready[source as keyof typeof ready]}
      onClose={onClose}
      onSubmit={make}
    >
      <Segments label="Made from" value={source} options={SOURCES} onChoose={setSource} />
      {source === "task" && (
        <>
          <Field label="Task" hint="Chronicle finds the work that belongs to it.">
            <Input
              required
              placeholder="Finish the quarterly report"
              value={task}
              onText={setTask}
            />
          </Field>
          <div class="row tight">
            {topics.map((topic) => (
              <button key={topic} type="button" class="chip" onClick={() => setTask(topic)}>
                <span class="clip">{topic}</span>
              </button>
            ))}
          </div>
        </>
      )}
      {source === "range" && (
        <div class="pair">
          <Field label="From">
            <Input type="datetime-local" required value={since} onText={setSince} />
          </Field>
          <Field label="To" hint="Empty for no end.">
            <Input type="datetime-local" min={since} value={until} onText={setUntil} />
          </Field>
        </div>
      )}
      {source === "range" && isBackwards && (
        <Notice tone="warn">The range must end later than it begins.</Notice>
      )}
      {source === "recordings" && (
        <Await value={recordings}>
          {(rows) => (
            <fieldset class="choices scroll" aria-label="Recordings to include">
              {rows.map((recording) => (
                <Choice
                  key={recording.id}
                  title={recording.name}
                  about={describe(recording)}
                  on={recording.sessions.every((id) => sessions.includes(id))}
                  onSwitch={(on) =>
                    setSessions(
                      on
                        ? [...sessions, ...recording.sessions]
                        : sessions.filter((id) => !recording.sessions.includes(id)),
                    )
                  }
                />
              ))}
              {rows.length === 0 && <p class="muted">There are no recordings yet.</p>}
            </fieldset>
          )}
        </Await>
      )}
      <Field label="Name">
        <Input placeholder="Optional" value={name} onText={setName} />
      </Field>
    </FormDialog>
  );
}
