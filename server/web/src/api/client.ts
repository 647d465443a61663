// The page reads and changes everything through this file, which calls Chronicle's public REST API.
import { save } from "../lib/files";
import { type Params, queryString } from "../lib/router";
import { headersWith, onUnauthorized, token } from "./token";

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
  const headers = headersWith(token.get());
  const response = await fetch(`.${path}`, { ...init, headers }).catch((error) => {
    if (init.signal?.aborted) throw error;
    throw new ApiError("Offline", "Chronicle does not answer. Is `chronicle serve` running?");
  });
  if (response.ok) return response;
  if (response.status === 401) await onUnauthorized();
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

/** Works like `post`, but the request goes on if the page is closed. */
export async function postAndFinish<T>(path: string, body: object): Promise<T> {
  return (await send(path, { method: "POST", body: JSON.stringify(body), keepalive: true })).json();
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
