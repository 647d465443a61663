export interface Pipe {
  name: string;
  description: string | null;
  enabled: boolean;
  /** This is true for a pipe that ships with Chronicle and has no file of its own yet. */
  builtin: boolean;
  schedule: string;
  when: string | null;
  query: string | null;
  preset: string | null;
  prompt: string | null;
  period: string | null;
  context: string | null;
  format: string | null;
  output: string;
  next: string | null;
  problem: string | null;
  last: { time: string; ok: boolean; path: string | null; error: string | null } | null;
}

export function pipePath({ name }: Pick<Pipe, "name">): string {
  return `/pipes/${encodeURIComponent(name)}`;
}
