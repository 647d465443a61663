// These functions handle the values of a result, which have the JSON form of
// `chronicle query --format json`.
import type { QueryResult } from "../../api/schema";

export interface Node {
  $node: number;
  labels: string[];
  properties: Record<string, unknown>;
}

export interface Relationship {
  $rel: number;
  type: string;
  start: number;
  end: number;
  properties: Record<string, unknown>;
}

function has<T>(value: unknown, key: string, companion?: string): value is T {
  return (
    typeof value === "object" &&
    value !== null &&
    key in value &&
    (!companion || companion in value)
  );
}

export const isNumber = (value: unknown) => ["number", "bigint"].includes(typeof value);
export const isNode = (value: unknown) => has<Node>(value, "$node", "labels");
export const isRelationship = (value: unknown) => has<Relationship>(value, "$rel", "type");

export function nodeName({ properties: { name, title, id }, labels, $node }: Node): string {
  return String(name ?? title ?? `${labels[0] ?? "node"} ${id ?? $node}`);
}

/**
 * Writes a value on one line. A string gets quotes only if it is nested in another value. A node is
 * only named, unless it is wanted `whole`.
 */
export function written(value: unknown, whole = false, nested = false): string {
  const inner = (item: unknown) => written(item, whole, true);
  const listed = (properties: object) =>
    Object.keys(properties).length > 0 ? ` ${inner(properties)}` : "";
  if (typeof value === "string") return nested ? JSON.stringify(value) : value;
  if (typeof value !== "object" || value === null) return String(value);
  if (Array.isArray(value)) return `[${value.map(inner).join(", ")}]`;
  if (isNode(value)) {
    const labels = value.labels.map((label) => `:${label}`).join("");
    return `(${labels}${whole ? listed(value.properties) : ` ${nodeName(value)}`})`;
  }
  if (isRelationship(value)) return `[:${value.type}${listed(value.properties)}]`;
  if (has<{ $float: string }>(value, "$float")) return String(value.$float);
  if (has<{ $point: unknown }>(value, "$point")) return `point(${inner(value.$point)})`;
  if (has<{ $path: unknown }>(value, "$path") && Array.isArray(value.$path)) {
    const step = (part: unknown, index: number, path: Node[]) => {
      if (!isRelationship(part)) return inner(part);
      return part.start === path[index - 1]?.$node ? `-${inner(part)}->` : `<-${inner(part)}-`;
    };
    return value.$path.map(step).join("");
  }
  const entries = Object.entries(value).map(([key, item]) => `${key}: ${inner(item)}`);
  return `{${entries.join(", ")}}`;
}

/** Collects every node and relationship in the rows, however deeply they are nested. */
export function elements(rows: unknown): { nodes: Node[]; relationships: Relationship[] } {
  const [nodes, relationships] = [new Map<number, Node>(), new Map<number, Relationship>()];
  function visit(value: unknown): void {
    if (isNode(value)) nodes.set(value.$node, value);
    else if (isRelationship(value)) relationships.set(value.$rel, value);
    else if (typeof value === "object" && value !== null) Object.values(value).forEach(visit);
  }
  visit(rows);
  return { nodes: [...nodes.values()], relationships: [...relationships.values()] };
}

export function csv({ columns, rows }: QueryResult): string {
  const cell = (value: unknown) => {
    if (value === null || isNumber(value)) return value ?? "";
    // A spreadsheet would run screen text that begins like a formula.
    const text = written(value, true).replace(/^\s*[=+\-@]/, "'$&");
    return `"${text.replaceAll('"', '""')}"`;
  };
  return [columns, ...rows].map((row) => `${row.map(cell).join(",")}\r\n`).join("");
}
