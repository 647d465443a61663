// This dialog lists the edits to the graph. An edit that is undone keeps its place, so that it can
// be redone and no other edit moves under the pointer.
import { Redo2, Undo2 } from "lucide-preact";
import { useState } from "preact/hooks";
import { type Edit, listEdits, makeEdit, undoEdit } from "../api/edits";
import { sentence } from "../lib/format";
import { useAction, useLoad } from "../lib/load";
import { Badge, Button } from "../ui/basics";
import { Dialog } from "../ui/dialog";
import { Await, Problem } from "../ui/states";
import { dismissToast } from "../ui/toast";

const PAGE = 50;

/** Says what an edit did, with the names that its entities had at the time. */
function describe(edit: Edit, all: Edit[]): string {
  const names = new Map(edit.names);
  for (const { id, change } of all.toReversed())
    if (id < edit.id && change?.kind === "rename") names.set(change.entity, change.to);
  const name = (id: string) => names.get(id) ?? id;
  const { change } = edit;
  switch (change?.kind) {
    case "rename":
      return `Renamed ${name(change.entity)} to ${change.to}`;
    case "merge":
      return `Merged ${name(change.entity)} into ${name(change.to)}`;
    case "remove":
      return `Removed ${name(change.entity)} from the graph`;
    case "separate":
      return `Kept ${name(change.entity)} apart`;
    default:
      return edit.text
        .split(" ")
        .map((word, at) => names.get(word) ?? (at === 0 ? sentence(word) : word.replace("_", " ")))
        .join(" ");
  }
}

export function EditsDialog({ onClose }: { onClose(): void }) {
  const [limit, setLimit] = useState(PAGE);
  const [undone, setUndone] = useState<Edit[]>([]);
  const loaded = useLoad((signal) => listEdits(limit + 1, signal), limit);
  const action = useAction();
  async function undo(edit: Edit): Promise<void> {
    dismissToast();
    await undoEdit(edit.id);
    setUndone((before) => [...before, edit]);
  }
  async function redo({ id, change }: Edit): Promise<void> {
    if (change) await makeEdit(change);
    setUndone((before) => before.filter((edit) => edit.id !== id));
  }
  const isUndone = ({ id }: Edit) => undone.some((edit) => edit.id === id);
  return (
    <Dialog title="Edits to the graph" onClose={onClose}>
      <Problem error={action.error} />
      <Await value={loaded} keep>
        {(found) => {
          const inForce = found.slice(0, limit).filter((edit) => !isUndone(edit));
          const all = [...inForce, ...undone].sort((a, b) => b.id - a.id);
          // Made again, an edit would come last and overrule later edits of the same entity.
          const canRedo = ({ id, change }: Edit) =>
            change && !inForce.some((it) => it.id > id && it.change?.entity === change.entity);
          return (
            <ul class="ruled edits">
              {all.map((edit) => (
                <li key={edit.id} class="line">
                  <span class={isUndone(edit) ? "grow undone" : "grow"}>{describe(edit, all)}</span>
                  {edit.author === "model" && <Badge>By a model</Badge>}
                  {isUndone(edit) && <Badge>Undone</Badge>}
                  {isUndone(edit) ? (
                    canRedo(edit) && (
                      <Button icon={Redo2} onClick={() => action.run(() => redo(edit))}>
                        Redo
                      </Button>
                    )
                  ) : (
                    <Button icon={Undo2} onClick={() => action.run(() => undo(edit))}>
                      Undo
                    </Button>
                  )}
                </li>
              ))}
              {all.length === 0 && (
                <li class="muted">None yet. Select an entity to rename, merge or forget it.</li>
              )}
              {found.length > limit && (
                <li>
                  <Button onClick={() => setLimit(limit * 2)}>Show older edits</Button>
                </li>
              )}
            </ul>
          );
        }}
      </Await>
    </Dialog>
  );
}
