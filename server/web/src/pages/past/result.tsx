import type { PastImport } from "../../api/schema";
import { count, dayKey } from "../../lib/format";
import { link } from "../../lib/router";
import { Card, LinkButton } from "../../ui/basics";
import { Problem } from "../../ui/states";
import { Notes, Tally } from "./tally";

export function Progress({ done }: { done: number }) {
  return (
    <Card title="Importing" about="It goes on if you leave this page.">
      <div class="stack snug">
        <progress aria-label="Import" value={done} max={1} />
        <p class="muted">{done > 0 ? `${Math.floor(100 * done)}% stored` : "Reading…"}</p>
      </div>
    </Card>
  );
}

export function Result({ job }: { job: PastImport }) {
  const total = job.sources.reduce((all, source) => all + source.new, 0);
  const last = Math.max(...job.sources.map(({ last }) => (last ? Date.parse(last) : 0)));
  if (job.error)
    return (
      <Card title="The import stopped" about="What it had stored stays. Import again for the rest.">
        <Problem error={new Error(job.error)} />
      </Card>
    );
  return (
    <Card title={total > 0 ? `Imported ${count(total, "entry", "entries")}` : "Nothing was added"}>
      <div class="stack snug">
        {job.sources.map((source) => (
          <div key={source.id} class="history">
            <strong>{source.name}</strong>
            <Tally source={source} />
          </div>
        ))}
        <Notes sources={job.sources} />
        {total > 0 && (
          <div class="row">
            <LinkButton tone="primary" href={link("/", { day: dayKey(last) })}>
              See the latest day
            </LinkButton>
            <LinkButton href={link("/search")}>Search it</LinkButton>
            <LinkButton href={link("/pack")}>See what an agent gets</LinkButton>
          </div>
        )}
      </div>
    </Card>
  );
}
