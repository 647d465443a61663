// The entities that go with a document or with another entity.
import { PAGE, related } from "../../api/documents";
import { labelPlural } from "../../graph/labels";
import { labelColour } from "../../lib/colours";
import { count, dayName } from "../../lib/format";
import { entityLink } from "../../lib/links";
import { useLoad } from "../../lib/load";
import { Card, Dot } from "../../ui/basics";
import { Await } from "../../ui/states";
import { Pages } from "./paging";
import { Rows } from "./rows";

export const RELATED = [
  "meeting",
  "person",
  "project",
  "customer",
  "ticket",
  "pr",
  "file",
  "topic",
];

interface RelatedCardProps {
  id: string;
  /** Returns the address of the whole list for one label. */
  all(label: string): string;
}

export function RelatedCard({ id, all }: RelatedCardProps) {
  const loaded = useLoad((signal) => related({ id, labels: RELATED, limit: 6 }, signal));
  if (loaded.data?.length === 0) return null;
  return (
    <Card title="Related">
      <Await value={loaded}>
        {(groups) =>
          groups
            .toSorted((a, b) => RELATED.indexOf(a.label) - RELATED.indexOf(b.label))
            .map(({ label, total, rows }) => (
              <div key={label}>
                <h3 class="eyebrow">{labelPlural(label)}</h3>
                <ul class="row tight" aria-label={labelPlural(label)}>
                  {rows.map(({ id, name, first }) => (
                    <li key={id}>
                      <a class="chip" href={entityLink(id)} title={name}>
                        <Dot colour={labelColour(label)} />
                        <span class="clip">{name}</span>
                        {label === "meeting" && first && <small>{dayName(first)}</small>}
                      </a>
                    </li>
                  ))}
                  {total > rows.length && (
                    <li>
                      <a class="more" href={all(label)}>
                        {count(total - rows.length)} more
                      </a>
                    </li>
                  )}
                </ul>
              </div>
            ))
        }
      </Await>
    </Card>
  );
}

export function AllRelated({ id, label }: { id: string; label: string }) {
  async function read(offset: number, signal: AbortSignal) {
    const [group] = await related({ id, labels: [label], offset, limit: PAGE }, signal);
    return group ?? { total: 0, rows: [] };
  }
  return (
    <Pages read={read} empty="None were seen with it.">
      {({ rows }) => <Rows rows={rows} label={labelPlural(label)} />}
    </Pages>
  );
}
