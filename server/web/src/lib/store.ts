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

/** Creates a store of text that is kept between visits, if the browser allows that. */
export function persistentStore(name: string): Store<string> {
  const key = `chronicle.${name}`;
  const shared = store("");
  try {
    shared.set(localStorage.getItem(key) ?? "");
    shared.listeners.add((value) =>
      value ? localStorage.setItem(key, value) : localStorage.removeItem(key),
    );
  } catch {
    // Storage is blocked, so the value lasts only for this visit.
  }
  return shared;
}
