import { useState } from "preact/hooks";
import type { PastSource } from "../../api/schema";
import { count } from "../../lib/format";
import { useAction } from "../../lib/load";
import { Button, Card } from "../../ui/basics";
import { Choice, submitting } from "../../ui/fields";
import { Problem } from "../../ui/states";
import { Notes, Tally } from "./tally";

interface PickerProps {
  sources: PastSource[];
  onImport(ids: string[], withForgotten: boolean): Promise<void>;
}

export function Picker({ sources, onImport }: PickerProps) {
  const [ids, setIds] = useState<string[]>([]);
  const [wantsForgotten, setWantsForgotten] = useState(false);
  const action = useAction();
  const offered = sources.filter((source) => source.new + source.forgotten > 0);
  const picked = offered.filter(({ id }) => ids.includes(id));
  const sum = (field: "new" | "forgotten") => picked.reduce((all, it) => all + it[field], 0);
  const withForgotten = wantsForgotten && sum("forgotten") > 0;
  const total = sum("new") + (withForgotten ? sum("forgotten") : 0);
  const start = () => action.run(() => onImport(ids, withForgotten));
  return (
    <Card
      title="Pick what to import"
      about="Nothing has been stored yet."
      actions={
        offered.length > 1 && (
          <Button onClick={() => setIds(offered.map(({ id }) => id))}>Pick all</Button>
        )
      }
    >
      <form class="stack snug" onSubmit={submitting(start)}>
        <div class="choices">
          {sources.map((source) => (
            <label key={source.id} class="choice history">
              <input
                type="checkbox"
                disabled={!offered.includes(source)}
                checked={ids.includes(source.id)}
                onChange={({ currentTarget: { checked } }) =>
                  setIds(checked ? [...ids, source.id] : ids.filter((id) => id !== source.id))
                }
              />
              <span class="grow">
                <strong>{source.name}</strong>
                <Tally source={source} />
                <small class="path">{source.path}</small>
              </span>
            </label>
          ))}
        </div>
        {sum("forgotten") > 0 && (
          <Choice
            title="Bring back what I forgot"
            about={`This also imports ${count(sum("forgotten"), "entry", "entries")} from times that you deleted from Chronicle.`}
            on={wantsForgotten}
            onSwitch={setWantsForgotten}
          />
        )}
        <Notes sources={picked} />
        <Problem error={action.error} />
        <div class="row">
          <Button type="submit" tone="primary" busy={action.busy} disabled={total === 0}>
            {total > 0 ? `Import ${count(total, "entry", "entries")}` : "Import"}
          </Button>
        </div>
      </form>
    </Card>
  );
}
