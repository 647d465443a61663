import { Play, Save, Square } from "lucide-preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { ApiError } from "../../api/client";
import { useLoad } from "../../lib/load";
import { go, link, useRoute } from "../../lib/router";
import { useStore } from "../../lib/store";
import { Button, PageHeader } from "../../ui/basics";
import { Code } from "../../ui/code";
import { Input, Switch, submitting } from "../../ui/fields";
import { Await, Loading, Notice } from "../../ui/states";
import type { Word } from "../../widgets/cypher";
import { loadStoredQueries, loadVocabulary, type Stored } from "./catalog";
import { type Draft, draft } from "./draft";
import { EXAMPLES } from "./examples";
import { Results } from "./results";
import { useRunner } from "./runner";
import { SaveDialog } from "./save";
import { StoredQuery } from "./stored";

const FIRST: Draft = { text: EXAMPLES[0].text, params: "", from: null };

export function Query() {
  const { params: address } = useRoute();
  const [linked, linkedParams, storedName] = [
    address.get("q"),
    address.get("params") ?? "",
    address.get("stored"),
  ];
  const [written, setWritten] = useState<Draft>(FIRST);
  // The editor may report a change and then ask for a run before the page has rendered again.
  const latest = useRef(written);
  const { text, params, editing } = written;
  const kept = useStore(draft);
  const [write, setWrite] = useState(false);
  const [saving, setSaving] = useState(false);
  const { outcome, run, cancel } = useRunner();
  const words = useLoad(loadVocabulary);
  // The list is read again for each name, so that a query that was just saved is never missed.
  const stored = useLoad(loadStoredQueries, storedName);

  const submitted = useRef("");
  const isArriving = useRef(true);
  useLayoutEffect(() => {
    // Coming back from another page, the user expects the editor as they left it.
    const resumes = isArriving.current && kept?.from === linked && kept.text !== linked;
    isArriving.current = false;
    if (submitted.current === location.hash) return;
    submitted.current = "";
    scrollTo(0, 0);
    setWrite(false);
    if (linked === null || resumes) {
      show(kept ?? FIRST);
      return cancel();
    }
    // A link runs its query, but never with writes.
    const isDraft = kept?.text === linked && kept.params === linkedParams;
    show(isDraft ? kept : { text: linked, params: linkedParams, from: linked });
    run(linked, linkedParams);
  }, [linked, linkedParams, storedName]);

  function show(next: Draft): void {
    latest.current = next;
    setWritten(next);
  }
  function edit(changes: Partial<Draft>): void {
    show({ ...latest.current, from: linked, ...changes });
    draft.set(latest.current);
  }
  function submit(): void {
    const { text, params } = latest.current;
    // A second press must not repeat a write that is still running.
    if (write && outcome.running) return;
    if (draft.get() === latest.current) edit({ from: text });
    submitted.current = link("/query", { q: text, params });
    go(submitted.current);
    run(text, params, write);
  }
  const onChange = (text: string) => text === latest.current.text || edit({ text });
  const vocabulary = () => [
    ...(words.data ?? []),
    ...(stored.data ?? []).map(
      ({ name, signature }): Word => ({ kind: "procedure", name, about: signature }),
    ),
  ];
  const chosen = stored.data?.find(({ name }) => name === storedName);
  return (
    <>
      <PageHeader
        title="Query"
        about="Your history is a graph, and every feature of Chronicle is a Cypher query on it."
      />
      <div class="console">
        <div class="stack">
          {storedName !== null && stored.data && !chosen && !stored.stale && (
            <Notice tone="warn">There is no stored query called {storedName}.</Notice>
          )}
          {editing && !chosen && (
            <Notice
              action={<Button onClick={() => edit({ editing: undefined })}>Stop editing</Button>}
            >
              You are editing <code>{editing.name}</code>. It changes when you save.
            </Notice>
          )}
          {chosen ? (
            <StoredQuery key={chosen.source} query={chosen} onRun={run} />
          ) : (
            <form class="card editor" aria-label="Editor" onSubmit={submitting(submit)}>
              <Code
                label="Cypher query"
                text={text}
                fault={outcome.fault}
                editing={{ onChange, onRun: submit, vocabulary }}
              />
              <footer>
                <Input
                  class="mono grow"
                  aria-label="Parameters as JSON"
                  placeholder={'Parameters: {"name": "Maya"}'}
                  spellcheck={false}
                  value={params}
                  onText={(params) => edit({ params })}
                />
                {/* biome-ignore lint/a11y/noLabelWithoutControl: the switch is an input */}
                <label class="line">
                  <Switch on={write} onSwitch={setWrite} />
                  Allow writes
                </label>
                <Button icon={Save} disabled={!text.trim()} onClick={() => setSaving(true)}>
                  Save
                </Button>
                <Button
                  type="submit"
                  tone="primary"
                  icon={Play}
                  title="Ctrl+Enter or ⌘+Enter"
                  aria-keyshortcuts="Control+Enter Meta+Enter"
                >
                  Run
                </Button>
              </footer>
            </form>
          )}
          {outcome.running && (
            <div class="card stack">
              <Loading />
              <div class="row">
                <Button icon={Square} onClick={cancel}>
                  Cancel
                </Button>
              </div>
            </div>
          )}
          {outcome.error && <Failure error={outcome.error} />}
          {outcome.answer && <Results answer={outcome.answer} />}
          {Object.keys(outcome).length === 0 && !chosen && (
            <p class="muted">
              <kbd>Ctrl</kbd> <kbd>Enter</kbd> runs the query, and <kbd>Ctrl</kbd> <kbd>Space</kbd>{" "}
              offers labels, edges and functions, which <kbd>Tab</kbd> accepts. Return nodes to see
              them as a graph.
            </p>
          )}
          {chosen && (
            <section class="card editor" aria-label="Source">
              <Code label={`Source of ${chosen.name}`} text={chosen.source} />
            </section>
          )}
        </div>
        <nav class="list scroll" aria-label="Queries">
          {kept && (chosen || kept !== written) && (
            <a class="item" href={link("/query")}>
              Back to your draft
            </a>
          )}
          <h2 class="eyebrow">Examples</h2>
          {EXAMPLES.map(({ name, text }) => (
            <a
              key={name}
              class="item"
              href={link("/query", { q: text })}
              aria-current={text === linked ? "page" : undefined}
            >
              {name}
            </a>
          ))}
          <Await value={stored} keep lines={8}>
            {(all) => (
              <>
                <StoredList
                  title="Your queries"
                  queries={all.filter((it) => !it.builtin)}
                  current={storedName}
                />
                <StoredList
                  title="Built-in queries"
                  queries={all.filter((it) => it.builtin)}
                  current={storedName}
                />
              </>
            )}
          </Await>
        </nav>
      </div>
      {saving && (
        <SaveDialog written={written} stored={stored.data ?? []} onClose={() => setSaving(false)} />
      )}
    </>
  );
}

function StoredList({
  title,
  queries,
  current,
}: {
  title: string;
  queries: Stored[];
  current: string | null;
}) {
  return (
    <>
      {queries.length > 0 && <h2 class="eyebrow">{title}</h2>}
      {queries.map(({ name, description }) => (
        <a
          key={name}
          class="item mono"
          href={link("/query", { stored: name })}
          title={description ?? undefined}
          aria-current={name === current ? "page" : undefined}
        >
          <span class="clip">{name}</span>
        </a>
      ))}
    </>
  );
}

function Failure({ error }: { error: Error }) {
  const kind = error instanceof ApiError ? error.kind : "Error";
  return (
    <Notice tone="bad">
      <strong>{kind.replace(/\B[A-Z]/g, (capital) => ` ${capital.toLowerCase()}`)}</strong>
      <pre>{error.message}</pre>
      {kind === "ReadOnly" && <p>To run it, turn on “Allow writes” in the editor.</p>}
    </Notice>
  );
}
