// These functions search the history.
import type { Extent } from "./contexts";
import { call } from "./queries";

export interface Hit {
  type: "frame" | "event" | "utterance" | "memory";
  id: number;
  time: string;
  app: string | null;
  title: string | null;
  url: string | null;
  speaker: string | null;
  snippet: string | null;
  copies: number;
  /** A partial match lacks these words. */
  missing: string[];
  by_meaning: boolean;
  /** These are the words of the search, as the title and the snippet spell them. */
  forms: string[];
}

export interface SearchRequest {
  words: string;
  app: string | null;
  /** With a hit such as `frame:12`, the search lists the similar hits that were grouped under it. */
  like: string | null;
}

export function search(
  { words, app, like }: SearchRequest,
  { scope }: Extent,
  signal: AbortSignal,
): Promise<Hit[]> {
  // The search itself can filter by one recording, which is cheaper than building a scope.
  const needsScope = scope.sources || (scope.session?.length ?? 0) > 1;
  const filter = needsScope ? { scope } : { session: scope.session?.[0] };
  const params = { query: words, app, like, since: scope.from, until: scope.to, ...filter };
  return call("search_in_scope", params, signal);
}
