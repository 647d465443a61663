import { persistentStore, store } from "./store";

/** The choice is `light`, `dark`, or empty to follow the system. */
export const themeChoice = persistentStore("theme");

/** A palette holds the theme's colours for drawing on a canvas, which cannot use CSS variables. */
export interface Palette {
  text: string;
  muted: string;
  line: string;
  surface: string;
  accent: string;
}

export const palette = store<Palette>({ text: "", muted: "", line: "", surface: "", accent: "" });

function apply(): void {
  document.documentElement.style.colorScheme = themeChoice.get();
  const probe = document.body.appendChild(document.createElement("i"));
  const resolve = (name: string) => {
    probe.style.color = `var(--${name})`;
    return getComputedStyle(probe).color;
  };
  palette.set({
    text: resolve("text"),
    muted: resolve("muted"),
    line: resolve("line-strong"),
    surface: resolve("surface"),
    accent: resolve("accent"),
  });
  probe.remove();
}

export function followTheme(): void {
  apply();
  themeChoice.listeners.add(apply);
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", apply);
}
