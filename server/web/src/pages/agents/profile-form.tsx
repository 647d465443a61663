import { useState } from "preact/hooks";
import {
  type Profile,
  type ProfileChange,
  type ProfileList,
  profiles,
  RIGHTS,
  type Right,
  setProfile,
} from "../../api/access";
import { changed } from "../../lib/load";
import { FormDialog } from "../../ui/dialog";
import { Choice, Field, Input } from "../../ui/fields";
import { toast } from "../../ui/toast";

export const LISTS: [key: ProfileList, label: string, example: string][] = [
  ["apps", "Only these apps", "Code, Terminal"],
  ["except_apps", "Not these apps", "Slack, Signal"],
  ["sites", "Only these sites", "github.com"],
  ["except_sites", "Not these sites", "mail.example.com"],
];

export const RIGHT_TEXTS: Record<Right, [title: string, about: string]> = {
  screenshots: ["Screenshots", "It may see the pictures of its frames."],
  record: ["Record", "It may start and stop recordings. You are notified of each start."],
  write: ["Write", "It may store notes, and rebuild or refine the graph."],
};

/** Sends only the fields that were edited, so that it cannot undo a change made elsewhere. */
export function ProfileForm({ profile, onClose }: { profile?: Profile; onClose(): void }) {
  const [name, setName] = useState(profile?.name ?? "");
  const [days, setDays] = useState(profile ? undefined : "7");
  const [lists, setLists] = useState<Partial<Record<ProfileList, string>>>({});
  const [rights, setRights] = useState<Partial<Record<Right, boolean>>>({});
  async function save(): Promise<void> {
    if (!profile && (await profiles()).some((other) => other.name === name))
      throw new Error(`There is already a profile named \`${name}\`.`);
    const change: ProfileChange = {
      days: days === undefined ? undefined : Number(days),
      allow: RIGHTS.filter((right) => rights[right] === true),
      deny: RIGHTS.filter((right) => rights[right] === false),
    };
    for (const [key] of LISTS) change[key] = lists[key]?.split(",");
    const { unmatched_apps } = await setProfile(name, change);
    if (unmatched_apps.length > 0)
      toast(`Saved. No app that was recorded so far matches ${unmatched_apps.join(" or ")}.`);
    changed();
  }
  return (
    <FormDialog
      title={profile ? `Edit ${profile.name}` : "New profile"}
      verb="Save"
      onClose={onClose}
      onSubmit={save}
    >
      <div class="pair">
        {!profile && (
          <Field label="Name" hint="Lower-case letters, digits, - and _.">
            <Input
              required
              pattern="[a-z0-9][a-z0-9_\-]*"
              maxLength={48}
              placeholder="Such as coding"
              value={name}
              onText={setName}
            />
          </Field>
        )}
        <Field label="Days of history" hint="Empty for all time.">
          <Input
            type="number"
            min={1}
            value={days ?? String(profile?.days ?? "")}
            onText={setDays}
          />
        </Field>
      </div>
      <div class="pair">
        {LISTS.map(([key, label, example]) => (
          <Field key={key} label={label}>
            <Input
              spellcheck={false}
              placeholder={`Such as ${example}`}
              value={lists[key] ?? profile?.[key].join(", ") ?? ""}
              onText={(text) => setLists({ ...lists, [key]: text })}
            />
          </Field>
        ))}
      </div>
      <fieldset class="choices" aria-label="Rights">
        {RIGHTS.map((right) => (
          <Choice
            key={right}
            title={RIGHT_TEXTS[right][0]}
            about={RIGHT_TEXTS[right][1]}
            on={rights[right] ?? profile?.[right] ?? false}
            onSwitch={(on) => setRights({ ...rights, [right]: on })}
          />
        ))}
      </fieldset>
    </FormDialog>
  );
}
