import { persistentStore, store } from "./store";

/** `light`, `dark`, or empty to follow the system. */
export const themeChoice = persistentStore("theme");

/** The page's colours, for what is drawn on a canvas. */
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
