// These functions read the week's review: where the time went, and what is still open.
import type { Span } from "../lib/format";
import { call } from "./queries";

const range = ({ from, to }: Span) => ({
  since: new Date(from).toISOString(),
  until: new Date(to).toISOString(),
});

/** This is the time on one project or, outside projects, on one kind of work. */
export interface ProjectTime {
  project: string | null;
  name: string | null;
  kind: string | null;
  secs: number;
  estimated_secs: number;
  /** These are the main windows and pages, each with its last frame unless that has expired. */
  places: { name: string; secs: number; last: string; frame: number | null }[];
  other_places: number;
}

export function timeByProject(week: Span, signal: AbortSignal): Promise<ProjectTime[]> {
  return call("time_by_project", range(week), signal);
}

export interface OpenCommand {
  time: string;
  command: string;
  place: string | null;
  output: string | null;
  frame: number;
}

export function openCommands(week: Span, signal: AbortSignal): Promise<OpenCommand[]> {
  return call("open_commands", range(week), signal);
}

export type FollowUp = {
  time: string;
  text: string;
  place: string;
  by: string | null;
} & ({ frame: number; utterance: null } | { frame: null; utterance: number });

export function openFollowUps(week: Span, signal: AbortSignal): Promise<FollowUp[]> {
  return call("open_follow_ups", range(week), signal);
}
