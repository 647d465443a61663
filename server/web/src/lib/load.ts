import { useEffect, useRef, useState } from "preact/hooks";
import { store, useStore } from "./store";

const generation = store(0);

/** Says that the history or the settings changed, so that all that is shown is read again. */
export function changed(): void {
  generation.set(generation.get() + 1);
}

export interface Loaded<T> {
  data?: T;
  error?: Error;
  /** The data, if any, answers an earlier question. */
  stale: boolean;
  retry(): void;
}

/**
 * Reads whenever `key` changes, and cancels a read that nobody waits for. `key` is compared as JSON.
 * A change of `refresh` reads again too, but what is shown meanwhile does not count as stale.
 */
export function useLoad<T>(
  read: (signal: AbortSignal) => Promise<T>,
  key: unknown = null,
  refresh: unknown = null,
): Loaded<T> {
  const question = JSON.stringify(key);
  const [state, setState] = useState<{ question?: string; data?: T; error?: Error }>({});
  const [attempt, setAttempt] = useState(0);
  const latest = useLatest(read);
  const trigger = JSON.stringify([attempt, refresh, useStore(generation)]);
  useEffect(() => {
    const reading = new AbortController();
    latest.current(reading.signal).then(
      (data) => reading.signal.aborted || setState({ question, data }),
      (error) => reading.signal.aborted || setState({ question, error }),
    );
    return () => reading.abort();
  }, [question, trigger]);
  const stale = state.question !== question;
  const retry = () => setAttempt(attempt + 1);
  return { data: state.data, error: stale ? undefined : state.error, stale, retry };
}

/** The newest value, for a callback that outlives the render that made it. */
export function useLatest<T>(value: T): { readonly current: T } {
  const latest = useRef(value);
  latest.current = value;
  return latest;
}

export interface Action {
  busy: boolean;
  error?: Error;
  run(work: () => Promise<unknown>): Promise<void>;
}

/** The progress of something that the user asked for. A second request meanwhile is ignored. */
export function useAction(): Action {
  const [state, setState] = useState<{ busy: boolean; error?: Error }>({ busy: false });
  const running = useRef(false);
  async function run(work: () => Promise<unknown>): Promise<void> {
    if (running.current) return;
    running.current = true;
    setState({ busy: true });
    try {
      await work();
      setState({ busy: false });
    } catch (error) {
      setState({ busy: false, error: error as Error });
    }
    running.current = false;
  }
  return { ...state, run };
}

/** The time in milliseconds, brought up to date every second. */
export function useNow(): number {
  const [now, setNow] = useState(Date.now());
  useEffect(() => {
    const timer = setInterval(() => setNow(Date.now()), 1000);
    return () => clearInterval(timer);
  }, []);
  return now;
}
