import type { Extent } from "./contexts";
import type { Paged } from "./documents";
import { call } from "./queries";
import type { EntityQuote } from "./schema";

/** These are the labels of entities, with the most informative first. */
export const LABELS = [
  "topic",
  "person",
  "file",
  "ticket",
  "pr",
  "project",
  "customer",
  "meeting",
  "app",
  "page",
  "symbol",
  "search",
  "site",
  "window",
  "task",
];

export interface Entity {
  id: string;
  label: string;
  name: string;
  secs: number;
  last: string | null;
  frames: number[];
  /** This is `llm` if a model added the entity. */
  source: string | null;
  traits: string[] | null;
}

export interface Relation {
  from: string;
  type: string;
  to: string;
  secs: number;
}

export interface Graph {
  entities: Entity[];
  relations: Relation[];
}

/** Returns the `limit` hottest entities, taking the labels in turn, and the relations among them. */
export async function overview(
  { scope }: Extent,
  labels: string[],
  limit: number,
  signal: AbortSignal,
): Promise<Graph> {
  const wanted = LABELS.filter((label) => labels.includes(label));
  const params = { labels: wanted, limit, scope };
  const [graph] = wanted.length > 0 ? await call<Graph>("graph_overview", params, signal) : [];
  return graph ?? { entities: [], relations: [] };
}

/** A neighbourhood has at most this many neighbours. */
export const MOST_NEIGHBOURS = 80;

export interface Neighbourhood {
  centre: Entity;
  formerNames: string[];
  /** This much of the centre's time is estimated from a browser's or a shell's history. */
  estimated: number;
  /** The strongest relation comes first. */
  neighbours: { entity: Entity; relation: Relation }[];
}

export async function neighbourhood(
  { scope }: Extent,
  id: string,
  signal: AbortSignal,
): Promise<Neighbourhood | null> {
  type Row = { entity: Entity; former_names: string[]; estimated_secs: number | null } & Pick<
    Neighbourhood,
    "neighbours"
  >;
  const [row] = await call<Row>("entity_details", { id, scope }, signal);
  if (!row) return null;
  const { entity: centre, former_names: formerNames, neighbours } = row;
  return { centre, formerNames, estimated: row.estimated_secs ?? 0, neighbours };
}

/** Returns the newest evidence that shows or names an entity, with one frame for each screen. */
export async function evidence(
  params: { id: string; scope?: Extent["scope"]; offset?: number; limit: number },
  signal: AbortSignal,
): Promise<Paged<EntityQuote>> {
  const rows = await call<EntityQuote & { total: number }>("entity_evidence", params, signal);
  return { total: rows[0]?.total ?? 0, rows };
}

export type EntitySummary = Pick<Entity, "id" | "label" | "name">;

export const MOST_FOUND = 500;

/** Returns the entities whose ids, names or former names match some words, best first. */
export function find(
  { scope }: Extent,
  words: string,
  signal: AbortSignal,
): Promise<(EntitySummary & { former_name: string | null })[]> {
  return call("find_entities", { query: words, scope }, signal);
}

export function entitiesById(ids: string[], signal: AbortSignal): Promise<EntitySummary[]> {
  return call("entity_names", { ids }, signal);
}

/** Returns the names of the hottest few topics, hottest first. */
export async function mainTopics(signal: AbortSignal): Promise<string[]> {
  const entities = await call<Pick<Entity, "id" | "name">>("main_entities", {}, signal);
  return entities.filter(({ id }) => id.startsWith("topic:")).map(({ name }) => name);
}
