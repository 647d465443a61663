import { Search as SearchIcon, X } from "lucide-preact";
import { useId, useLayoutEffect, useRef, useState } from "preact/hooks";
import { recordedApps } from "../../api/search";
import { parseDay, sentence } from "../../lib/format";
import { useLoad } from "../../lib/load";
import { go, here } from "../../lib/router";
import { KINDS_OF_WORK } from "../../lib/work";
import { Button } from "../../ui/basics";
import { Input, type Option, Select, submitting } from "../../ui/fields";
import { CHOSEN_DAYS, type Fields, isFiltered, NO_FILTERS, PERIODS } from "./filters";

const TIMES: Option[] = [
  ["", "Any time"],
  ...PERIODS.map(({ when, name }): Option => [when, name]),
  [CHOSEN_DAYS, "Choose days…"],
];

const KINDS: Option[] = [
  ["", "Any kind"],
  ["frame", "Screens"],
  ["utterance", "Speech"],
  ["clipboard", "Copied text"],
  ["event", "All events"],
  ["memory", "Memories"],
  ...KINDS_OF_WORK.map((kind): Option => [kind, `Screens: ${kind}`]),
];

export function SearchForm({ fields }: { fields: Fields }) {
  const [draft, setDraft] = useState(fields);
  const [wantsApps, setWantsApps] = useState(false);
  const apps = useLoad(async (signal) => (wantsApps ? recordedApps(signal) : []), wantsApps);
  const [form, appList] = [useRef<HTMLFormElement>(null), useId()];
  useLayoutEffect(() => setDraft(fields), [JSON.stringify(fields)]);
  useLayoutEffect(() => form.current?.querySelector("input")?.focus({ preventScroll: true }), []);

  function apply(changes: Partial<Fields>, how?: "replace"): void {
    const next = { ...draft, ...changes };
    setDraft(next);
    go(here({ ...next, q: next.q.trim(), app: next.app.trim(), like: null, offset: null }), how);
  }
  // A date field has a value long before its year is typed out.
  const day = (name: "from" | "to") => ({
    type: "date" as const,
    value: draft[name],
    onText: (key: string) =>
      key === "" || parseDay(key)
        ? apply({ [name]: key }, "replace")
        : setDraft({ ...draft, [name]: key }),
  });
  const isKnown = KINDS.some(([kind]) => kind === draft.kind);
  return (
    <form ref={form} class="stack snug" onSubmit={submitting(() => apply({}))}>
      <div class="line">
        <Input
          type="search"
          class="grow"
          aria-label="Words"
          placeholder="Words that you saw, copied or heard"
          value={draft.q}
          onText={(q) => setDraft({ ...draft, q })}
        />
        <Button type="submit" tone="primary" icon={SearchIcon}>
          Search
        </Button>
      </div>
      <div class="row search-filters">
        <Select
          label="Time"
          value={draft.when}
          options={TIMES}
          onChoose={(when) => apply({ when, from: "", to: "" })}
        />
        {draft.when === CHOSEN_DAYS && (
          <span class="line">
            <Input aria-label="First day" {...day("from")} />
            <small>to</small>
            <Input aria-label="Last day" {...day("to")} />
          </span>
        )}
        <Select
          label="Kind"
          value={draft.kind}
          options={isKnown ? KINDS : [...KINDS, [draft.kind, sentence(draft.kind)]]}
          onChoose={(kind) => apply({ kind })}
        />
        <Input
          aria-label="App"
          placeholder="Any app"
          list={appList}
          value={draft.app}
          onFocus={() => setWantsApps(true)}
          onText={(app) => setDraft({ ...draft, app })}
          onChange={({ currentTarget }) => apply({ app: currentTarget.value })}
        />
        <datalist id={appList}>
          {apps.data?.map((app) => (
            <option key={app} value={app} />
          ))}
        </datalist>
        {isFiltered(fields) && (
          <Button icon={X} tone="quiet" onClick={() => apply(NO_FILTERS)}>
            Clear filters
          </Button>
        )}
      </div>
    </form>
  );
}
