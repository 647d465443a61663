import { sentence } from "../lib/format";

export function labelName(label: string): string {
  return label === "pr" ? "PR" : sentence(label);
}

export function labelPlural(label: string): string {
  return label === "person" ? "People" : `${labelName(label)}${label === "search" ? "es" : "s"}`;
}

/** Each type of edge has words for the entity that it leads to, and for the one it comes from. */
const RELATIONS = new Map([
  ["co_occurs", ["seen with", "seen with"]],
  ["about", ["its topic", "about it"]],
  ["copied", ["copied here", "copied in"]],
  ["typed", ["typed here", "typed in"]],
  ["discussed", ["discussed", "discussed in"]],
  ["has_window", ["its window", "its app"]],
  ["visited", ["visited", "visited in"]],
  ["on_site", ["its site", "its page"]],
  ["searched", ["searched for", "searched on"]],
  ["shows", ["shown here", "shown in"]],
  ["spoke_in", ["spoke in", "spoke"]],
  ["switched_to", ["switched to", "switched from"]],
  ["then", ["opened next", "opened before"]],
]);

/** Says what the entity at the other end of an edge is to the one at this end. */
export function relationName(type: string, outgoing: boolean): string {
  const known = RELATIONS.get(type)?.[outgoing ? 0 : 1];
  return known ?? `${outgoing ? "→" : "←"} ${type.replaceAll("_", " ")}`;
}

/** Turns names into the words of a search that marks each of them as a whole. */
export function phrases(names: string[]): string {
  return names.map((name) => `"${name.replaceAll('"', " ")}"`).join(" ");
}
