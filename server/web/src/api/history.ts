// These functions read evidence. The UI keeps times as epoch milliseconds, and the stored queries take
// and return ISO 8601 text, so the conversion happens here.
import { dayOf, type Span } from "../lib/format";
import type { Extent } from "./contexts";
import { call } from "./queries";

/** This describes a row as the server sends it, with the named times as text. */
type Serialised<T, Times extends keyof T> = Omit<T, Times> & Record<Times, string>;

const iso = (millis: number) => new Date(millis).toISOString();
const millis = (time: string | null | undefined) => (time ? Date.parse(time) : null);

export interface AppTime {
  day: number;
  app: string;
  secs: number;
  /** This much of the time has lost its frames to the limits of age and size. */
  expiredSecs: number;
  /** This much of the time is estimated from a browser's or a shell's history. */
  estimatedSecs: number;
}

/** Returns the time in each app on each day. A frame that crosses midnight is split between the days. */
export async function timeByApp(days: Span[], signal: AbortSignal): Promise<AppTime[]> {
  const periods = days.map(({ from, to }) => ({ from: iso(from), to: iso(to) }));
  type Totals = Record<"secs" | "expired_secs" | "estimated_secs", number>;
  type Row = Totals & { start: string; app: string | null };
  const rows = await call<Row>("time_by_app", { periods }, signal);
  return rows.map(({ start, app, secs, expired_secs, estimated_secs }) => ({
    day: Date.parse(start),
    app: app ?? "Unknown",
    secs,
    expiredSecs: expired_secs,
    estimatedSecs: estimated_secs,
  }));
}

/**
 * Returns the parameters that limit a read to the part of `span` that lies in a context. Only a task's
 * context needs a scope. The others are filters on time and recording, which cost less.
 */
function within(span: Span, { scope }: Extent) {
  return {
    since: iso(Math.max(span.from, millis(scope.from) ?? span.from)),
    until: iso(Math.min(span.to, millis(scope.to) ?? span.to)),
    sessions: scope.session,
    scope: scope.sources ? scope : null,
  };
}

/** A stretch begins at `start`, in epoch milliseconds, and lasts for `secs`. */
export interface Stretch {
  start: number;
  secs: number;
}

export const endOf = ({ start, secs }: Stretch): number => start + secs * 1000;

/** Reads a row's time, and cuts off what lies outside the range that was asked for. */
function clipped<T extends Serialised<Stretch, "start">>(
  row: T,
  { since, until }: ReturnType<typeof within>,
): Omit<T, "start"> & Stretch {
  const began = Date.parse(row.start);
  const start = Math.max(began, Date.parse(since));
  const end = Math.min(began + row.secs * 1000, Date.parse(until));
  return { ...row, start, secs: (end - start) / 1000 };
}

export interface FrameSummary extends Stretch {
  id: number;
  app: string;
  /** The length of a frame from a browser's or a shell's history is an estimate. */
  estimated: boolean;
}

/** Returns the frames of a span in order, each only for its part within the span and the context. */
export async function framesIn(
  span: Span,
  extent: Extent,
  signal: AbortSignal,
): Promise<FrameSummary[]> {
  type Row = Omit<Serialised<FrameSummary, "start">, "app"> & { app: string | null };
  const range = within(span, extent);
  const rows = await call<Row>("frames_between", range, signal);
  return rows.map((row) => ({ ...clipped(row, range), app: row.app ?? "Unknown" }));
}

export interface Neighbours {
  before: number | null;
  after: number | null;
}

/** Works like `evidenceAround` for all history, but also finds work whose frames have expired. */
export async function workAround(span: Span, signal: AbortSignal): Promise<Neighbours> {
  const params = { since: iso(span.from), until: iso(span.to) };
  type Row = { before: string | null; after: string | null };
  const [[evidence], [tasks]] = await Promise.all([
    call<Row>("nearest_evidence", params, signal),
    call<Row>("nearest_tasks", params, signal),
  ]);
  // A task that ends at midnight belongs to the day before.
  const ended = tasks?.before ? Date.parse(tasks.before) - 1 : null;
  const afters = [evidence?.after, tasks?.after].flatMap((time) => millis(time) ?? []);
  // Evidence expires oldest first, so what is left of it is always nearer than expired work.
  return {
    before: millis(evidence?.before) ?? ended,
    after: afters.length > 0 ? Math.min(...afters) : null,
  };
}

/** Returns the nearest moments before and after a span that have a frame, an event or speech. */
export async function evidenceAround(
  span: Span,
  extent: Extent,
  signal: AbortSignal,
): Promise<Neighbours> {
  // The search for a recording's evidence must not run through the rest of the history.
  const { start, end } = extent.scope.session ? extent : { start: null, end: null };
  const from = start ? dayOf(start, -1).from : 0;
  const to = end ? dayOf(end, 1).to : Date.parse("3000-01-01");
  const { since: earliest, until: latest, ...filters } = within({ from, to }, extent);
  const params = { since: iso(span.from), until: iso(span.to), earliest, latest, ...filters };
  type Row = { before: string | null; after: string | null };
  const [row] = await call<Row>("nearest_evidence", params, signal);
  return { before: millis(row?.before), after: millis(row?.after) };
}

export interface TimelineEvent extends Stretch {
  /** This is the id of an utterance if `kind` is `speech`, and otherwise of an event. */
  id: number;
  kind: string;
  source: string | null;
  text: string | null;
}

/** Returns the events and speech of a span in order, without changes of focus. */
export async function eventsIn(
  span: Span,
  extent: Extent,
  signal: AbortSignal,
): Promise<TimelineEvent[]> {
  const range = within(span, extent);
  const rows = await call<Serialised<TimelineEvent, "start">>("events_between", range, signal);
  return rows.map((row) => clipped(row, range));
}

export const isSpeech = ({ kind }: TimelineEvent): boolean => kind === "speech";

export interface Task {
  id: string;
  start: number;
  secs: number;
  kind: string | null;
  topic: string;
  subject: string | null;
}

/** Returns the tasks of a span, each only for its part within the span. */
export async function tasksIn({ from, to }: Span, signal: AbortSignal): Promise<Task[]> {
  const params = { since: iso(from), until: iso(to) };
  const rows = await call<Serialised<Task, "start">>("tasks_between", params, signal);
  return rows.map((row) => ({ ...row, start: Date.parse(row.start) }));
}

export interface Highlight {
  label: "app" | "task" | "topic";
  id: string;
  name: string;
  secs: number;
}

/** Returns a recording's main apps, tasks and topics. */
export function highlights(session: number, signal: AbortSignal): Promise<Highlight[]> {
  return call("list_highlights", { scope: { session } }, signal);
}

export interface SessionProgress {
  start: number;
  /** This is the planned end, or null if the recording runs until it is stopped. */
  until: number | null;
  /** This is the title of the latest frame. */
  title: string | null;
}

export async function sessionProgress(
  session: number,
  signal: AbortSignal,
): Promise<SessionProgress | undefined> {
  type Row = { start: string; until: string | null; title: string | null };
  const [row] = await call<Row>("session_progress", { session }, signal);
  return row && { ...row, start: Date.parse(row.start), until: millis(row.until) };
}

export interface FrameSnippet {
  id: number;
  start: string;
  app: string | null;
  title: string | null;
  snippet: string | null;
}

/** Returns frames by id, newest first, each with the line that shows `words`. Repeats are left out. */
export function frameSnippets(
  ids: number[],
  words: string,
  signal: AbortSignal,
): Promise<FrameSnippet[]> {
  return call("frame_snippets", { ids, query: words }, signal);
}
