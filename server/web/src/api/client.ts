// The page reads and changes everything through this file, which calls Chronicle's public REST API.
import { save } from "../lib/files";
import { timeZone } from "../lib/format";
import { type Params, queryString } from "../lib/router";
import { plainRefusal } from "../lib/wording";
import type { ErrorReply, QueryResult, Routes } from "./schema";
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

type Method = keyof Routes;
type Path<M extends Method> = keyof Routes[M] & string;

/** This is what a route returns. */
export type Reply<M extends Method, P extends Path<M>> = Routes[M][P] extends { reply: infer R }
  ? R
  : never;

/** These are a route's arguments, whether they go in its path, its query string or its body. */
export type Input<M extends Method, P extends Path<M>> = Routes[M][P] extends { input: infer I }
  ? { [Name in keyof I]: undefined extends I[Name] ? I[Name] | null : I[Name] }
  : never;

interface Sending {
  signal?: AbortSignal;
  /** The request goes on if the page is closed. */
  keepalive?: boolean;
}

async function send(
  method: Method,
  route: string,
  input: object,
  init: Sending = {},
): Promise<Response> {
  const rest: Params = { ...input };
  const path = route.replace(/\{(\w+)\}/g, (_, name: string) => {
    const value = encodeURIComponent(String(rest[name]));
    delete rest[name];
    return value;
  });
  const headers = { ...headersWith(token.get()), "X-Chronicle-Time-Zone": timeZone() };
  const [query, body] = method === "post" ? ["", JSON.stringify(rest)] : [queryString(rest)];
  const request = { ...init, method: method.toUpperCase(), headers, body };
  const response = await fetch(`.${path}${query}`, request).catch((error) => {
    if (init.signal?.aborted) throw error;
    throw new ApiError("Offline", "Chronicle does not answer. Is `chronicle serve` running?");
  });
  if (response.ok) return response;
  if (response.status === 401) await onUnauthorized();
  const { error }: Partial<ErrorReply> = await response.json().catch(() => ({}));
  if (!error) throw new ApiError("Error", `The server answered with status ${response.status}.`);
  throw new ApiError(error.kind, plainRefusal(error.kind, error.message), error.span ?? undefined);
}

function caller<M extends Method>(method: M) {
  return async <P extends Path<M>>(
    route: P,
    input: Input<M, P>,
    how?: AbortSignal | Sending,
  ): Promise<Reply<M, P>> =>
    (await send(method, route, input, how instanceof AbortSignal ? { signal: how } : how)).json();
}

export const get = caller("get");
export const post = caller("post");
export const remove = caller("delete");

/** Saves a route's reply as a file, under the name that the server gives it. */
export async function download<P extends Path<"get">>(
  route: P,
  input: Input<"get", P>,
): Promise<void> {
  const response = await send("get", route, input);
  const header = response.headers.get("Content-Disposition") ?? "";
  const [, plain = "chronicle", full] = /filename="(.*?)"(?:.*UTF-8''(.+))?/.exec(header) ?? [];
  save(full ? decodeURIComponent(full) : plain, await response.blob());
}

/** Returns the OpenAPI document, which does not describe itself. */
export async function openApi<T>(signal: AbortSignal): Promise<T> {
  return (await send("get", "/openapi.json", {}, { signal })).json();
}

export interface ExactAnswer extends QueryResult {
  /** This is the reply exactly as the server wrote it. */
  json: string;
}

/**
 * Runs a statement that the user wrote. An integer that is too large for a `number` becomes a
 * `bigint`, so that it is not rounded. `params` is JSON as the user typed it.
 */
export async function runStatement(
  input: Omit<Input<"post", "/query">, "params"> & { params: string },
  signal: AbortSignal,
): Promise<ExactAnswer> {
  const json = await (await send("post", "/query", input, { signal })).text();
  const revive = (_: string, value: unknown, { source = "" } = {}) =>
    /^-?\d{16,}$/.test(source) && !Number.isSafeInteger(value) ? BigInt(source) : value;
  return { ...JSON.parse(json, revive), json };
}
