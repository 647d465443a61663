import { CircleCheck, CircleDot, CircleX, RefreshCw, Square, TriangleAlert } from "lucide-preact";
import { useState } from "preact/hooks";
import { get, post } from "../api/client";
import { sessionProgress } from "../api/history";
import { refreshAll, type Session, type Status, sessionName, statusError } from "../api/status";
import { clock, count, length, sentence, stopwatch, typedNumber, when } from "../lib/format";
import { useAction, useLoad, useNow } from "../lib/load";
import { go, link } from "../lib/router";
import { useStore } from "../lib/store";
import { Button, Card, joinDetails, LinkButton, PageHeader } from "../ui/basics";
import { captureState, PauseButton, StatusLight } from "../ui/capture";
import { Field, Input, Segments, submitting } from "../ui/fields";
import { Await, Message, Notice, Problem } from "../ui/states";

const DURATIONS = [
  ["5m", "5 min"],
  ["30m", "30 min"],
  ["2h", "2 hours"],
  ["", "Until stopped"],
  ["other", "Other"],
] as const;
const PACES = [
  ["", "Everyday work"],
  ["1", "A demonstration"],
] as const;

const RECENT_MILLIS = 3_600_000;
/** Capture takes up to this long to begin, which is no cause for a warning. */
const STARTING_MILLIS = 5000;

export function Record({ status }: { status: Status }) {
  const { running_sessions: running, models = [] } = status;
  const isOffline = useStore(statusError);
  return (
    <>
      <PageHeader
        title="Record"
        about="Capture a piece of work, or show an agent how a job is done."
      />
      <div class="halves">
        <div class="stack">
          <Ended />
          {running.map((session) =>
            isOffline ? (
              <Card
                key={session.id}
                title={sessionName(session)}
                about={`Started: ${when(session.start)}`}
              >
                <Notice tone="warn">
                  This recording was running when Chronicle last answered, and may have stopped.
                  What it had stored is kept.
                </Notice>
              </Card>
            ) : (
              <Progress key={session.id} session={session} status={status} />
            ),
          )}
          {running.length === 0 && <Start status={status} />}
          <Notice>
            <p>
              Only the focused window is captured, and never keystrokes. Password managers and
              private windows are skipped.{" "}
              <a href={link("/settings/privacy")}>Choose what else to leave out</a>.
            </p>
            {models.map((line) => (
              <p key={line}>
                <Message text={line} />
              </p>
            ))}
          </Notice>
        </div>
        {!isOffline && <Doctor />}
      </div>
    </>
  );
}

/** Tells of the latest recording if it ended in the last hour, whoever or whatever ended it. */
function Ended() {
  const [session] = useLoad((signal) => get("/sessions", { limit: 1 }, signal)).data?.rows ?? [];
  if (!session?.end || Date.now() - Date.parse(session.end) > RECENT_MILLIS) return null;
  const { id, start, end, frames } = session;
  const lasted = length((Date.parse(end) - Date.parse(start)) / 1000);
  return (
    <div role="status">
      <Notice action={<LinkButton href={link(`/contexts/session-${id}`)}>Open it</LinkButton>}>
        <strong>{sessionName(session)}</strong> ended at {clock(end)}, after {lasted}, with{" "}
        {count(frames, "frame")}.
      </Notice>
    </div>
  );
}

function Start({ status }: { status: Status }) {
  const [label, setLabel] = useState("");
  const [choice, setChoice] = useState("30m");
  const [other, setOther] = useState("");
  const [interval, setPace] = useState("");
  const action = useAction();
  const duration = choice === "other" ? other : choice;
  const start = () =>
    post("/sessions", { label: label.trim(), duration, interval: typedNumber(interval) }).then(
      refreshAll,
    );
  return (
    <Card title="New recording">
      <form class="stack" onSubmit={submitting(() => action.run(start))}>
        <Field label="Label">
          <Input placeholder="Monthly report (optional)" value={label} onText={setLabel} />
        </Field>
        <div class="field">
          <span>Duration</span>
          <Segments label="Duration" value={choice} options={DURATIONS} onChoose={setChoice} />
          {choice === "other" && (
            <Input
              required
              aria-label="Other duration"
              placeholder="90s, 45m or 1h30m"
              value={other}
              onText={setOther}
            />
          )}
        </div>
        <div class="field">
          <span>Pace</span>
          <Segments label="Pace" value={interval} options={PACES} onChoose={setPace} />
          <small>
            {interval
              ? "Looks every second, to catch each step."
              : "Looks as often as your settings say."}
          </small>
        </div>
        {status.paused && (
          <Notice tone="warn" action={<PauseButton status={status} />}>
            Capture is paused, so a recording stays empty until you resume.
          </Notice>
        )}
        <Problem error={action.error} />
        <div class="row">
          <Button type="submit" tone="primary" icon={CircleDot} busy={action.busy}>
            Start recording
          </Button>
        </div>
      </form>
    </Card>
  );
}

function Progress({ session, status }: { session: Session; status: Status }) {
  const { id, frames } = session;
  const [now, action, capture] = [useNow(), useAction(), captureState(status)];
  const { data } = useLoad((signal) => sessionProgress(id, signal), id, frames);
  const { start = Date.parse(session.start), until, title } = data ?? {};
  async function stop(): Promise<void> {
    await post("/sessions/stop", { session: id });
    await refreshAll();
    go(link(`/contexts/session-${id}`));
  }
  return (
    <Card title={sessionName(session)} about={`Started: ${when(start)}`}>
      <div class="stack">
        <div class="line">
          <StatusLight tone={capture.tone} />
          <span class="stopwatch" role="timer">
            {stopwatch(now - start)}
          </span>
          <span class="muted">
            {until ? `of ${length((until - start) / 1000)}` : "until you stop it"}
          </span>
        </div>
        {until && <progress aria-label="Time recorded" max={until - start} value={now - start} />}
        <p class="muted clip">
          {joinDetails(count(frames, "frame"), title && `Last seen: ${title}`)}
        </p>
        {capture.tone === "held" && (status.paused || now - start > STARTING_MILLIS) && (
          <Notice tone="warn">
            {capture.title}. <Message text={capture.detail} />
          </Notice>
        )}
        <Problem error={action.error} />
        <div class="row">
          <Button tone="danger" icon={Square} busy={action.busy} onClick={() => action.run(stop)}>
            Stop recording
          </Button>
          <PauseButton status={status} />
        </div>
      </div>
    </Card>
  );
}

const VERDICTS = {
  ok: [CircleCheck, "good", "Works"],
  warning: [TriangleAlert, "warn", "Limited"],
  failed: [CircleX, "bad", "Stops recording"],
} as const;

function Doctor() {
  const [round, setRound] = useState(0);
  const loaded = useLoad((signal) => get("/doctor", {}, signal), round);
  const again = (
    <Button icon={RefreshCw} onClick={() => setRound(round + 1)}>
      Check again
    </Button>
  );
  return (
    <Card title="What this machine can capture" actions={again}>
      <Await value={loaded} lines={6}>
        {({ checks }) => (
          <ul class="ruled">
            {checks.map(({ name, status, detail, fix }) => {
              const [Icon, tone, verdict] = VERDICTS[status];
              return (
                <li key={name} class="check">
                  <span class={`verdict ${tone}`} role="img" aria-label={verdict} title={verdict}>
                    <Icon />
                  </span>
                  <div>
                    <strong>{name === "ocr" ? "OCR" : sentence(name)}</strong>
                    <p class="muted">
                      <Message text={detail} />
                    </p>
                    {fix && (
                      <p class="fix">
                        <strong>Fix:</strong> <Message text={fix} />
                      </p>
                    )}
                  </div>
                </li>
              );
            })}
          </ul>
        )}
      </Await>
    </Card>
  );
}
