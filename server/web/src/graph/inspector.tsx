import { BookOpen, Expand, Merge, Pencil, Trash2, X } from "lucide-preact";
import { useState } from "preact/hooks";
import type { Context } from "../api/contexts";
import { evidence, MOST_NEIGHBOURS, type Neighbourhood } from "../api/graph";
import { labelColour } from "../lib/colours";
import { count, length, when } from "../lib/format";
import { entityLink } from "../lib/links";
import { type Loaded, useLoad } from "../lib/load";
import { go, here } from "../lib/router";
import { Badge, Button, Dot, joinDetails, LinkButton } from "../ui/basics";
import { Await } from "../ui/states";
import { ForgetEntityDialog, MergeDialog, RenameDialog } from "./edits";
import { EntityRow } from "./entity-row";
import { labelName, relationName } from "./labels";
import { Quotes } from "./quotes";

interface InspectorProps {
  context: Context;
  focus: Loaded<Neighbourhood | null>;
  onExpand(id: string): void;
}

/** Shows one entity with its evidence, its relations and the buttons that correct it. */
export function Inspector({ context, focus, onExpand }: InspectorProps) {
  const [open, setOpen] = useState<"rename" | "merge" | "forget">();
  const close = () => setOpen(undefined);
  return (
    <>
      <div class="dismiss">
        <Button
          icon={X}
          tone="quiet"
          label="Back to all entities"
          onClick={() => go(here({ node: null }))}
        />
      </div>
      <Await value={focus} lines={6}>
        {(found) => {
          if (!found) return <p class="muted">That entity is not in this context.</p>;
          const { centre, formerNames, estimated, neighbours } = found;
          return (
            <>
              <header>
                <small class="row">
                  <Dot colour={labelColour(centre.label)} />
                  {labelName(centre.label)}
                  {centre.source === "llm" && <Badge tone="accent">Added by a model</Badge>}
                </small>
                <h2>{centre.name}</h2>
                <small>
                  {joinDetails(
                    length(centre.secs),
                    estimated >= 1 && `${length(estimated)} of it estimated`,
                    centre.last !== null && `Last seen: ${when(centre.last)}`,
                  )}
                </small>
                {formerNames.length > 0 && (
                  <p class="muted">Also known as {formerNames.join(", ")}</p>
                )}
                {centre.traits && <p class="muted">{joinDetails(...[centre.traits].flat())}</p>}
              </header>
              <LinkButton icon={BookOpen} href={entityLink(centre.id)}>
                Open its page
              </LinkButton>
              <div class="row">
                <Button icon={Expand} onClick={() => onExpand(centre.id)}>
                  Expand
                </Button>
                <Button icon={Pencil} label="Rename" onClick={() => setOpen("rename")} />
                <Button icon={Merge} label="Merge" onClick={() => setOpen("merge")} />
                <Button icon={Trash2} label="Forget" onClick={() => setOpen("forget")} />
              </div>
              <div class="scroll grow">
                <h3 class="eyebrow">Evidence</h3>
                <Evidence context={context} id={centre.id} names={[centre.name, ...formerNames]} />
                {neighbours.length > 0 && <h3 class="eyebrow">Related</h3>}
                <ul class="list">
                  {neighbours.map(({ entity, relation: { type, from } }) => (
                    <EntityRow
                      key={`${from} ${type} ${entity.id}`}
                      entity={entity}
                      note={relationName(type, from === centre.id)}
                    />
                  ))}
                </ul>
                {neighbours.length === MOST_NEIGHBOURS && (
                  <small class="item">These are the {MOST_NEIGHBOURS} strongest relations.</small>
                )}
              </div>
              {open === "rename" && <RenameDialog entity={centre} onClose={close} />}
              {open === "merge" && <MergeDialog entity={centre} onClose={close} />}
              {open === "forget" && <ForgetEntityDialog entity={centre} onClose={close} />}
            </>
          );
        }}
      </Await>
    </>
  );
}

function Evidence({ context, id, names }: { context: Context; id: string; names: string[] }) {
  const loaded = useLoad((signal) => evidence({ id, scope: context.scope, limit: 6 }, signal), id);
  return (
    <Await value={loaded}>
      {({ rows, total }) => (
        <>
          <Quotes quotes={rows} names={names} />
          {total === 0 && <p class="item muted">Nothing that shows it is still stored.</p>}
          {total > rows.length && (
            <small class="item">
              The newest {rows.length} of {count(total)}. Its page has the rest.
            </small>
          )}
        </>
      )}
    </Await>
  );
}
