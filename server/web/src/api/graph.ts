import { post, rows } from "./client";
import type { Extent } from "./contexts";

/** The kinds of entity, the most telling first. */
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
  last: number | null;
  frames: number[];
  /** `llm` if a model made it. */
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

const entity = (n: string) => `{
  id: ${n}.id, label: labels(${n})[0], name: coalesce(${n}.name, ${n}.id), secs: coalesce(${n}.secs, 0),
  last: ${n}.last.epochMillis, frames: coalesce(${n}.frames, []), source: ${n}.source,
  traits: ${n}.traits
}`;

const RELATION =
  "{from: startNode(r).id, type: type(r), to: endNode(r).id, secs: coalesce(r.secs, 0)}";

/** Edges to evidence and screens. A hub has one for each frame, so they are never followed. */
const CITATIONS = ["seen_in", "captured", "has_screen", "holds", "next", "includes"];

/** The other types as a pattern; users and models can add their own. */
async function relationTypes(signal: AbortSignal): Promise<string> {
  const query = "CALL db.relationshipTypes() YIELD relationshipType AS name RETURN name";
  const names = (await rows<{ name: string }>(query, {}, signal)).map(({ name }) => name);
  const wanted = new Set(["co_occurs", ...names.filter((name) => !CITATIONS.includes(name))]);
  return [...wanted].map((name) => `\`${name.replaceAll("`", "``")}\``).join("|");
}

/** The `most` entities that matter now, taking the labels in turn, and the relations among them. */
export async function overview(
  { scope }: Extent,
  labels: string[],
  most: number,
  signal: AbortSignal,
): Promise<Graph> {
  const hottest = LABELS.filter((label) => labels.includes(label)).map(
    (label) => `MATCH (n:${label}) WHERE n.heat IS NOT NULL
      WITH n ORDER BY n.heat DESC LIMIT $most RETURN collect(n) AS best`,
  );
  if (hottest.length === 0) return { entities: [], relations: [] };
  const query = `
    USE scope($scope)
    CALL () { ${hottest.join(" UNION ALL ")} }
    UNWIND range(0, size(best) - 1) AS place
    WITH best[place] AS n, place ORDER BY place, n.heat DESC LIMIT $most
    WITH collect(n) AS shown
    RETURN [n IN shown | ${entity("n")}] AS entities, COLLECT {
      UNWIND shown AS a
      MATCH (a)-[r:${await relationTypes(signal)}]->(b) WHERE b IN shown AND a <> b
      RETURN ${RELATION}
    } AS relations`;
  const [graph] = await rows<Graph>(query, { scope, most }, signal);
  return graph ?? { entities: [], relations: [] };
}

export interface Neighbourhood {
  centre: Entity;
  /** One frame of each of the latest screens that show it. */
  sightings: number[];
  /** Strongest first. */
  neighbours: { entity: Entity; relation: Relation }[];
}

export async function neighbourhood(
  { scope }: Extent,
  id: string,
  signal: AbortSignal,
): Promise<Neighbourhood | null> {
  const query = `
    USE scope($scope)
    CALL history.find($id) YIELD node
    RETURN ${entity("node")} AS centre, COLLECT {
      MATCH (node)-[shown:holds|has_screen]-(:screen)
      RETURN shown.frames[0] ORDER BY shown.last DESC LIMIT 6
    } AS sightings, COLLECT {
      MATCH (node)-[r:${await relationTypes(signal)}]-(other)
      WITH r, other ORDER BY r.heat DESC LIMIT 80
      WITH r, other WHERE other <> node AND other.id IS :: STRING NOT NULL
      RETURN {entity: ${entity("other")}, relation: ${RELATION}}
    } AS neighbours
    LIMIT 1`;
  return (await rows<Neighbourhood>(query, { scope, id }, signal))[0] ?? null;
}

export type Found = Pick<Entity, "id" | "label" | "name">;

export function find(
  { scope }: Extent,
  words: string,
  label: string | null,
  signal: AbortSignal,
): Promise<Found[]> {
  const query = `
    CALL find_entities($words, $label, $scope) YIELD id, label, name
    RETURN id, label, name LIMIT 30`;
  return rows(query, { words, label, scope }, signal);
}

export interface Edit {
  id: number;
  text: string;
}

/** The edits in force, newest first. */
export function edits(most: number, signal?: AbortSignal): Promise<Edit[]> {
  const query = "CALL history.edits() YIELD id, text RETURN id, text ORDER BY id DESC LIMIT $most";
  return rows(query, { most }, signal);
}

/** Takes an entity out of the graph, as an edit that can be undone. Its evidence stays. */
export async function drop(id: string): Promise<void> {
  const query =
    "CALL history.find($id) YIELD node WITH node WHERE node.id = $id DETACH DELETE node";
  await post("/query", { query, params: { id }, write: true });
}
