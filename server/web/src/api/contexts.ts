import { get, type Reply } from "./client";
import type { Context as ContextSummary } from "./schema";

export type { Context as ContextSummary, ContextFile, Preset, Scope } from "./schema";

/** This is a context with its scope, which is the argument of `USE scope(...)`. */
export type Context = Reply<"get", "/contexts/{context}">;

/** An extent has the fields that limit a read to one context. */
export type Extent = Pick<Context, "scope" | "start" | "end">;

/** Returns every context: all history, then the saved contexts, then the recordings. */
export async function allContexts(signal: AbortSignal): Promise<ContextSummary[]> {
  const all: ContextSummary[] = [];
  for (let offset: number | null = 0; offset !== null; ) {
    const page: Reply<"get", "/contexts"> = await get("/contexts", { limit: 1000, offset }, signal);
    all.push(...page.rows);
    offset = page.next_offset;
  }
  return all;
}

export const EVERYTHING: Extent = {
  scope: { session: null, from: null, to: null },
  start: null,
  end: null,
};
