// These are the addresses of things that many pages lead to.
import { here, link } from "./router";

export const EVIDENCE = ["frame", "utterance", "event", "memory"] as const;
export type EvidenceKind = (typeof EVIDENCE)[number];

/** These changes to an address close the viewer. */
export const NO_EVIDENCE = Object.fromEntries([...EVIDENCE, "line"].map((name) => [name, null]));

/** Opens a piece of evidence over the current page, at the place that shows `line`. */
export function evidenceLink(kind: EvidenceKind, id: number, line?: string | null): string {
  return here({ ...NO_EVIDENCE, [kind]: id, line: line?.slice(0, 200) });
}

export function frameLink(id: number, line?: string | null): string {
  return evidenceLink("frame", id, line);
}

export function documentLink(id: string): string {
  return link("/document", { id });
}

/** Leads to the page of a person, a project or any other entity. */
export function entityLink(id: string): string {
  return link("/entity", { id });
}

export function searchLink(words: string): string {
  return link("/search", { q: words });
}
