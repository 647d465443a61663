import { useMemo, useState } from "preact/hooks";
import { GraphCanvas } from "../../graph/canvas";
import { size } from "../../graph/drawing";
import { labelColour } from "../../lib/colours";
import { count } from "../../lib/format";
import { Dot } from "../../ui/basics";
import type { Drawing } from "../../widgets/network";
import { type Node, nodeName, type Relationship } from "./values";

const MOST_NODES = 100;
const MOST_EDGES = 500;
/** A graph with more nodes than this gets a taller canvas. */
const FEW_NODES = 36;

interface Elements {
  nodes: Node[];
  relationships: Relationship[];
}

function draw({ nodes, relationships }: Elements): Drawing {
  const shown = nodes.slice(0, MOST_NODES);
  const ids = new Set(shown.map(({ $node }) => $node));
  const secs = ({ properties }: Node) => Math.max(0, Number(properties.secs) || 0);
  const longest = Math.max(...shown.map(secs));
  const between = relationships.filter(({ start, end }) => ids.has(start) && ids.has(end));
  return {
    nodes: shown.map((node) => ({
      id: `${node.$node}`,
      name: nodeName(node),
      colour: labelColour(node.labels[0] ?? ""),
      size: size(secs(node), longest),
    })),
    edges: between.slice(0, MOST_EDGES).map(({ start, end, type }) => ({
      source: `${start}`,
      target: `${end}`,
      name: type,
      directed: true,
      width: 1.5,
    })),
  };
}

export function ResultGraph({
  nodes,
  relationships,
  onOpen,
}: Elements & { onOpen(node: Node): void }) {
  const drawing = useMemo(() => draw({ nodes, relationships }), [nodes, relationships]);
  const [hovered, setHovered] = useState<string | null>(null);
  const labels = new Set(nodes.slice(0, MOST_NODES).flatMap(({ labels }) => labels[0] ?? []));
  const open = (id: string | null) =>
    nodes.filter(({ $node }) => `${$node}` === id).forEach(onOpen);
  const isCrowded = drawing.nodes.length > FEW_NODES;
  const isCut = drawing.nodes.length < nodes.length || drawing.edges.length < relationships.length;
  return (
    <div class={isCrowded ? "stack crowded" : "stack"}>
      {isCut && (
        <small>
          Showing {drawing.nodes.length} of {count(nodes.length, "node")} and {drawing.edges.length}{" "}
          of {count(relationships.length, "edge")}. The table has them all.
        </small>
      )}
      <GraphCanvas
        drawing={drawing}
        selected={hovered}
        hint={isCrowded ? "Zoom in for more names." : "Click a node for its properties."}
        onSelect={open}
        onHover={setHovered}
      />
      <div class="row">
        {[...labels].sort().map((label) => (
          <small key={label} class="row tight">
            <Dot colour={labelColour(label)} />
            {label}
          </small>
        ))}
      </div>
    </div>
  );
}
