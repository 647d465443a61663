import { useEffect, useRef, useState } from "preact/hooks";
import { store, useStore } from "./store";

const generation = store(0);

/**
 * Announces that the history or the settings changed, so that all data on the page is read again.
 */
export function changed(): void {
  generation.set(generation.get() + 1);
}

export interface Loaded<T> {
  data?: T;
  error?: Error;
  /** This is true while the data is missing or belongs to an earlier key. */
  stale: boolean;
  retry(): void;
}

/**
 * Calls `read` whenever `key` changes, and cancels a read whose result is no longer needed. `key`
 * is compared as JSON. A change of `refresh` also starts a read, but the data shown meanwhile does
 * not count as stale.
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

/** Keeps the newest value available to a callback that outlives the render that created it. */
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

/**
 * Tracks an action that the user started. A second request is ignored while the first is running.
 */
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

/** Returns the current time in milliseconds, and updates it every second. */
export function useNow(): number {
  const [now, setNow] = useState(Date.now());
  useEffect(() => {
    const timer = setInterval(() => setNow(Date.now()), 1000);
    return () => clearInterval(timer);
  }, []);
  return now;
}
