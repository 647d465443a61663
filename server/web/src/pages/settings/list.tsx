import { X } from "lucide-preact";
import { useState } from "preact/hooks";
import { post } from "../../api/client";
import type { AddedEntry } from "../../api/schema";
import { changed } from "../../lib/load";
import type { Setting } from "../../lib/settings";
import { store, useStore } from "../../lib/store";
import { Button } from "../../ui/basics";
import { Input } from "../../ui/fields";
import { Problem } from "../../ui/states";

/** Text that is typed but not yet added is kept here, so that it survives a visit to another page. */
const typed = store<Record<string, string>>({});

function describe({ entry, apps }: AddedEntry): string {
  if (!apps) return `Saved ${entry}.`;
  return `Saved ${entry}, which matches ${apps.join(", ") || "no app that has been recorded"}.`;
}

/**
 * Edits a list. Each entry is saved at once and by itself, so the entries that another tab or a
 * command has added stay.
 */
export function List({ setting: { key, hint }, items }: { setting: Setting; items: string[] }) {
  const text = useStore(typed)[key] ?? "";
  const [state, setState] = useState<{ saved?: string[]; error?: Error }>({});
  const type = (value: string) => typed.set({ ...typed.get(), [key]: value });
  async function change(body: { add: string } | { remove: string }): Promise<void> {
    try {
      const { added } = await post("/settings/{key}", { key, ...body }, { keepalive: true });
      setState({ saved: added.map(describe) });
    } catch (error) {
      setState({ error: error as Error });
      if ("add" in body && !typed.get()[key]) type(body.add);
    }
    changed();
  }
  function add(): void {
    const entry = typed.get()[key]?.trim();
    type("");
    if (entry) change({ add: entry });
  }
  function addOnEnter(event: KeyboardEvent): void {
    if (event.key !== "Enter" || event.isComposing) return;
    event.preventDefault();
    add();
  }
  return (
    <div class="entries">
      <div class="row tight">
        {items.map((item) => (
          <button
            key={item}
            type="button"
            class="chip"
            aria-label={`Remove ${item}`}
            onClick={() => change({ remove: item })}
          >
            <span class="clip">{item}</span>
            <X />
          </button>
        ))}
        <Input
          id={key}
          spellcheck={false}
          placeholder={`Such as ${hint}`}
          value={text}
          onText={type}
          onKeyDown={addOnEnter}
        />
        <Button disabled={!text.trim()} onClick={add}>
          Add
        </Button>
      </div>
      <Problem error={state.error} />
      <small role="status">
        {text.trim() ? "Not saved yet. Press Enter to add it." : state.saved?.join(" ")}
      </small>
    </div>
  );
}
