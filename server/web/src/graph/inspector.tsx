import { Expand, Merge, Pencil, Trash2, X } from "lucide-preact";
import { useState } from "preact/hooks";
import type { Neighbourhood } from "../api/graph";
import { frameSnippets } from "../api/history";
import { labelColour } from "../lib/colours";
import { length, when } from "../lib/format";
import { frameLink } from "../lib/links";
import { type Loaded, useLoad } from "../lib/load";
import { go, here } from "../lib/router";
import { Badge, Button, Dot, joinDetails } from "../ui/basics";
import { Highlighted } from "../ui/highlight";
import { Await } from "../ui/states";
import { ForgetEntityDialog, MergeDialog, RenameDialog } from "./edits";
import { EntityRow } from "./entity-row";
import { labelName } from "./labels";

interface InspectorProps {
  focus: Loaded<Neighbourhood | null>;
  onExpand(id: string): void;
}

/** Shows one entity with its evidence, its relations and the buttons that correct it. */
export function Inspector({ focus, onExpand }: InspectorProps) {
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
          const { centre, screenFrames, neighbours } = found;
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
                    centre.last !== null && `Last seen: ${when(centre.last)}`,
                  )}
                </small>
                {centre.traits && <p class="muted">{joinDetails(...[centre.traits].flat())}</p>}
              </header>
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
                <Evidence name={centre.name} frames={[...centre.frames, ...screenFrames]} />
                {neighbours.length > 0 && <h3 class="eyebrow">Related</h3>}
                <ul class="list">
                  {neighbours.map(({ entity, relation: { type, from } }) => (
                    <EntityRow
                      key={`${from} ${type} ${entity.id}`}
                      entity={entity}
                      note={
                        type === "co_occurs"
                          ? "seen with"
                          : `${from === centre.id ? "→" : "←"} ${type}`
                      }
                    />
                  ))}
                </ul>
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

function Evidence({ frames, name }: { frames: number[]; name: string }) {
  const loaded = useLoad((signal) => frameSnippets(frames, name, signal), [frames, name]);
  return (
    <Await value={loaded}>
      {(found) => (
        <ul class="list" aria-label="Evidence">
          {found.map(({ id, start, app, title, snippet }) => (
            <li key={id}>
              <a class="item tall" href={frameLink(id)}>
                <span class="clip">{title || app}</span>
                {snippet && (
                  <small class="quote">
                    <Highlighted text={snippet} words={name} />
                  </small>
                )}
                <small class="clip">{joinDetails(`Frame ${id}`, when(start))}</small>
              </a>
            </li>
          ))}
          {found.length === 0 && <li class="item muted">No stored frame shows it.</li>}
        </ul>
      )}
    </Await>
  );
}
