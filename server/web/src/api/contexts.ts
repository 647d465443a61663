import type { Reply } from "./client";

export type { Context as ContextSummary, ContextFile, Preset, Scope } from "./schema";

/** This is a context with its scope, which is the argument of `USE scope(...)`. */
export type Context = Reply<"get", "/contexts/{context}">;

/** An extent has the fields that limit a read to one context. */
export type Extent = Pick<Context, "scope" | "start" | "end">;

export const EVERYTHING: Extent = {
  scope: { session: null, from: null, to: null },
  start: null,
  end: null,
};
