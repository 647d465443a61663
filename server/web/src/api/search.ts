// These functions search the history. The server applies every filter before it ranks or cuts.
import type { Span } from "../lib/format";
import { EVIDENCE, type EvidenceKind } from "../lib/links";
import { get } from "./client";
import type { Extent } from "./contexts";
import { call } from "./queries";

export interface SearchRequest {
  words: string;
  /** This is any part of an app's name. */
  app: string | null;
  /** This is a type of evidence, a frame's kind of work or an event's kind. */
  kind: string | null;
  span: Partial<Span>;
}

function parameters({ words, app, kind, span }: SearchRequest, { scope }: Extent) {
  const bound = (pick: typeof Math.max, chosen?: number, own?: string | null) => {
    const given = [chosen, own ? Date.parse(own) : undefined].filter((it) => it !== undefined);
    return given.length > 0 ? new Date(pick(...given)).toISOString() : null;
  };
  // The search itself can filter by one recording, which is cheaper than building a scope.
  const needsScope = scope.sources || (scope.session?.length ?? 0) > 1;
  return {
    query: words,
    app,
    since: bound(Math.max, span.from, scope.from),
    until: bound(Math.min, span.to, scope.to),
    ...(EVIDENCE.some((type) => type === kind) ? { type: kind } : { kind }),
    ...(needsScope ? { scope } : { session: scope.session?.[0] }),
  };
}

export interface Hit {
  type: EvidenceKind;
  id: number;
  time: string;
  app: string | null;
  /** For an utterance this is its meeting, and for an event its kind. */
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
  /** This frame has a screenshot of the hit's screen. */
  picture: number | null;
}

export interface Hits {
  hits: Hit[];
  /** About this many more hits follow, which have not been read yet. */
  unread: number;
  /** The search reached its limit, so there may be hits that no page lists. */
  capped: boolean;
}

function isSwitch({ type, title }: Hit): boolean {
  return type === "event" && ["app_switch", "window_focus", "url_change"].includes(title ?? "");
}

/** A search reads this many more screens than it needs hits, because similar ones are grouped. */
const SPARE = 25;

/**
 * Returns more than `needed` hits, or else all of them. With a hit such as `frame:12` as `like`, it
 * lists the similar hits that were grouped under that one.
 */
export async function search(
  request: SearchRequest,
  { like, needed }: { like: string | null; needed: number },
  extent: Extent,
  signal: AbortSignal,
): Promise<Hits> {
  for (let depth = needed + SPARE; ; depth *= 4) {
    const params = { ...parameters(request, extent), like, depth };
    const hits = await call<Hit & Omit<Hits, "hits">>("search_in_scope", params, signal);
    const unread = hits[0]?.unread ?? 0;
    const capped = hits.some((hit) => hit.capped);
    // A switch to a window says nothing that the window's own hit does not.
    const hasScreens = hits.some(({ type }) => type === "frame");
    const shown = hits.filter((hit) => !(hasScreens && isSwitch(hit)));
    if (unread === 0 || shown.length > needed) return { hits: shown, unread, capped };
  }
}

export interface Name {
  label: "person" | "project" | "document";
  id: string;
  name: string;
  app: string | null;
  last_seen: string;
  /** This counts the matches with the same label, of which only the first are returned. */
  total: number;
}

/** Returns the people, projects and documents whose names match. */
export function searchNames(
  request: SearchRequest,
  extent: Extent,
  signal: AbortSignal,
): Promise<Name[]> {
  return call("search_names", parameters(request, extent), signal);
}

export async function recordedApps(signal: AbortSignal): Promise<string[]> {
  const rows = await call<{ name: string | null }>("recorded_apps", {}, signal);
  return rows.flatMap(({ name }) => name || []);
}

/** Returns a small picture of a frame as a `data:` address, or null if it has none. */
export async function thumbnail(id: number, signal: AbortSignal): Promise<string | null> {
  const { image } = await get("/frames/{id}/thumbnail", { id }, signal);
  return image ? `data:${image.media_type};base64,${image.base64}` : null;
}
