import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { ApiError, type ExactAnswer, runStatement } from "../../api/client";
import { forgottenAt, refreshAll } from "../../api/status";
import { useStore } from "../../lib/store";
import type { Fault } from "../../widgets/editor";

interface Outcome {
  running?: boolean;
  answer?: ExactAnswer;
  error?: Error;
  fault?: Fault;
}

/** Runs one query at a time. Starting another or leaving the page cancels it, on the server too. */
export function useRunner() {
  const [outcome, setOutcome] = useState<Outcome>({});
  const current = useRef<AbortController>(null);
  useEffect(() => () => current.current?.abort(), []);
  // A result may quote what has since been forgotten.
  const forgotten = useStore(forgottenAt);
  useLayoutEffect(() => setOutcome((now) => (now.running ? now : {})), [forgotten]);
  function cancel(): void {
    current.current?.abort();
    setOutcome({});
  }
  async function run(query: string, params: string, write = false): Promise<void> {
    cancel();
    current.current = new AbortController();
    const { signal } = current.current;
    setOutcome({ running: true });
    try {
      // The parameters are sent as typed, because parsing them here would turn 1.0 into an integer
      // and round a large integer.
      const answer = await runStatement({ query, params: params.trim(), write }, signal);
      if (!signal.aborted) setOutcome({ answer });
      if (write) await refreshAll();
    } catch (caught) {
      const error = caught as Error;
      const span = error instanceof ApiError && error.span;
      const fault = span ? { span, message: error.message.split("\n")[0] ?? "" } : undefined;
      if (!signal.aborted) setOutcome({ error, fault });
    }
  }
  return { outcome, run, cancel };
}
