import { Eye } from "lucide-preact";
import { useLayoutEffect, useState } from "preact/hooks";
import { profiles } from "../../api/access";
import { type ExplainedPack, explainPack } from "../../api/pack";
import { otherClock, status } from "../../api/status";
import { count } from "../../lib/format";
import { useLoad } from "../../lib/load";
import { go, here, useRoute } from "../../lib/router";
import { useStore } from "../../lib/store";
import { Button, Card, CopyButton, PageHeader } from "../../ui/basics";
import { Input, type Option, Segments, Select, submitting } from "../../ui/fields";
import { FirstSteps } from "../../ui/first-steps";
import { Await, Notice } from "../../ui/states";
import { Lines } from "./lines";
import { VERDICTS } from "./reasons";

const DEFAULT_BUDGET = 2000;
/** An agent may ask for any budget in this range. */
const BUDGET = { min: 100, max: 7000 };

const VIEWS: Option[] = [
  ["", "With reasons"],
  ["raw", "Raw"],
];

export function Pack() {
  const { params } = useRoute();
  const now = useStore(status);
  const [task, profile] = [params.get("task") ?? "", params.get("profile") ?? ""];
  const typed = Math.round(Number(params.get("budget"))) || DEFAULT_BUDGET;
  const budget = Math.min(BUDGET.max, Math.max(BUDGET.min, typed));
  // The history goes on, so the same task may be asked again.
  const [asked, setAsked] = useState(0);
  const loaded = useLoad(
    (signal) => explainPack({ task, budget, profile: profile || null }, signal),
    [task, budget, profile, asked],
  );
  const zone = now && otherClock(now);
  return (
    <>
      <PageHeader
        title="What agents see"
        about="The pack that an agent gets for a task, and why each quote is there. Click a quote to see where it came from."
      />
      {Object.values(now?.counts ?? {}).every((nodes) => !nodes) && <FirstSteps />}
      <div class="stack pack">
        <TaskForm task={task} budget={budget} profile={profile} again={() => setAsked(asked + 1)} />
        {zone && (
          <Notice>
            The pack’s times, and words such as “yesterday” in the task, are on Chronicle’s clock (
            {zone}), as they are for an agent. Your browser’s clock differs.
          </Notice>
        )}
        <Await value={loaded} lines={10}>
          {(pack) => <Shown pack={pack} isRaw={params.get("view") === "raw"} />}
        </Await>
      </div>
    </>
  );
}

interface TaskFormProps {
  task: string;
  budget: number;
  profile: string;
  again(): void;
}

function TaskForm({ task, budget, profile, again }: TaskFormProps) {
  const [draft, setDraft] = useState({ task, budget: String(budget) });
  useLayoutEffect(() => setDraft({ task, budget: String(budget) }), [task, budget]);
  const known = useLoad(profiles).data?.map(({ name }) => name) ?? [];
  const names = [...new Set([...known, profile])].filter(Boolean);
  function show(as: string): void {
    const tokens = Number(draft.budget) === DEFAULT_BUDGET ? null : draft.budget;
    const address = here({ task: draft.task.trim(), budget: tokens, profile: as });
    if (address === location.hash) again();
    go(address);
  }
  return (
    <form class="stack snug" onSubmit={submitting(() => show(profile))}>
      <div class="line">
        <Input
          class="grow"
          aria-label="Task"
          placeholder="What would you ask an agent to do?"
          value={draft.task}
          onText={(task) => setDraft({ ...draft, task })}
        />
        <Button type="submit" tone="primary" icon={Eye}>
          Show
        </Button>
      </div>
      <div class="row pack-options">
        {/* biome-ignore lint/a11y/noLabelWithoutControl: `Input` is the control */}
        <label class="line">
          <span class="muted">Budget in tokens</span>
          <Input
            type="number"
            required
            {...BUDGET}
            value={draft.budget}
            onText={(budget) => setDraft({ ...draft, budget })}
          />
        </label>
        {names.length > 0 && (
          <Select
            label="Profile"
            value={profile}
            options={[
              ["", "An agent with no profile"],
              ...names.map((name): Option => [name, `An agent with the profile ${name}`]),
            ]}
            onChoose={show}
          />
        )}
      </div>
    </form>
  );
}

function Shown({ pack, isRaw }: { pack: ExplainedPack; isRaw: boolean }) {
  const { task, tokens, budget, verdict, markdown, lines } = pack;
  const why = task ? VERDICTS[verdict] : "Without a task, the pack has your latest work.";
  const hasContent = lines.some((line) => line.evidence || line.subject);
  return (
    <Card
      title="The pack"
      about={`${count(tokens)} of ${count(budget, "token")}. ${hasContent ? why : ""}`}
      actions={
        <>
          <Segments
            label="View"
            value={isRaw ? "raw" : ""}
            options={VIEWS}
            onChoose={(view) => go(here({ view }), "replace")}
          />
          <CopyButton text={markdown} />
        </>
      }
    >
      {isRaw ? <pre class="plan">{markdown}</pre> : <Lines lines={lines} />}
    </Card>
  );
}
