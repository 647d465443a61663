// Every request that the page makes goes through this file, to Chronicle's public REST API.
import { save } from "../lib/files";
import { type Params, queryString } from "../lib/router";
import { persistentStore, store } from "../lib/store";

export const token = persistentStore("token");

/** This is true when the server has asked for a token that this browser lacks. */
export const locked = store(false);

/**
 * Saves the token in `?token=` and removes it from the address bar, which keeps it out of bookmarks
 * and screen recordings.
 */
export function takeTokenFromAddress(): void {
  const offered = new URLSearchParams(location.search).get("token");
  if (offered === null) return;
  // A token has no spaces, so a space here is a plus sign that URL decoding replaced.
  const plain = offered.replaceAll(" ", "+");
  if (/^[!-~]+$/.test(plain)) token.set(plain);
  history.replaceState(null, "", location.pathname + location.hash);
}

export class ApiError extends Error {
  constructor(
    readonly kind: string,
    message: string,
    /** This range gives the bytes of the query that caused the error. */
    readonly span?: [number, number],
  ) {
    super(message);
  }
}

async function send(path: string, init: RequestInit): Promise<Response> {
  const headers = token.get() ? { Authorization: `Bearer ${token.get()}` } : undefined;
  const response = await fetch(`.${path}`, { ...init, headers }).catch((error) => {
    if (init.signal?.aborted) throw error;
    throw new ApiError("Offline", "Chronicle does not answer. Is `chronicle serve` running?");
  });
  if (response.ok) return response;
  if (response.status === 401) locked.set(true);
  const { error } = await response.json().catch(() => ({}));
  const message = error?.message ?? `The server answered with status ${response.status}.`;
  throw new ApiError(error?.kind ?? "Error", message, error?.span);
}

export async function get<T>(path: string, params: Params = {}, signal?: AbortSignal): Promise<T> {
  return (await send(path + queryString(params), { signal })).json();
}

export async function post<T>(path: string, body: object = {}, signal?: AbortSignal): Promise<T> {
  return (await send(path, { method: "POST", body: JSON.stringify(body), signal })).json();
}

export async function remove(path: string): Promise<void> {
  await send(path, { method: "DELETE" });
}

export async function download(path: string, params: Params, name: string): Promise<void> {
  save(name, await (await send(path + queryString(params), {})).blob());
}

export interface Answer {
  columns: string[];
  rows: unknown[][];
  stats: Record<string, number>;
  elapsed_ms: number;
  warnings?: string[];
  plan?: string;
}

export interface ExactAnswer extends Answer {
  /** This is the reply exactly as the server wrote it. */
  json: string;
}

/**
 * Runs a statement that the user wrote. An integer that is too large for a `number` becomes a
 * `bigint`, so that it is not rounded.
 */
export async function runStatement(body: object, signal: AbortSignal): Promise<ExactAnswer> {
  const json = await (
    await send("/query", { method: "POST", body: JSON.stringify(body), signal })
  ).text();
  const revive = (_: string, value: unknown, { source = "" } = {}) =>
    /^-?\d{16,}$/.test(source) && !Number.isSafeInteger(value) ? BigInt(source) : value;
  return { ...JSON.parse(json, revive), json };
}

export interface Page<T> {
  rows: T[];
  total: number;
  next_offset: number | null;
}
