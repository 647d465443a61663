import { useLayoutEffect, useState } from "preact/hooks";

export interface Store<T> {
  get(): T;
  set(value: T): void;
  listeners: Set<(value: T) => void>;
}

/** Creates a value that the whole page shares and can listen to. */
export function store<T>(initial: T): Store<T> {
  let current = initial;
  const listeners = new Set<(value: T) => void>();
  return {
    listeners,
    get: () => current,
    set(value) {
      current = value;
      for (const listener of listeners) listener(value);
    },
  };
}

export function useStore<T>(shared: Store<T>): T {
  const [, show] = useState(shared.get());
  useLayoutEffect(() => {
    shared.listeners.add(show);
    show(shared.get());
    return () => shared.listeners.delete(show);
  }, [shared]);
  return shared.get();
}

/** Creates a store of text that all tabs share and that lasts between visits, if the browser allows. */
export function persistentStore(name: string): Store<string> {
  const key = `chronicle.${name}`;
  const shared = store("");
  try {
    const stored = () => localStorage.getItem(key) ?? "";
    const follow = () => stored() === shared.get() || shared.set(stored());
    follow();
    shared.listeners.add((value) => {
      if (value === stored()) return;
      if (value) localStorage.setItem(key, value);
      else localStorage.removeItem(key);
    });
    addEventListener("storage", follow);
    // A page that the back button restores has missed the events.
    addEventListener("pageshow", follow);
  } catch {
    // Storage is blocked, so the value lasts only for this visit.
  }
  return shared;
}
