// The Search page and a context's Search view both show this.
import { Search as SearchIcon, SearchX } from "lucide-preact";
import type { Extent } from "../../api/contexts";
import { type Hits, search, searchNames } from "../../api/search";
import { count } from "../../lib/format";
import { useLoad } from "../../lib/load";
import { here, link, useRoute } from "../../lib/router";
import { LinkButton } from "../../ui/basics";
import { Pager } from "../../ui/pager";
import { Await, Empty, Notice, Problem } from "../../ui/states";
import { type Fields, isFiltered, NO_FILTERS, readFields, request } from "./filters";
import { SearchForm } from "./form";
import { Result } from "./hit";
import { Names } from "./names";

const PAGE = 25;
/** The server's own search has the same limit. */
const MAX_BYTES = 1000;

interface SearchViewProps {
  extent: Extent;
  /** This is true if `extent` is only a part of the history. */
  narrowed?: boolean;
}

export function SearchView(props: SearchViewProps) {
  const fields = readFields(useRoute().params);
  const mistake = mistakeIn(fields);
  return (
    <div class="stack search">
      <SearchForm fields={fields} />
      {mistake ? (
        <Notice tone="warn">{mistake}</Notice>
      ) : fields.q ? (
        <Results fields={fields} {...props} />
      ) : (
        <Empty
          icon={SearchIcon}
          title={props.narrowed ? "Search this context" : "Search your history"}
        >
          A word finds its other forms too. Double quotes keep a phrase as it is, and names such as{" "}
          <code>export.ts</code> match as they are.
        </Empty>
      )}
    </div>
  );
}

function mistakeIn({ q, from, to }: Fields): string | undefined {
  if (from && to && from > to) return "The first day is later than the last day.";
  if (new TextEncoder().encode(q).length > MAX_BYTES)
    return "This search is too long. Keep only its most telling words.";
  return undefined;
}

function Results({ fields, extent, narrowed }: SearchViewProps & { fields: Fields }) {
  const { params } = useRoute();
  const like = params.get("like");
  const offset = Number(/^\d{1,6}$/.exec(params.get("offset") ?? "") ?? 0);
  const asked = request(fields);
  const found = useLoad(
    (signal) => search(asked, { like, needed: offset + PAGE }, extent, signal),
    [asked, like, offset],
  );
  const names = useLoad((signal) => searchNames(asked, extent, signal), asked);
  // The two lists appear together, so that no hit moves away under the pointer.
  const loaded = { ...found, stale: found.stale || names.stale };
  const start = here({ like: null, offset: null });
  return (
    <Await value={loaded} lines={8}>
      {(all) => (
        <>
          <Problem error={names.error} retry={names.retry} />
          {!like && offset === 0 && <Names names={names.data ?? []} words={fields.q} />}
          {all.hits.length > offset ? (
            <>
              <small role="status">
                {summary(all, like !== null)}
                {like && <a href={start}>Back to all results</a>}
              </small>
              {all.capped && (
                <Notice>
                  So much matches that only the best of it was read. Add a word or a filter to reach
                  the rest.
                </Notice>
              )}
              <ol class="card list roomy hits" aria-label="Results">
                {all.hits.slice(offset, offset + PAGE).map((hit) => (
                  <Result key={`${hit.type} ${hit.id}`} hit={hit} words={fields.q} />
                ))}
              </ol>
              <Pager offset={offset} size={PAGE} total={all.hits.length + all.unread} />
            </>
          ) : like || offset > 0 ? (
            <Empty
              icon={SearchX}
              title="No more results"
              actions={<LinkButton href={start}>Back to all results</LinkButton>}
            />
          ) : (
            <Nothing fields={fields} narrowed={narrowed} hasNames={!!names.data?.length} />
          )}
        </>
      )}
    </Await>
  );
}

function summary({ hits, unread, capped }: Hits, alike: boolean): string {
  const results = count(hits.length + unread, "result");
  if (alike) return `${results} alike, newest first · `;
  if (capped) return `The best ${unread > 0 ? `${results} or so` : results}`;
  return `${unread > 0 ? "About " : ""}${results}, best first`;
}

function Nothing(props: { fields: Fields; narrowed?: boolean; hasNames: boolean }) {
  const { fields, narrowed, hasNames } = props;
  return (
    <Empty
      icon={SearchX}
      title={hasNames ? "No text has these words" : "Nothing found"}
      actions={
        <>
          {isFiltered(fields) && (
            <LinkButton href={here(NO_FILTERS)}>Search without filters</LinkButton>
          )}
          {narrowed && <LinkButton href={link("/search", fields)}>Search all history</LinkButton>}
        </>
      }
    >
      Try other words.
    </Empty>
  );
}
