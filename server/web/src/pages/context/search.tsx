import { Search as SearchIcon, SearchX } from "lucide-preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Context } from "../../api/contexts";
import { type Hit, search } from "../../api/history";
import { appColour } from "../../lib/colours";
import { count, when } from "../../lib/format";
import { useLoad } from "../../lib/load";
import { go, here, useRoute } from "../../lib/router";
import { Badge, Button, Dot, facts } from "../../ui/basics";
import { Input, submitting } from "../../ui/fields";
import { frameLink } from "../../ui/frame";
import { Highlighted } from "../../ui/highlight";
import { Pager } from "../../ui/pager";
import { Await, Empty } from "../../ui/states";

const PAGE = 25;
const KINDS = { frame: "", event: "Event", utterance: "Said", memory: "Memory" };

export function Search({ context }: { context: Context }) {
  const { params } = useRoute();
  const [words, app, offset] = [
    params.get("q") ?? "",
    params.get("app"),
    Number(params.get("offset")) || 0,
  ];
  const [draft, setDraft] = useState({ q: "", app: "" });
  const form = useRef<HTMLFormElement>(null);
  useLayoutEffect(() => setDraft({ q: words, app: app ?? "" }), [words, app]);
  useLayoutEffect(() => form.current?.querySelector("input")?.focus(), []);
  const loaded = useLoad(
    async (signal) => (words ? search(words, app, context, signal) : null),
    [words, app],
  );
  return (
    <>
      <form
        ref={form}
        class="search-form"
        onSubmit={submitting(() =>
          go(here({ q: draft.q.trim(), app: draft.app.trim(), offset: null })),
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
                Every word must occur. Double quotes keep a phrase together, and names such as{" "}
                <code>export.ts</code> match as they are.
              </Empty>
            );
          }
          if (hits.length === 0) {
            return (
              <Empty icon={SearchX} title="Nothing found">
                Try fewer words{context.kind === "all" ? "." : ", or search all history."}
              </Empty>
            );
          }
          return (
            <>
              <small role="status">{count(hits.length, "result")}, best first</small>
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

function Result({ hit, words }: { hit: Hit; words: string }) {
  const Row = hit.type === "frame" ? "a" : "div";
  return (
    <li>
      <Row class="item tall" href={hit.type === "frame" ? frameLink(hit.id) : undefined}>
        <span class="line">
          {KINDS[hit.type] && <Badge>{KINDS[hit.type]}</Badge>}
          <strong class="clip">
            <Highlighted text={hit.title ?? hit.app ?? ""} words={words} />
          </strong>
        </span>
        <span>
          <Highlighted text={hit.snippet ?? ""} words={words} />
        </span>
        <small class="line">
          {hit.app && <Dot colour={appColour(hit.app)} />}
          <span class="clip">
            {facts(
              hit.app,
              hit.speaker,
              when(hit.time),
              hit.copies > 1 && `${count(hit.copies - 1)} more like it`,
              hit.url,
            )}
          </span>
        </small>
      </Row>
    </li>
  );
}
