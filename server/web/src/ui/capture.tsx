// These components show whether the screen is being captured, and let the user change that.
import { Pause, Play } from "lucide-preact";
import { useState } from "preact/hooks";
import { post } from "../api/client";
import { refreshAll, type Status, sessionName, statusError } from "../api/status";
import { when } from "../lib/format";
import { useAction } from "../lib/load";
import { Button } from "./basics";
import { FormDialog } from "./dialog";
import { Segments } from "./fields";
import { toastFailure } from "./toast";

export interface CaptureState {
  tone: "off" | "live" | "held";
  title: string;
  detail: string;
}

export function captureState(status: Status): CaptureState {
  const [session] = status.running_sessions;
  if (statusError.get()) {
    const detail = "Chronicle does not answer, so this page cannot tell whether it is capturing.";
    return { tone: "off", title: "No connection", detail };
  }
  if (status.paused) {
    const until = status.paused_until ? when(status.paused_until) : "you resume";
    return {
      tone: "held",
      title: "Capture is paused",
      detail: `Nothing is captured until ${until}.`,
    };
  }
  if (!session && status.capture_pid === null) {
    return {
      tone: "off",
      title: "Capture is off",
      detail: "Nothing is captured until you or your agent start a recording.",
    };
  }
  if (session && status.capture_pid === null) {
    const detail = `${sessionName(session)} is open, but nothing is capturing the screen for it.`;
    return { tone: "held", title: "Waiting for capture", detail };
  }
  if (status.gap_since) {
    const detail = `Nothing since ${when(status.gap_since)}: ${status.gap_cause}`;
    return { tone: "held", title: "Capture is blocked", detail };
  }
  if (!session)
    return {
      tone: "live",
      title: "Capture is on",
      detail: "Chronicle captures between recordings too.",
    };
  return {
    tone: "live",
    title: "Recording",
    detail: `${sessionName(session)}, since ${when(session.start)}.`,
  };
}

export function StatusLight({ tone }: Pick<CaptureState, "tone">) {
  return <span class={`status-light ${tone}`} />;
}

const PAUSES = [
  ["15m", "15 minutes"],
  ["1h", "1 hour"],
  ["", "Until I resume"],
] as const;

export function PauseButton({ status }: { status: Status }) {
  const [asking, setAsking] = useState(false);
  const [duration, setDuration] = useState("15m");
  const action = useAction();
  const resume = () => action.run(() => post("/resume", {}).then(refreshAll, toastFailure));
  if (captureState(status).tone === "off") return null;
  return (
    <>
      <Button
        icon={status.paused ? Play : Pause}
        busy={action.busy}
        onClick={status.paused ? resume : () => setAsking(true)}
      >
        {status.paused ? "Resume" : "Pause"}
      </Button>
      {asking && (
        <FormDialog
          title="Pause capture"
          verb="Pause"
          onClose={() => setAsking(false)}
          onSubmit={() => post("/pause", { duration }).then(refreshAll)}
        >
          <p class="muted">Nothing is captured meanwhile, even if an agent starts a recording.</p>
          <Segments label="For how long" value={duration} options={PAUSES} onChoose={setDuration} />
        </FormDialog>
      )}
    </>
  );
}
