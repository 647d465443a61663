import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { count } from "../../lib/format";

interface ShortlistProps<T> {
  label: string;
  items: T[];
  most: number;
  children(item: T): ComponentChildren;
}

/** Lists the first few items, and all of them on request. */
export function Shortlist<T>({ label, items, most, children }: ShortlistProps<T>) {
  const [isWhole, setWhole] = useState(false);
  // A button would take as much room as a single item that it hides.
  const isLong = items.length > most + 1;
  return (
    <>
      <ul class="list" aria-label={label}>
        {(isLong && !isWhole ? items.slice(0, most) : items).map(children)}
      </ul>
      {isLong && (
        <button
          type="button"
          class="show-more"
          aria-expanded={isWhole}
          onClick={() => setWhole(!isWhole)}
        >
          {isWhole ? "Show fewer" : `Show ${count(items.length - most)} more`}
        </button>
      )}
    </>
  );
}
