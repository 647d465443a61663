// Reads of evidence by time. They filter on the index of `ts` rather than build a scope, so they
// cost what a day or a week holds, however long the history is. Only a task needs a scope. Times are epoch milliseconds.
import type { Span } from "../lib/format";
import { rows } from "./client";
import type { Extent } from "./contexts";

export interface AppTime {
  day: number;
  app: string;
  secs: number;
}

/** A frame that crosses midnight counts towards each day for its part. */
export function timeByApp(days: Span[], signal: AbortSignal): Promise<AppTime[]> {
  const query = `
    UNWIND $days AS day
    WITH day.from AS from, day.to AS to
    WITH *, datetime({epochMillis: from}) AS opens, datetime({epochMillis: to}) AS closes
    CALL (opens, closes) {
      MATCH (f:frame) WHERE f.ts >= opens AND f.ts < closes RETURN f
      UNION ALL
      MATCH (f:frame) WHERE f.ts < opens RETURN f ORDER BY f.ts DESC LIMIT 1
    }
    WITH from, to, f.app AS app, f.ts.epochMillis AS start, f.secs * 1000 AS millis
    WITH from, app, CASE WHEN start + millis > to THEN to ELSE start + millis END
      - CASE WHEN start < from THEN from ELSE start END AS millis
    WHERE millis > 0
    RETURN from AS day, coalesce(app, 'Unknown') AS app, sum(millis) / 1000.0 AS secs`;
  return rows(query, { days }, signal);
}

function within(span: Span, { scope }: Extent): object {
  const from = Math.max(span.from, scope.from ? Date.parse(scope.from) : span.from);
  const to = Math.min(span.to, scope.to ? Date.parse(scope.to) : span.to);
  return { from, to, sessions: scope.session, task: scope.sources ? scope : null };
}

const BOUNDS =
  "WITH datetime({epochMillis: $from}) AS opens, datetime({epochMillis: $to}) AS closes";
const IN_SESSIONS = "($sessions IS NULL OR n.session IN $sessions)";

export interface Tick {
  id: number;
  start: number;
  secs: number;
  app: string;
}

/** The frames of a span in order, with one that began before it and lasts into it. */
export function framesIn(span: Span, extent: Extent, signal: AbortSignal): Promise<Tick[]> {
  const query = `USE scope($task) ${BOUNDS}
    CALL (opens, closes) {
      MATCH (n:frame) WHERE n.ts < opens
      WITH n ORDER BY n.ts DESC LIMIT 1
      WITH n WHERE opens < closes AND n.ts.epochMillis + n.secs * 1000 > $from RETURN n
      UNION ALL
      MATCH (n:frame) WHERE n.ts >= opens AND n.ts < closes RETURN n
    }
    WITH n WHERE ${IN_SESSIONS}
    RETURN n.id AS id, n.ts.epochMillis AS start, coalesce(n.secs, 0) AS secs,
      coalesce(n.app, 'Unknown') AS app
    ORDER BY start, id`;
  return rows(query, within(span, extent), signal);
}

/** When the nearest frame before a span, and the nearest after it, began. */
export async function framesAround(
  span: Span,
  extent: Extent,
  signal: AbortSignal,
): Promise<{ before: number | null; after: number | null }> {
  const nearest = (range: string, order: string) => `head(COLLECT {
    MATCH (n:frame) WHERE ${range} AND ${IN_SESSIONS}
    RETURN n.ts.epochMillis ORDER BY n.ts ${order} LIMIT 1
  })`;
  const query = `USE scope($task) ${BOUNDS},
      datetime({epochMillis: $span.from}) AS dawn, datetime({epochMillis: $span.to}) AS dusk
    RETURN ${nearest("n.ts >= opens AND n.ts < dawn", "DESC")} AS before,
      ${nearest("n.ts >= dusk AND n.ts < closes", "ASC")} AS after`;
  const from = Date.parse(extent.start ?? "1970-01-01");
  const to = Date.parse(extent.end ?? "3000-01-01") + 1000;
  const params = { ...within({ from, to }, extent), span };
  const [found] = await rows<{ before: number; after: number }>(query, params, signal);
  return found ?? { before: null, after: null };
}

export interface Happening {
  start: number;
  kind: string;
  source: string | null;
  text: string | null;
}

/** Events and speech, in order. Changes of focus are left out: the frames show those. */
export function happeningsIn(
  span: Span,
  extent: Extent,
  signal: AbortSignal,
): Promise<Happening[]> {
  const query = `USE scope($task) ${BOUNDS}
    CALL (opens, closes) {
      MATCH (n:event) WHERE n.ts >= opens AND n.ts < closes AND n.kind <> 'window_focus' RETURN n
      UNION ALL
      MATCH (n:utterance) WHERE n.ts >= opens AND n.ts < closes RETURN n
    }
    WITH n WHERE ${IN_SESSIONS}
    RETURN n.ts.epochMillis AS start, coalesce(n.kind, 'speech') AS kind,
      coalesce(n.speaker, n.app) AS source, text.plain(n.text, 240) AS text
    ORDER BY start, n.id`;
  return rows(query, within(span, extent), signal);
}

export interface Task {
  id: string;
  start: number;
  end: number;
  secs: number;
  kind: string | null;
  name: string;
  subject: string | null;
}

/** The tasks that overlap a span. None is longer than a day, which bounds the read. */
export function tasksIn(span: Span, signal: AbortSignal): Promise<Task[]> {
  const query = `${BOUNDS}
    WITH *, closes + duration({days: 1}) AS latest
    MATCH (t:task) WHERE t.last > opens AND t.last <= latest AND t.first < closes
    RETURN t.id AS id, t.first.epochMillis AS start, t.last.epochMillis AS end, t.secs AS secs,
      t.kind AS kind, t.name AS name, coalesce(t.activity, t.subject) AS subject
    ORDER BY start`;
  return rows(query, span, signal);
}

export interface Highlight {
  label: "app" | "task" | "topic";
  id: string;
  name: string;
  secs: number;
}

/** A recording's main apps, tasks and topics. */
export function highlights(session: number, signal: AbortSignal): Promise<Highlight[]> {
  const query = `
    USE scope({session: $session})
    CALL () {
      MATCH (n:app) RETURN 'app' AS label, n.id AS id, n.name AS name, n.secs AS secs
      ORDER BY secs DESC LIMIT 12
      UNION ALL
      MATCH (n:task) RETURN 'task' AS label, min(n.id) AS id, n.name AS name, sum(n.secs) AS secs
      ORDER BY secs DESC LIMIT 3
      UNION ALL
      MATCH (n:topic) RETURN 'topic' AS label, n.id AS id, n.name AS name, n.secs AS secs
      ORDER BY n.score DESC LIMIT 4
    }
    RETURN label, id, name, coalesce(secs, 0) AS secs`;
  return rows(query, { session }, signal);
}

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
  /** The words that a partial match lacks. */
  missing: string[];
  /** The words of the search, as the title and the snippet write them. */
  forms: string[];
}

export interface Wanted {
  words: string;
  app: string | null;
  /** A hit such as `frame:12`, for what was folded into it. */
  like: string | null;
}

export function search(wanted: Wanted, { scope }: Extent, signal: AbortSignal): Promise<Hit[]> {
  const query = `
    USE scope($view)
    CALL search_history($words, $app, datetime($from), datetime($to), $session, 500, true, $like)
    YIELD type, id, time, app, title, url, speaker, snippet, copies, missing
    RETURN type, id, time, app, title, url, speaker, snippet, copies, missing,
      [word IN text.matches(text.join([snippet, title], ' '), $words)
        WHERE word.found IS NOT NULL | word.found] AS forms`;
  // The search itself can keep to one recording, which is cheaper than a scope.
  const scoped = scope.sources || (scope.session?.length ?? 0) > 1;
  const [view, session] = scoped ? [scope, null] : [null, scope.session?.[0] ?? null];
  return rows(query, { ...wanted, view, session, from: scope.from, to: scope.to }, signal);
}

export interface Glimpse {
  id: number;
  start: number;
  app: string | null;
  title: string | null;
  line: string | null;
}

/** Frames by id, newest first, each with the line that shows `words`. Those alike are one. */
export function glimpses(ids: number[], words: string, signal: AbortSignal): Promise<Glimpse[]> {
  const query = `
    UNWIND $ids AS id
    MATCH (f:frame {id: id})
    WITH f ORDER BY f.ts DESC
    RETURN head(collect(f.id)) AS id, max(f.ts.epochMillis) AS start, f.app AS app,
      coalesce(f.subject, f.title) AS title, text.snippet(f.content, $words, 140) AS line
    ORDER BY start DESC`;
  return rows(query, { ids, words }, signal);
}
