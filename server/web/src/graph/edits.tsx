// These dialogs correct the graph. A correction applies to all history, whichever context it is
// made in.
import { Undo2 } from "lucide-preact";
import { useState } from "preact/hooks";
import { post } from "../api/client";
import { EVERYTHING } from "../api/contexts";
import { type Entity, type EntitySummary, edits, find } from "../api/graph";
import { removeEntity } from "../api/queries";
import { changed, useAction, useLoad } from "../lib/load";
import { go, here } from "../lib/router";
import { Button } from "../ui/basics";
import { Dialog, FormDialog } from "../ui/dialog";
import { Choice, Field, Input } from "../ui/fields";
import { ForgetDialog } from "../ui/forget";
import { Await, Problem } from "../ui/states";
import { toast } from "../ui/toast";
import { labelName } from "./labels";

interface Editing {
  entity: Entity;
  onClose(): void;
}

function undo(edit: number): Promise<void> {
  return post("/graph/undo", { edit: String(edit) }).then(changed);
}

function done(text: string, node: string | null, edit?: number): void {
  go(here({ node }), "replace");
  changed();
  toast(text, edit === undefined ? undefined : () => undo(edit));
}

export function RenameDialog({ entity, onClose }: Editing) {
  const [name, setName] = useState(entity.name);
  async function rename(): Promise<void> {
    const { edit } = await post("/graph/rename", { id: entity.id, name });
    done(`Renamed ${entity.name}.`, entity.id, edit);
  }
  return (
    <FormDialog title={`Rename ${entity.name}`} verb="Rename" onClose={onClose} onSubmit={rename}>
      <Field label="Name" hint="The new name lasts through every rebuild.">
        <Input required value={name} onText={setName} />
      </Field>
    </FormDialog>
  );
}

export function MergeDialog({ entity, onClose }: Editing) {
  const [words, setWords] = useState("");
  const [chosen, setChosen] = useState("");
  const found = useLoad(
    async (signal) => (words.trim() ? find(EVERYTHING, words, signal) : []),
    words,
  );
  const sameLabel = ({ label }: EntitySummary) => Number(label === entity.label);
  const others = (found.data ?? [])
    .filter(({ id }) => id !== entity.id)
    .sort((a, b) => sameLabel(b) - sameLabel(a))
    .slice(0, 6);
  const into = others.find(({ id }) => id === chosen);
  async function merge(): Promise<void> {
    const { edit } = await post("/graph/merge", {
      from: entity.id,
      into: chosen,
    });
    done(`Merged ${entity.name} into ${into?.name}.`, chosen, edit);
  }
  return (
    <FormDialog
      title={`Merge ${entity.name}`}
      verb="Merge"
      ready={!!into}
      onClose={onClose}
      onSubmit={merge}
    >
      <Field label="Into" hint="Its time, relations and evidence go to the entity that you choose.">
        <Input type="search" placeholder="Find by name" value={words} onText={setWords} />
      </Field>
      <Problem error={found.error} />
      <fieldset class="choices" aria-label="Matches">
        {others.map(({ id, name, label }) => (
          <Choice
            key={id}
            group="into"
            title={name}
            about={`${labelName(label)} · ${id}`}
            on={id === chosen}
            onSwitch={() => setChosen(id)}
          />
        ))}
        {words.trim() && !found.stale && others.length === 0 && (
          <p class="muted">No other entity has that name.</p>
        )}
      </fieldset>
    </FormDialog>
  );
}

export function ForgetEntityDialog({ entity, onClose }: Editing) {
  const [erase, setErase] = useState(false);
  const [confirming, setConfirming] = useState(false);
  const title = `Forget ${entity.name}`;
  if (confirming) {
    const leave = () => go(here({ node: null }), "replace");
    return (
      <ForgetDialog
        title={title}
        selection={{ entity: entity.id }}
        onClose={onClose}
        onForgotten={leave}
      />
    );
  }
  async function forget(): Promise<false | undefined> {
    if (erase) {
      setConfirming(true);
      return false;
    }
    await removeEntity(entity.id);
    done(`Removed ${entity.name} from the graph.`, null, (await edits(1))[0]?.id);
  }
  return (
    <FormDialog
      title={title}
      verb={erase ? "Review" : "Remove"}
      onClose={onClose}
      onSubmit={forget}
    >
      <fieldset class="choices" aria-label="How much">
        <Choice
          group="how"
          title="Remove it from the graph"
          about="The frames stay, and search still finds them. You can undo this."
          on={!erase}
          onSwitch={() => setErase(false)}
        />
        <Choice
          group="how"
          title="Delete all that mentions it"
          about="Every frame, event and note in all history that holds any name it has had. You will first see how many."
          on={erase}
          onSwitch={() => setErase(true)}
        />
      </fieldset>
    </FormDialog>
  );
}

export function EditsDialog({ onClose }: { onClose(): void }) {
  const [all, action] = [useLoad((signal) => edits(200, signal)), useAction()];
  return (
    <Dialog title="Edits to the graph" onClose={onClose}>
      <Problem error={action.error} />
      <Await value={all}>
        {(found) => (
          <ul class="ruled">
            {found.map(({ id, text }) => (
              <li key={id} class="line">
                <span class="grow">{text}</span>
                <Button icon={Undo2} onClick={() => action.run(() => undo(id))}>
                  Undo
                </Button>
              </li>
            ))}
            {found.length === 0 && (
              <li class="muted">None yet. Select an entity to rename, merge or forget it.</li>
            )}
          </ul>
        )}
      </Await>
    </Dialog>
  );
}
