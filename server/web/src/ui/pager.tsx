import { count } from "../lib/format";
import { go, here } from "../lib/router";
import { Button } from "./basics";

/** Moves between pages of results by setting `offset=` in the address. */
export function Pager({ offset, size, total }: { offset: number; size: number; total: number }) {
  if (offset === 0 && total <= size) return null;
  const turn = (to: number) => () => {
    go(here({ offset: to > 0 ? to : null }));
    scrollTo(0, 0);
  };
  return (
    <nav class="row" aria-label="More">
      <small class="grow">
        {count(Math.min(offset + 1, total))}–{count(Math.min(offset + size, total))} of{" "}
        {count(total)}
      </small>
      <Button repeats disabled={offset === 0} onClick={turn(offset - size)}>
        Previous
      </Button>
      <Button repeats disabled={offset + size >= total} onClick={turn(offset + size)}>
        Next
      </Button>
    </nav>
  );
}
