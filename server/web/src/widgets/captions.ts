// This file keeps a crowded graph readable, as a map does. Captions stay at full size while the graph
// shrinks, and those that no longer fit are hidden until the user zooms in.
import type cytoscape from "cytoscape";

export const FONT_SIZE = 12;
export const CAPTION_WIDTH = 132;

/** Down to this zoom, every caption is shown and shrinks with the graph. */
const LEGIBLE_ZOOM = 0.9;
const HEIGHT = FONT_SIZE + 5;

type Area = cytoscape.BoundingBox12;

const meet = (a: Area, b: Area) => a.x1 < b.x2 && b.x1 < a.x2 && a.y1 < b.y2 && b.y1 < a.y2;

/** A chosen node comes first, then its neighbours, and then the nodes with the most edges. */
function rank(node: cytoscape.NodeSingular): number {
  const focus = node.hasClass("chosen") ? 2 : node.hasClass("far") ? 0 : 1;
  return focus * 1e6 + node.degree(false) + node.data("size") / 100;
}

/** Each node's `captionWidth` must hold the width of its caption at full size. */
export function placeCaptions(cy: cytoscape.Core): void {
  const zoom = cy.zoom();
  const nodes = cy.nodes();
  if (zoom >= LEGIBLE_ZOOM) return void nodes.removeStyle("font-size text-max-width label");
  const placed = nodes.map((node) => {
    const [{ x, y }, radius] = [node.renderedPosition(), (node.data("size") * zoom) / 2];
    const [half, top] = [node.data("captionWidth") / 2 + 3, y + radius];
    return {
      node,
      rank: rank(node),
      disc: { x1: x - radius, x2: x + radius, y1: y - radius, y2: top },
      caption: { x1: x - half, x2: x + half, y1: top, y2: top + HEIGHT },
    };
  });
  const taken: Area[] = [];
  cy.batch(() => {
    nodes.removeStyle("label");
    nodes.style({ "font-size": FONT_SIZE / zoom, "text-max-width": CAPTION_WIDTH / zoom });
    for (const { node, disc, caption } of placed.sort((a, b) => b.rank - a.rank)) {
      const covers = (other: (typeof placed)[number]) =>
        other.node !== node && !other.node.hasClass("far") && meet(caption, other.disc);
      const fits = !taken.some((area) => meet(caption, area)) && !placed.some(covers);
      if (fits || node.hasClass("chosen")) taken.push(caption, disc);
      else node.style("label", "");
    }
  });
}
