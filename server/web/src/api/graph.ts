import type { Extent } from "./contexts";
import { call } from "./queries";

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

export interface Neighbourhood {
  centre: Entity;
  /** This has one frame from each of the latest screens that show the entity. */
  screenFrames: number[];
  /** The strongest relation comes first. */
  neighbours: { entity: Entity; relation: Relation }[];
}

export async function neighbourhood(
  { scope }: Extent,
  id: string,
  signal: AbortSignal,
): Promise<Neighbourhood | null> {
  type Row = { entity: Entity; frames: number[] } & Pick<Neighbourhood, "neighbours">;
  const [row] = await call<Row>("entity_details", { id, scope }, signal);
  return row ? { centre: row.entity, screenFrames: row.frames, neighbours: row.neighbours } : null;
}

export type EntitySummary = Pick<Entity, "id" | "label" | "name">;

/** Returns the 30 entities whose ids or names best match some words. */
export async function find(
  { scope }: Extent,
  words: string,
  signal: AbortSignal,
): Promise<EntitySummary[]> {
  return (await call<EntitySummary>("find_entities", { query: words, scope }, signal)).slice(0, 30);
}

export function entitiesById(ids: string[], signal: AbortSignal): Promise<EntitySummary[]> {
  return call("entity_names", { ids }, signal);
}

/** Returns the names of the hottest few topics, hottest first. */
export async function mainTopics(signal: AbortSignal): Promise<string[]> {
  const entities = await call<Pick<Entity, "id" | "name">>("main_entities", {}, signal);
  return entities.filter(({ id }) => id.startsWith("topic:")).map(({ name }) => name);
}
