import { Search as SearchIcon, SearchX } from "lucide-preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Context } from "../../api/contexts";
import { type Hit, search } from "../../api/history";
import { appColour } from "../../lib/colours";
import { count, when } from "../../lib/format";
import { frameLink } from "../../lib/links";
import { useLoad } from "../../lib/load";
import { go, here, useRoute } from "../../lib/router";
import { Badge, Button, Dot, joinDetails } from "../../ui/basics";
import { Input, submitting } from "../../ui/fields";
import { Highlighted } from "../../ui/highlight";
import { Pager } from "../../ui/pager";
import { Await, Empty } from "../../ui/states";

const PAGE = 25;
const KINDS = { frame: "", event: "Event", utterance: "Said", memory: "Memory" };

export function Search({ context }: { context: Context }) {
  const { params } = useRoute();
  const [words, app, like, offset] = [
    params.get("q") ?? "",
    params.get("app"),
    params.get("like"),
    Number(params.get("offset")) || 0,
  ];
  const [draft, setDraft] = useState({ q: "", app: "" });
  const form = useRef<HTMLFormElement>(null);
  useLayoutEffect(() => setDraft({ q: words, app: app ?? "" }), [words, app]);
  useLayoutEffect(() => form.current?.querySelector("input")?.focus(), []);
  const loaded = useLoad(
    async (signal) => (words ? search({ words, app, like }, context, signal) : null),
    [words, app, like],
  );
  return (
    <>
      <form
        ref={form}
        class="search-form"
        onSubmit={submitting(() =>
          go(here({ q: draft.q.trim(), app: draft.app.trim(), like: null, offset: null })),
        )}
      >
        <Input
          type="search"
          aria-label="Words"
          placeholder="Words that you saw, copied or heard"
          maxLength={250}
          value={draft.q}
          onText={(q) => setDraft({ ...draft, q })}
        />
        <Input
          aria-label="App"
          placeholder="In any app"
          value={draft.app}
          onText={(app) => setDraft({ ...draft, app })}
        />
        <Button type="submit" tone="primary" icon={SearchIcon}>
          Search
        </Button>
      </form>
      <Await value={loaded} lines={8}>
        {(hits) => {
          if (!hits) {
            return (
              <Empty icon={SearchIcon} title="Search this context">
                A word finds its other forms too. Double quotes keep a phrase as it is, and names
                such as <code>export.ts</code> match as they are.
              </Empty>
            );
          }
          if (hits.length === 0) {
            return (
              <Empty icon={SearchX} title="Nothing found">
                Try other words{context.kind === "all" ? "." : ", or search all history."}
              </Empty>
            );
          }
          return (
            <>
              <small role="status">
                {count(hits.length, "result")}
                {like ? " alike, newest first · " : ", best first"}
                {like && <a href={here({ like: null, offset: null })}>Back to all results</a>}
              </small>
              <ol class="card list roomy" aria-label="Results">
                {hits.slice(offset, offset + PAGE).map((hit) => (
                  <Result key={`${hit.type} ${hit.id}`} hit={hit} words={words} />
                ))}
              </ol>
              <Pager offset={offset} size={PAGE} total={hits.length} />
            </>
          );
        }}
      </Await>
    </>
  );
}

function Result({ hit, words: typed }: { hit: Hit; words: string }) {
  const words = [typed, ...hit.forms.map((form) => `"${form}"`)].join(" ");
  const Row = hit.type === "frame" ? "a" : "div";
  return (
    <li>
      <Row class="item tall" href={hit.type === "frame" ? frameLink(hit.id) : undefined}>
        <span class="line">
          {KINDS[hit.type] && <Badge>{KINDS[hit.type]}</Badge>}
          {hit.by_meaning && <Badge>Close in meaning</Badge>}
          {!hit.by_meaning && hit.missing.length > 0 && (
            <Badge tone="warn">Partial match, without {hit.missing.join(" ")}</Badge>
          )}
          <strong class="clip">
            <Highlighted text={hit.title ?? hit.app ?? ""} words={words} />
          </strong>
        </span>
        <span>
          <Highlighted text={hit.snippet ?? ""} words={words} />
        </span>
        <small class="line">
          {hit.app && <Dot colour={appColour(hit.app)} />}
          <span class="clip">{joinDetails(hit.app, hit.speaker, when(hit.time), hit.url)}</span>
        </small>
      </Row>
      {hit.copies > 1 && (
        <a class="similar" href={here({ like: `${hit.type}:${hit.id}`, offset: null })}>
          {count(hit.copies - 1)} more like it
        </a>
      )}
    </li>
  );
}
