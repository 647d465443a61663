// These dialogs correct the graph. A correction applies to all history, whichever context it is
// made in.
import { useState } from "preact/hooks";
import { EVERYTHING } from "../api/contexts";
import { type Change, makeEdit, undoEdit } from "../api/edits";
import { type Entity, type EntitySummary, find } from "../api/graph";
import { useLoad } from "../lib/load";
import { go, here } from "../lib/router";
import { joinDetails } from "../ui/basics";
import { FormDialog } from "../ui/dialog";
import { Choice, Field, Input } from "../ui/fields";
import { ForgetDialog } from "../ui/forget";
import { Problem } from "../ui/states";
import { toast } from "../ui/toast";
import { labelName } from "./labels";

interface Editing {
  entity: Entity;
  onClose(): void;
}

/** The server takes no longer name. */
const MAX_NAME_LENGTH = 200;
const MOST_MATCHES = 6;

/** Makes an edit, and offers to undo it and then to redo it, as often as the user likes. */
async function edit(change: Change, text: string, onMade?: () => void): Promise<void> {
  const number = await makeEdit(change, onMade);
  async function undo(made: number): Promise<void> {
    await undoEdit(made);
    toast(`Undone: ${text}`, { name: "Redo", run: () => edit(change, text) });
  }
  toast(text, number === null ? undefined : { name: "Undo", run: () => undo(number) });
}

const show = (node: string | null) => () => go(here({ node }), "replace");

/** Returns what tells an entity from others of its name: its project, site or date, if it has one. */
function placeOf({ id }: EntitySummary): string | undefined {
  return /^\w+:(.+)\//.exec(id)?.[1];
}

export function RenameDialog({ entity, onClose }: Editing) {
  const [name, setName] = useState(entity.name);
  const to = name.trim();
  const rename = () =>
    edit({ kind: "rename", entity: entity.id, to }, `Renamed ${entity.name} to ${to}.`);
  return (
    <FormDialog
      title={`Rename ${entity.name}`}
      verb="Rename"
      ready={to !== ""}
      onClose={onClose}
      onSubmit={rename}
    >
      <Field label="Name" hint="The new name lasts through every rebuild.">
        <Input required maxLength={MAX_NAME_LENGTH} value={name} onText={setName} />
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
  const matches = (found.data ?? [])
    .filter(({ id, label }) => id !== entity.id && label !== "task")
    .sort((a, b) => sameLabel(b) - sameLabel(a));
  const others = matches.slice(0, MOST_MATCHES);
  const into = others.find(({ id }) => id === chosen);
  const merge = () =>
    edit(
      { kind: "merge", entity: entity.id, to: chosen },
      `Merged ${entity.name} into ${into?.name}.`,
      show(chosen),
    );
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
        {others.map((other) => (
          <Choice
            key={other.id}
            group="into"
            title={other.name}
            about={joinDetails(labelName(other.label), placeOf(other))}
            on={other.id === chosen}
            onSwitch={() => setChosen(other.id)}
          />
        ))}
        {matches.length > others.length && (
          <small>More match. Type more of the name to find them.</small>
        )}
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
    return (
      <ForgetDialog
        title={title}
        selection={{ entity: entity.id }}
        onClose={onClose}
        onForgotten={show(null)}
      />
    );
  }
  async function forget(): Promise<false | undefined> {
    if (erase) {
      setConfirming(true);
      return false;
    }
    const change = { kind: "remove", entity: entity.id, to: null } as const;
    await edit(change, `Removed ${entity.name} from the graph.`, show(null));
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
