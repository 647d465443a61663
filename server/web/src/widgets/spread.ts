/** A node with its label, by its centre. */
export interface Box {
  x: number;
  y: number;
  width: number;
  height: number;
}

const ROUNDS = 300;
const GAP = 8;

/**
 * Stretches a layout over a rectangle, then pushes apart the boxes that overlap. A force layout
 * comes out round and leaves labels on one another; this makes every label readable at full size.
 */
export function spread(boxes: Box[], width: number, height: number): void {
  for (const [axis, size] of [
    ["x", width],
    ["y", height],
  ] as const) {
    const sorted = boxes.toSorted((a, b) => a[axis] - b[axis]);
    const least = sorted[0]?.[axis] ?? 0;
    const range = (sorted.at(-1)?.[axis] ?? 0) - least || 1;
    // Partly by rank, which thins a dense middle and draws outliers in.
    sorted.forEach((box, rank) => {
      box[axis] =
        size * ((0.4 * (box[axis] - least)) / range + (0.6 * (rank + 0.5)) / boxes.length);
    });
  }
  for (let round = 0, moved = true; round < ROUNDS && moved; round++) {
    // The last rounds may leave the rectangle, so that a crowd that cannot fit still comes apart.
    if (round < ROUNDS / 2) for (const box of boxes) confine(box, width, height);
    moved = false;
    boxes.forEach((one, index) => {
      for (const other of boxes.slice(index + 1)) moved = separate(one, other) || moved;
    });
  }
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
