// These functions read one piece of evidence and what surrounds it.
import { sentence } from "../lib/format";
import type { EvidenceKind } from "../lib/links";
import { get } from "./client";
import { call } from "./queries";
import type { Frame } from "./schema";

interface Details {
  start: string;
  kind: string | null;
  app: string | null;
  meeting: string | null;
  source: string | null;
  text: string | null;
  document: string | null;
  /** This frame was on screen at the time. */
  frame: number | null;
  named: { label: "person" | "project"; id: string; name: string }[];
}

export interface Evidence extends Details {
  type: EvidenceKind;
  id: number;
  /** Only a frame has this. */
  screen?: Frame;
}

/** Returns null if there is no such evidence. */
export async function readEvidence(
  type: EvidenceKind,
  id: number,
  signal: AbortSignal,
): Promise<Evidence | null> {
  const [details] = await call<Details>("evidence_details", { type, id }, signal);
  if (!details) return null;
  if (type !== "frame") return { ...details, type, id };
  const screen = await get("/frames/{id}", { id, include_image: true }, signal);
  return { ...details, type, id, screen };
}

export interface Turn {
  id: number;
  start: string;
  speaker: string | null;
  text: string | null;
  /** These count the utterances that are left out before the first turn and after the last. */
  earlier: number;
  later: number;
}

export function conversationAround(
  id: number,
  reach: { before: number; after: number },
  signal: AbortSignal,
): Promise<Turn[]> {
  return call("conversation_around", { id, ...reach }, signal);
}

const EVENT_NAMES: Record<string, string> = {
  clipboard: "Copied text",
  typed: "Typed text",
  app_switch: "Switch of app",
  window_focus: "Switch of window",
  url_change: "Switch of page",
  idle_start: "Went away",
  idle_end: "Came back",
  session_start: "Recording began",
  session_stop: "Recording ended",
  gap_start: "Capture stopped",
  gap_end: "Capture went on",
};

/** Says in the user's words what an event of this kind is. */
export function eventName(kind: string | null): string {
  if (!kind) return "Event";
  return Object.hasOwn(EVENT_NAMES, kind) ? String(EVENT_NAMES[kind]) : sentence(kind);
}
