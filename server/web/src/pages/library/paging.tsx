import type { ComponentChildren } from "preact";
import { PAGE, type Paged } from "../../api/documents";
import { useLoad } from "../../lib/load";
import { go, here, useRoute } from "../../lib/router";
import { Button } from "../../ui/basics";
import { Pager } from "../../ui/pager";
import { Await } from "../../ui/states";

interface PagesProps<P> {
  read(offset: number, signal: AbortSignal): Promise<P>;
  /** The list is read again whenever this changes. */
  of?: unknown;
  empty: ComponentChildren;
  children(page: P): ComponentChildren;
}

/** Shows the page of a list that `offset=` in the address names, and the way to the others. */
export function Pages<P extends Paged<unknown>>({ read, of, empty, children }: PagesProps<P>) {
  const wanted = Number(useRoute().params.get("offset"));
  const offset = Number.isInteger(wanted) && wanted > 0 && wanted < 2 ** 32 ? wanted : 0;
  const loaded = useLoad((signal) => read(offset, signal), [of, offset]);
  return (
    <div class="stack" aria-busy={loaded.stale}>
      <Await value={loaded} keep lines={6}>
        {(page) => {
          if (page.rows.length === 0 && offset === 0) return <p class="muted">{empty}</p>;
          const last = Math.max(0, Math.ceil(page.total / PAGE) - 1) * PAGE;
          const isBeyond = page.rows.length === 0;
          return (
            <>
              {isBeyond ? <p class="muted">The list ends before this page.</p> : children(page)}
              <div class="row paging">
                {!isBeyond && <Pager offset={offset} size={PAGE} total={page.total} />}
                {(isBeyond || last > PAGE) && <Jump to={0} from={offset} name="First" />}
                {last > PAGE && <Jump to={last} from={offset} name="Last" />}
              </div>
            </>
          );
        }}
      </Await>
    </div>
  );
}

function Jump({ to, from, name }: { to: number; from: number; name: string }) {
  function jump(): void {
    go(here({ offset: to || null }));
    scrollTo(0, 0);
  }
  return (
    <Button tone="quiet" disabled={to === from} onClick={jump}>
      {name}
    </Button>
  );
}
