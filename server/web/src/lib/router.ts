// A page's address comes after the `#`, because the paths belong to the API. This also keeps
// searches out of any proxy's log.
import { store, useStore } from "./store";

export interface Route {
  path: string[];
  params: URLSearchParams;
}

export type Params = Record<string, string | number | boolean | null | undefined>;

function parse(): Route {
  const [path = "", ...query] = location.hash.replace(/^#/, "").split("?");
  return { path: path.split("/").filter(Boolean), params: new URLSearchParams(query.join("?")) };
}

const route = store(parse());
addEventListener("hashchange", () => route.set(parse()));

export function useRoute(): Route {
  return useStore(route);
}

/** Builds a query string such as `?a=1`, and leaves out empty values. */
export function queryString(params: Params): string {
  const given = Object.entries(params).filter(([, value]) => value != null && value !== "");
  const text = new URLSearchParams(given.map(([name, value]) => [name, String(value)])).toString();
  return text && `?${text}`;
}

export function link(path: string, params: Params = {}): string {
  return `#${path}${queryString(params)}`;
}

/** Returns a link to the current page with some parameters changed. */
export function here(changes: Params): string {
  const { path, params } = route.get();
  return link(`/${path.join("/")}`, { ...Object.fromEntries(params), ...changes });
}

export function go(href: string, how: "push" | "replace" = "push"): void {
  if (href === location.hash) return;
  history[how === "push" ? "pushState" : "replaceState"](null, "", href);
  route.set(parse());
}
