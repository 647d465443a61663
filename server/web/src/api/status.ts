import { offsetText, utcOffset } from "../lib/format";
import { changed } from "../lib/load";
import { store } from "../lib/store";
import { get } from "./client";
import type { Session, Status } from "./schema";
import { locked } from "./token";

export type { Session, Status };

export const status = store<Status | undefined>(undefined);

/** This holds the error if the last request for the status failed. */
export const statusError = store<Error | undefined>(undefined);

/**
 * This holds the time at which the page last learned of a deletion, by whichever process, so that
 * copies in memory can be dropped too.
 */
export const forgottenAt = store(0);

let latestRequest = 0;

export async function refreshStatus(): Promise<void> {
  const [request, before] = [++latestRequest, status.get()];
  try {
    const now = await get("/status", {});
    if (request !== latestRequest) return;
    // A command or an agent may have started, ended or deleted a recording.
    const key = (it: Status) =>
      `${it.running_sessions.map(({ id }) => id)} ${it.counts.session} ${it.epoch}`;
    if (before && before.epoch !== now.epoch) forgottenAt.set(Date.now());
    if (JSON.stringify(now) !== JSON.stringify(before)) status.set(now);
    if (before && (statusError.get() || key(before) !== key(now))) changed();
    statusError.set(undefined);
  } catch (error) {
    if (request === latestRequest) statusError.set(error as Error);
  }
}

/** Reloads the status and all data on the page. Call it after the page has changed something. */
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

/**
 * Returns a value that changes about once a minute while frames arrive. Pages that are too costly
 * to reload for every frame reload when it changes.
 */
export function latestMinute(now: Status): string | undefined {
  return now.last_frame?.slice(0, 16);
}

/** Names the server's time zone if its clock now differs from the browser's. */
export function otherClock({ time_zone, utc_offset }: Status): string | undefined {
  if (utc_offset === utcOffset()) return undefined;
  return time_zone ?? `UTC${offsetText(utc_offset)}`;
}
