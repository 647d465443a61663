import { useState } from "preact/hooks";
import { get, post } from "../../api/client";
import { sessionName } from "../../api/status";
import { between, dayKey } from "../../lib/format";
import { useLoad } from "../../lib/load";
import { go, link } from "../../lib/router";
import { FormDialog } from "../../ui/dialog";
import { Choice, Field, Input, Segments } from "../../ui/fields";
import { Await } from "../../ui/states";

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
  const recordings = useLoad((signal) => get("/sessions", { limit: 100 }, signal));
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
      ready={source !== "recordings" || sessions.length > 0}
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
      {source === "recordings" && (
        <Await value={recordings}>
          {({ rows }) => (
            <fieldset class="choices scroll" aria-label="Recordings to include">
              {rows.map((session) => (
                <Choice
                  key={session.id}
                  title={sessionName(session)}
                  about={between(session.start, session.end)}
                  on={sessions.includes(session.id)}
                  onSwitch={(on) =>
                    setSessions(
                      on ? [...sessions, session.id] : sessions.filter((id) => id !== session.id),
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
