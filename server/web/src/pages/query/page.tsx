import { Play, Square } from "lucide-preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { ApiError, type ExactAnswer, runStatement } from "../../api/client";
import { refreshAll } from "../../api/status";
import { useLoad } from "../../lib/load";
import { go, link, useRoute } from "../../lib/router";
import { Button, PageHeader } from "../../ui/basics";
import { Code } from "../../ui/code";
import { Input, Switch, submitting } from "../../ui/fields";
import { Await, Loading, Notice } from "../../ui/states";
import type { Word } from "../../widgets/cypher";
import type { Fault } from "../../widgets/editor";
import { loadStoredQueries, loadVocabulary } from "./catalog";
import { EXAMPLES } from "./examples";
import { Results } from "./results";
import { StoredQuery } from "./stored";

interface Outcome {
  running?: boolean;
  answer?: ExactAnswer;
  error?: Error;
  fault?: Fault;
}

/** Runs one query at a time. Starting another or leaving the page cancels it, on the server too. */
function useRunner() {
  const [outcome, setOutcome] = useState<Outcome>({});
  const current = useRef<AbortController>(null);
  useEffect(() => () => current.current?.abort(), []);
  function cancel(): void {
    current.current?.abort();
    setOutcome({});
  }
  async function run(query: string, params: string, write = false): Promise<void> {
    cancel();
    current.current = new AbortController();
    const { signal } = current.current;
    setOutcome({ running: true });
    try {
      // The parameters are sent as typed, because parsing them here would turn 1.0 into an integer
      // and round a large integer.
      const answer = await runStatement({ query, params: params.trim(), write }, signal);
      if (!signal.aborted) setOutcome({ answer });
      if (write) await refreshAll();
    } catch (caught) {
      const error = caught as Error;
      const span = error instanceof ApiError && error.span;
      const fault = span ? { span, message: error.message.split("\n")[0] ?? "" } : undefined;
      if (!signal.aborted) setOutcome({ error, fault });
    }
  }
  return { outcome, run, cancel };
}

export function Query() {
  const { params: address } = useRoute();
  const [linked, linkedParams, storedName] = [
    address.get("q"),
    address.get("params") ?? "",
    address.get("stored"),
  ];
  const draft = useRef(linked ?? EXAMPLES[0].text);
  const [text, setText] = useState(draft.current);
  const [params, setParams] = useState(linkedParams);
  const [write, setWrite] = useState(false);
  const { outcome, run, cancel } = useRunner();
  const words = useLoad(loadVocabulary);
  const stored = useLoad(loadStoredQueries);

  // A link runs its query, but never with writes.
  const submitted = useRef("");
  useEffect(() => {
    if (submitted.current === location.hash) return;
    submitted.current = "";
    scrollTo(0, 0);
    if (linked === null) return cancel();
    edit(linked);
    setParams(linkedParams);
    setWrite(false);
    run(linked, linkedParams);
  }, [linked, linkedParams, storedName]);

  function edit(next: string): void {
    draft.current = next;
    setText(next);
  }
  function submit(): void {
    submitted.current = link("/query", { q: draft.current, params });
    go(submitted.current);
    run(draft.current, params, write);
  }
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
          {chosen ? (
            <StoredQuery key={chosen.name} query={chosen} onRun={run} />
          ) : (
            <form class="card editor" aria-label="Editor" onSubmit={submitting(submit)}>
              <Code
                label="Cypher query"
                text={text}
                fault={outcome.fault}
                editing={{ onChange: edit, onRun: submit, vocabulary }}
              />
              <footer>
                <Input
                  class="mono grow"
                  aria-label="Parameters as JSON"
                  placeholder={'Parameters: {"name": "Maya"}'}
                  spellcheck={false}
                  value={params}
                  onText={setParams}
                />
                {/* biome-ignore lint/a11y/noLabelWithoutControl: the switch is an input */}
                <label class="line">
                  <Switch on={write} onSwitch={setWrite} />
                  Allow writes
                </label>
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
              completes labels, edges and functions. Return nodes to see them as a graph.
            </p>
          )}
          {chosen && (
            <section class="card editor" aria-label="Source">
              <Code label={`Source of ${chosen.name}`} text={chosen.source} />
            </section>
          )}
        </div>
        <nav class="list scroll" aria-label="Queries">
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
          <h2 class="eyebrow">Stored queries</h2>
          <Await value={stored} lines={8}>
            {(all) =>
              all.map(({ name, description }) => (
                <a
                  key={name}
                  class="item mono"
                  href={link("/query", { stored: name })}
                  title={description ?? undefined}
                  aria-current={name === storedName ? "page" : undefined}
                >
                  <span class="clip">{name}</span>
                </a>
              ))
            }
          </Await>
        </nav>
      </div>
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
