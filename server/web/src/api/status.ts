import { changed } from "../lib/load";
import { store } from "../lib/store";
import { get, locked } from "./client";

export interface Session {
  id: number;
  label: string | null;
  start: string;
  end: string | null;
  running: boolean;
  secs: number;
  frames: number;
}

export interface Status {
  home: string;
  capture_pid: number | null;
  paused: boolean;
  paused_until: string | null;
  running_sessions: Session[];
  first_frame: string | null;
  last_frame: string | null;
  gap_since: string | null;
  gap_cause: string | null;
  counts: Record<string, number | undefined>;
  /** What goes to a model and when, in sentences. */
  models?: string[];
}

export const status = store<Status | undefined>(undefined);

/** Why the last look at the status failed, if it did. */
export const statusError = store<Error | undefined>(undefined);

/** When this page last deleted something, so that what it holds in memory can go too. */
export const forgottenAt = store(0);

let latestRequest = 0;

export async function refreshStatus(): Promise<void> {
  const [request, before] = [++latestRequest, status.get()];
  try {
    const now = await get<Status>("/status");
    if (request !== latestRequest) return;
    // A command or an agent may have started, ended or deleted a recording.
    const sessionsKey = (it: Status) =>
      `${it.running_sessions.map(({ id }) => id)} ${it.counts.session}`;
    if (JSON.stringify(now) !== JSON.stringify(before)) status.set(now);
    if (before && (statusError.get() || sessionsKey(before) !== sessionsKey(now))) changed();
    statusError.set(undefined);
  } catch (error) {
    if (request === latestRequest) statusError.set(error as Error);
  }
}

/** After the page has changed something itself. */
export async function refreshAll(): Promise<void> {
  await refreshStatus();
  changed();
}

export async function watchStatus(): Promise<never> {
  document.addEventListener("visibilitychange", () => document.hidden || refreshStatus());
  for (;;) {
    if (!status.get() || !document.hidden) await (locked.get() || refreshStatus());
    const pollOften = statusError.get() || status.get()?.running_sessions.length;
    await new Promise((wake) => setTimeout(wake, pollOften ? 1500 : 4000));
  }
}

export function sessionName({ id, label }: Pick<Session, "id" | "label">): string {
  return label || `Recording ${id}`;
}

/** Changes about once a minute while frames arrive, for pages that are too costly to follow each. */
export function latestMinute(now: Status): string | undefined {
  return now.last_frame?.slice(0, 16);
}
