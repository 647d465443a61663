import type { Graph, Neighbourhood, Relation } from "../api/graph";
import { labelColour } from "../lib/colours";
import type { Drawing } from "../widgets/network";

/**
 * Every entity keeps this many edges, plus any that connect two groups. Drawing all edges would
 * make the graph unreadable.
 */
const EDGES_EACH = 2;
const EXPANSION = 10;

const OBSERVED = new Set(
  "has_window visited on_site searched shows about co_occurs switched_to then spoke_in discussed copied typed".split(
    " ",
  ),
);

/** Returns a node's diameter, so that its area grows with the time spent. */
export function size(secs: number, longest: number): number {
  return 13 + 29 * Math.sqrt(secs / (longest || 1));
}

/**
 * Returns the graph with an entity added, along with its strongest neighbours that were missing.
 */
export function expanded(graph: Graph, { centre, neighbours }: Neighbourhood): Graph {
  const entities = new Map(graph.entities.map((entity) => [entity.id, entity])).set(
    centre.id,
    centre,
  );
  const most = entities.size + EXPANSION;
  for (const { entity } of neighbours) if (entities.size < most) entities.set(entity.id, entity);
  const relations = neighbours.filter(({ entity }) => entities.has(entity.id));
  return {
    entities: [...entities.values()],
    relations: [...graph.relations, ...relations.map(({ relation }) => relation)],
  };
}

/** Chooses the nodes and edges to draw. The selected entity shows all of its edges. */
export function drawing({ entities, relations }: Graph, selected: string | null): Drawing {
  const spent = new Map(entities.map(({ id, secs }) => [id, secs]));
  const longest = Math.max(...spent.values());
  // An edge's time is measured relative to that of its two ends, or else every edge would lead to
  // the busiest app. An asserted edge has no time, and ranks first.
  const strength = ({ from, to, type, secs }: Relation) =>
    OBSERVED.has(type) ? secs / Math.sqrt((spent.get(from) || 1) * (spent.get(to) || 1)) : 2;
  const degrees = new Map<string, number>();
  const joined = new Map<string, string>();
  const group = (id: string): string => (joined.has(id) ? group(joined.get(id) as string) : id);
  const edges = new Map<string, Drawing["edges"][number]>();
  for (const relation of relations.toSorted((a, b) => strength(b) - strength(a))) {
    const { from, to, type } = relation;
    const pair = JSON.stringify([from, to].sort());
    if (edges.has(pair)) continue;
    const bridges = group(from) !== group(to);
    const wanted =
      bridges ||
      !OBSERVED.has(type) ||
      [from, to].some((id) => (degrees.get(id) ?? 0) < EDGES_EACH);
    if (bridges) joined.set(group(from), group(to));
    if (wanted) for (const id of [from, to]) degrees.set(id, (degrees.get(id) ?? 0) + 1);
    else if (from !== selected && to !== selected) continue;
    const [directed, width] = [type !== "co_occurs", 1 + Math.min(1, strength(relation)) / 2];
    edges.set(pair, { source: from, target: to, name: type, directed, width, spare: !wanted });
  }
  return {
    nodes: entities.map(({ id, name, label, secs }) => ({
      id,
      name,
      colour: labelColour(label),
      size: size(secs, longest),
    })),
    edges: [...edges.values()],
  };
}
