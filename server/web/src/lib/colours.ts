// These are mid-tones, so they are legible in both themes.
const HUES = {
  indigo: "#6f6ae8",
  teal: "#1fab9b",
  orange: "#f0964a",
  pink: "#e5699f",
  blue: "#48a2ea",
  green: "#7db544",
  yellow: "#dcb528",
  purple: "#b273dd",
  red: "#e5605c",
  brown: "#ad8562",
};

export const GREY = "#9a9aa6";

const given = new Map<string, string>();

/**
 * Returns an app's colour, which stays the same until the page is reloaded. Colours are handed out
 * in order, so ask for the main apps first.
 */
export function appColour(app: string): string {
  const hues = Object.values(HUES);
  const colour = given.get(app) ?? hues[given.size % hues.length] ?? GREY;
  given.set(app, colour);
  return colour;
}

const LABELS = new Map([
  ["topic", HUES.indigo],
  ["person", HUES.pink],
  ["file", HUES.teal],
  ["ticket", HUES.orange],
  ["pr", HUES.green],
  ["project", HUES.purple],
  ["customer", HUES.red],
  ["meeting", HUES.yellow],
  ["page", HUES.blue],
  ["symbol", HUES.brown],
  ["app", "#66748f"],
  ["search", "#55cbd8"],
  ["site", "#3d73c4"],
  ["task", "#b9a8f2"],
]);

export function labelColour(label: string): string {
  return LABELS.get(label) ?? GREY;
}
