// This file places the nodes of a graph. The same graph always gets the same layout.
import { forceLink, forceManyBody, forceSimulation, forceX, forceY } from "d3-force";

/** A box covers a node and its label, and is positioned by its centre. */
export interface Box {
  x: number;
  y: number;
  width: number;
  height: number;
}

const ROUNDS = 300;
const GAP = 8;

/**
 * Places boxes in a rectangle. Linked boxes are close together and none overlap, so every label can
 * be read at full size. `links` are pairs of indexes.
 */
export function layOut(
  boxes: Box[],
  links: [number, number][],
  width: number,
  height: number,
): void {
  const wide = Math.sqrt(width / height);
  const repulsion = forceManyBody();
  const simulation = forceSimulation(boxes)
    .stop()
    .force("links", forceLink(links.map(([source, target]) => ({ source, target }))).distance(60))
    .force("repulsion", repulsion)
    .force("x", forceX().strength(0.1 / wide))
    .force("y", forceY().strength(0.1 * wide));
  // With little repulsion at first, nodes can pass one another, and the edges untangle.
  for (const strength of [-20, -80, -400]) {
    repulsion.strength(strength);
    simulation.alpha(1).tick(ROUNDS / 2);
  }
  stretch(boxes, "x", width);
  stretch(boxes, "y", height);
  for (let round = 0, moved = true; round < ROUNDS && moved; round++) {
    // In the last rounds boxes may leave the rectangle, so that they still separate if there are
    // too many to fit.
    if (round < ROUNDS / 2) for (const box of boxes) confine(box, width, height);
    moved = false;
    boxes.forEach((one, index) => {
      for (const other of boxes.slice(index + 1)) moved = separate(one, other) || moved;
    });
  }
}

/**
 * Spreads boxes along one axis, partly by position and partly by rank. Using the rank thins out a
 * dense middle and pulls outliers in.
 */
function stretch(boxes: Box[], axis: "x" | "y", size: number): void {
  const sorted = boxes.toSorted((a, b) => a[axis] - b[axis]);
  const least = sorted[0]?.[axis] ?? 0;
  const range = (sorted.at(-1)?.[axis] ?? 0) - least || 1;
  sorted.forEach((box, rank) => {
    box[axis] = size * ((0.6 * (box[axis] - least)) / range + (0.4 * (rank + 0.5)) / boxes.length);
  });
}

function confine(box: Box, width: number, height: number): void {
  box.x = Math.min(Math.max(box.x, box.width / 2), width - box.width / 2);
  box.y = Math.min(Math.max(box.y, box.height / 2), height - box.height / 2);
}

function separate(one: Box, other: Box): boolean {
  const across = (one.width + other.width) / 2 + GAP - Math.abs(one.x - other.x);
  const down = (one.height + other.height) / 2 + GAP - Math.abs(one.y - other.y);
  if (across <= 0 || down <= 0) return false;
  const axis = across < down ? "x" : "y";
  const push = (Math.min(across, down) / 2 + 0.5) * (one[axis] < other[axis] ? -1 : 1);
  one[axis] += push;
  other[axis] -= push;
  return true;
}
