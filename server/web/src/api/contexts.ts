/** The argument of `USE scope(...)`. */
export interface Scope {
  session: number[] | null;
  from: string | null;
  to: string | null;
  /** For a task, its screens, meetings and memories. */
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

/** What narrows a read to one context. */
export interface Extent {
  scope: Scope;
  start: string | null;
  end: string | null;
}

export interface Context extends ContextSummary, Extent {
  /** The file that suits it best. */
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
