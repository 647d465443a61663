// The explorer shows a context's knowledge graph. It starts with the entities that matter most, and
// adds more on request.
import { ListRestart, Sparkles, Waypoints } from "lucide-preact";
import { useMemo, useState } from "preact/hooks";
import { post } from "../api/client";
import type { Context } from "../api/contexts";
import { find, type Graph, LABELS, neighbourhood, overview } from "../api/graph";
import { modelStatus } from "../api/models";
import { labelColour } from "../lib/colours";
import { length } from "../lib/format";
import { changed, useAction, useLoad } from "../lib/load";
import { go, here, useRoute } from "../lib/router";
import { Button, Dot } from "../ui/basics";
import { Input } from "../ui/fields";
import { Await, Empty, Problem } from "../ui/states";
import { toast, toastFailure } from "../ui/toast";
import { GraphCanvas } from "./canvas";
import { drawing, expanded } from "./drawing";
import { EditsDialog } from "./edit-log";
import { EntityRow } from "./entity-row";
import { Inspector } from "./inspector";
import { labelName, labelPlural } from "./labels";

const USUAL = LABELS.slice(0, LABELS.indexOf("symbol"));
const NOTHING: Graph = { entities: [], relations: [] };

export function Explorer({ context }: { context: Context }) {
  const { params } = useRoute();
  const labels = params.get("types")?.split(",") ?? USUAL;
  const selected = params.get("node");
  const most = innerWidth < 700 ? 16 : 36;
  const base = useLoad((signal) => overview(context, labels, most, signal), [context.id, labels]);
  const focus = useLoad(
    async (signal) => (selected ? neighbourhood(context, selected, signal) : null),
    selected,
  );
  const [opened, setOpened] = useState<string[]>([]);
  const extra = useLoad(
    (signal) => Promise.all(opened.map((id) => neighbourhood(context, id, signal))),
    opened,
  );
  const expand = (id: string) => setOpened([...opened, id]);

  const known = useMemo(
    () =>
      (extra.data ?? []).reduce(
        (graph, more) => (more ? expanded(graph, more) : graph),
        base.data ?? NOTHING,
      ),
    [base.data, extra.data],
  );
  // A selected entity that is not in the graph, such as one found by name, is added to the drawing.
  const outsider =
    selected && !known.entities.some(({ id }) => id === focus.data?.centre.id) && focus.data;
  const graph = useMemo(() => (outsider ? expanded(known, outsider) : known), [known, outsider]);
  // The address may give a short id, such as pr:882.
  const chosen = focus.stale ? selected : (focus.data?.centre.id ?? null);
  const picture = useMemo(() => drawing(graph, chosen), [graph, chosen]);

  function toggle(label: string): void {
    const types = LABELS.filter((each) => labels.includes(each) !== (each === label));
    setOpened([]);
    go(here({ types: types.join(",") || "none" }), "replace");
  }
  return (
    <div class="explorer">
      <fieldset class="row kinds" aria-label="Kinds of entity">
        {LABELS.map((label) => (
          <button
            key={label}
            type="button"
            class="chip"
            aria-pressed={labels.includes(label)}
            onClick={() => toggle(label)}
          >
            <Dot colour={labelColour(label)} />
            {labelPlural(label)}
          </button>
        ))}
      </fieldset>
      <div class="graph">
        <GraphCanvas
          drawing={picture}
          selected={chosen}
          hint="Size is time spent. Click for the evidence, double-click to expand."
          onSelect={(node) => go(here({ node }))}
          onExpand={expand}
        >
          <Problem error={extra.error} retry={extra.retry} />
          <Await value={base} keep>
            {() =>
              graph.entities.length === 0 && (
                <Empty icon={Waypoints} title="Nothing to draw">
                  This context has no entities of the chosen kinds. They appear as you record.
                </Empty>
              )
            }
          </Await>
        </GraphCanvas>
        <aside aria-label="Entities" aria-busy={base.stale}>
          {selected ? (
            <Inspector focus={focus} onExpand={expand} />
          ) : (
            <Directory context={context} graph={graph} />
          )}
        </aside>
      </div>
    </div>
  );
}

function Directory({ context, graph }: { context: Context; graph: Graph }) {
  const [words, setWords] = useState("");
  const [showEdits, setShowEdits] = useState(false);
  const found = useLoad(
    async (signal) => (words.trim() ? find(context, words, signal) : null),
    words,
  );
  const byTime = graph.entities.toSorted((a, b) => b.secs - a.secs);
  return (
    <>
      <Input
        type="search"
        aria-label="Find an entity"
        placeholder="Find an entity"
        value={words}
        onText={setWords}
      />
      <Problem error={found.error} />
      <ul class="list scroll grow">
        {found.data?.map((entity) => (
          <EntityRow key={entity.id} entity={entity} note={labelName(entity.label)} />
        )) ??
          byTime.map((entity) => (
            <EntityRow key={entity.id} entity={entity} note={length(entity.secs)} />
          ))}
        {found.data?.length === 0 && <li class="muted item">No entity has that name.</li>}
      </ul>
      <div class="row">
        <Button icon={ListRestart} onClick={() => setShowEdits(true)}>
          Edits
        </Button>
        <RefineButton context={context} />
      </div>
      {showEdits && <EditsDialog onClose={() => setShowEdits(false)} />}
    </>
  );
}

function RefineButton({ context }: { context: Context }) {
  const [model, action] = [useLoad(modelStatus).data, useAction()];
  if (!model?.enabled || !["all", "recording"].includes(context.kind)) return null;
  async function refine(): Promise<void> {
    toast((await post("/graph/tune", { session: context.sessions[0] })).message);
    changed();
  }
  return (
    <Button
      icon={Sparkles}
      busy={action.busy}
      title={`Sends the main entities and their evidence to ${model.provider} (${model.model})`}
      onClick={() => action.run(() => refine().catch(toastFailure))}
    >
      Refine with {model.provider}
    </Button>
  );
}
