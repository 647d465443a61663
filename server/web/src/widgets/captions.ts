// This file keeps a crowded graph readable, as a map does. Captions stay at full size while the graph
// shrinks, and those that no longer fit are hidden until the user zooms in.
import type cytoscape from "cytoscape";

export const FONT_SIZE = 12;
export const CAPTION_WIDTH = 132;

/** Down to this zoom, every caption is shown and shrinks with the graph. */
const LEGIBLE_ZOOM = 0.9;
const HEIGHT = FONT_SIZE + 6;

type Area = cytoscape.BoundingBox12;

const meet = (a: Area, b: Area) => a.x1 < b.x2 && b.x1 < a.x2 && a.y1 < b.y2 && b.y1 < a.y2;

/** A chosen node comes first, then its neighbours, and then the nodes with the most edges. */
function rank(node: cytoscape.NodeSingular): number {
  const focus = node.hasClass("chosen") ? 2 : node.hasClass("far") ? 0 : 1;
  return focus * 1e6 + node.degree(false) + node.data("size") / 100;
}

/** Each of these classes moves a caption from its usual place below its node, or hides it. */
export const CAPTION_STYLES: cytoscape.StylesheetJson = [
  { selector: ".above", style: { "text-valign": "top", "text-margin-y": -2 } },
  { selector: ".right, .left", style: { "text-valign": "center", "text-margin-y": 0 } },
  { selector: ".right", style: { "text-halign": "right", "text-margin-x": 3 } },
  { selector: ".left", style: { "text-halign": "left", "text-margin-x": -3 } },
  { selector: ".unnamed", style: { label: "" } },
];

/** Returns the areas in which a caption could go, with their classes, best first. */
function places(disc: Area, width: number): [string, Area][] {
  const area = (x1: number, y1: number) => ({ x1, y1, x2: x1 + width, y2: y1 + HEIGHT });
  const [centred, level] = [(disc.x1 + disc.x2 - width) / 2, (disc.y1 + disc.y2 - HEIGHT) / 2];
  return [
    ["", area(centred, disc.y2)],
    ["above", area(centred, disc.y1 - HEIGHT)],
    ["right", area(disc.x2, level)],
    ["left", area(disc.x1 - width, level)],
  ];
}

/** Each node's `captionWidth` must hold the width of its caption at full size. */
export function placeCaptions(cy: cytoscape.Core): void {
  const zoom = cy.zoom();
  const nodes = cy.nodes().removeClass("above right left unnamed");
  if (zoom >= LEGIBLE_ZOOM) return void nodes.removeStyle("font-size text-max-width");
  const all = nodes.map((node) => {
    const [{ x, y }, radius] = [node.renderedPosition(), (node.data("size") * zoom) / 2];
    const disc = { x1: x - radius, x2: x + radius, y1: y - radius, y2: y + radius };
    return { node, disc, rank: rank(node) };
  });
  // A caption may cover a node that has faded into the background.
  const taken = all.filter(({ node }) => !node.hasClass("far")).map(({ disc }) => disc);
  const width = cy.width();
  cy.batch(() => {
    nodes.style({ "font-size": FONT_SIZE / zoom, "text-max-width": CAPTION_WIDTH / zoom });
    for (const { node, disc } of all.sort((a, b) => b.rank - a.rank)) {
      const options = places(disc, node.data("captionWidth") + 4);
      const isFree = ([side, area]: [string, Area]) =>
        !(side && (area.x1 < 0 || area.x2 > width)) &&
        !taken.some((other) => other !== disc && meet(area, other));
      const place = options.find(isFree) ?? (node.hasClass("chosen") ? options[0] : undefined);
      if (place) taken.push(place[1]);
      node.addClass(place?.[0] ?? "unnamed");
    }
  });
}
