/** A scope selects part of the history. It is the argument of `USE scope(...)`. */
export interface Scope {
  session: number[] | null;
  from: string | null;
  to: string | null;
  /** A task's scope lists the ids of its screens, meetings and memories. */
  sources?: string[];
}

export interface ContextSummary {
  id: string;
  kind: "all" | "recording" | "recordings" | "range" | "task";
  name: string;
  saved: boolean;
  task: string | null;
  sessions: number[];
  since: string | null;
  until: string | null;
  running: boolean;
  start: string | null;
  end: string | null;
  secs: number | null;
  frames: number | null;
}

/** An extent has the fields that limit a read to one context. */
export interface Extent {
  scope: Scope;
  start: string | null;
  end: string | null;
}

export interface Context extends ContextSummary, Extent {
  /** This names the context file that suits the context best. */
  preset: string;
}

export const EVERYTHING: Extent = {
  scope: { session: null, from: null, to: null },
  start: null,
  end: null,
};

export interface Preset {
  name: string;
  title: string;
  about: string;
}

export interface ContextFile {
  filename: string;
  markdown: string;
  model: string | null;
  fallback: string | null;
}
