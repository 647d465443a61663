import { sentence } from "../lib/format";

export function labelName(label: string): string {
  return label === "pr" ? "PR" : sentence(label);
}

export function labelPlural(label: string): string {
  return label === "person" ? "People" : `${labelName(label)}${label === "search" ? "es" : "s"}`;
}
