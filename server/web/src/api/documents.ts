// A subject is a document or an entity. Each has a page of its own.
import type { EvidenceKind } from "../lib/links";
import { call } from "./queries";
import type { Document } from "./schema";

/** A list shows this many rows at a time. */
export const PAGE = 30;

export interface Paged<T> {
  /** This counts the rows of all pages. */
  total: number;
  rows: T[];
}

async function paged<T>(name: string, params: object, signal: AbortSignal): Promise<Paged<T>> {
  const [page] = await call<Paged<T>>(name, { limit: PAGE, ...params }, signal);
  return page ?? { total: 0, rows: [] };
}

export interface Named {
  id: string;
  name: string;
}

export interface Listed extends Named {
  label: string;
  app?: string | null;
  kind?: string | null;
  url?: string | null;
  project?: string | null;
  secs?: number;
  /** Some of the time is estimated from a browser's or a shell's history. */
  estimated?: boolean;
  last: string | null;
  /** In the documents of an entity, this is false for one that only mentions it. */
  own?: boolean;
}

export interface Subject extends Listed {
  former_names: string[];
  secs: number;
  /** This counts its evidence, including any that has expired. */
  count: number;
  first: string | null;
  traits: string[] | null;
  activity: string | null;
  source: string | null;
}

/** Returns all that an id may mean. Only a short id can mean more than one thing. */
export function subjects(id: string, signal: AbortSignal): Promise<Subject[]> {
  return call("describe_subject", { id }, signal);
}

export interface Shelf {
  label: string;
  query: string | null;
  kind: string | null;
  order: string;
  offset: number;
}

export function library(shelf: Shelf, signal: AbortSignal): Promise<Paged<Listed>> {
  return paged("list_library", shelf, signal);
}

export function documentsOf(id: string, offset: number, signal: AbortSignal) {
  return paged<Listed>("entity_documents", { id, offset }, signal);
}

export type Passage = Document["passages"][number];

export async function passages(
  id: string,
  offset: number,
  signal: AbortSignal,
): Promise<Paged<Passage>> {
  const params = { document: id, offset, limit: PAGE };
  const [page] = await call<Document>("read_document", params, signal);
  return { total: page?.total ?? 0, rows: page?.passages ?? [] };
}

/** Maps the speakers of some passages to the people whom they stand for. */
export async function speakers(
  said: { speaker?: string | null }[],
  signal: AbortSignal,
): Promise<Map<string, Named>> {
  const labels = [...new Set(said.flatMap(({ speaker }) => speaker ?? []))];
  if (labels.length === 0) return new Map();
  const found = await call<Named & { label: string }>("find_speakers", { labels }, signal);
  return new Map(found.map((person) => [person.label, person]));
}

export interface PersonPassage {
  type: EvidenceKind;
  id: number | null;
  time: string;
  speaker: string | null;
  text: string;
  /** For a mention, this is the line that names the person. */
  line: string | null;
  document: Named | null;
}

export function personPassages(id: string, said: boolean, offset: number, signal: AbortSignal) {
  return paged<PersonPassage>("person_passages", { id, said, offset }, signal);
}

export type ActionKind = "edit" | "command" | "message";

export interface CitedLine {
  text: string;
  frame: number;
}

export interface Action {
  kind: ActionKind;
  ts: string;
  text: CitedLine[];
  before: CitedLine[];
  output: CitedLine[];
  outcome: string | null;
  directory: string | null;
  frame: number;
  source: string | null;
  document: Named;
}

export function actions(id: string, kind: ActionKind, offset: number, signal: AbortSignal) {
  return paged<Action>("subject_actions", { id, kind, offset }, signal);
}

export type ActionCounts = Partial<Record<ActionKind, number>>;

export async function actionCounts(id: string, signal: AbortSignal): Promise<ActionCounts> {
  const [row] = await call<{ counts: ActionCounts }>("subject_actions", { id }, signal);
  return row?.counts ?? {};
}

export interface Day {
  day: string;
  secs: number;
  estimated_secs: number;
  spoken_secs: number;
  first: string;
  count: number;
}

/** Returns the days on the browser's clock, newest first. */
export function days(id: string, signal: AbortSignal): Promise<Day[]> {
  return call("subject_days", { id }, signal);
}

export interface Related extends Paged<Listed & { first: string | null }> {
  label: string;
}

export function related(
  params: { id: string; labels: string[]; offset?: number; limit?: number },
  signal: AbortSignal,
): Promise<Related[]> {
  return call("subject_related", params, signal);
}
