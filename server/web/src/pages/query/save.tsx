import { useState } from "preact/hooks";
import { post } from "../../api/client";
import { refreshAll } from "../../api/status";
import { go, link } from "../../lib/router";
import { FormDialog } from "../../ui/dialog";
import { Choice, Field, Input, type Option, Select } from "../../ui/fields";
import { Notice } from "../../ui/states";
import { toast } from "../../ui/toast";
import type { Stored } from "./catalog";
import { type Draft, draft } from "./draft";
import type { Parameter } from "./parameters";
import { dropStatement, parametersIn, saveStatement } from "./statements";

const TYPES: Option[] = [
  ["STRING", "Text"],
  ["INTEGER", "Whole number"],
  ["FLOAT", "Number"],
  ["BOOLEAN", "Yes or no"],
  ["ZONED DATETIME", "Date and time"],
  ["DATE", "Date"],
  ["DURATION", "Length of time"],
  ["LIST<STRING>", "List of texts"],
  ["MAP", "Map"],
  ["ANY", "Anything"],
];

/** Guesses a parameter's type from the value that the editor has for it. */
function guess(params: string, name: string): string {
  try {
    const value = JSON.parse(params)[name];
    if (typeof value === "number") return Number.isInteger(value) ? "INTEGER" : "FLOAT";
    return typeof value === "string" ? "STRING" : typeof value === "boolean" ? "BOOLEAN" : "ANY";
  } catch {
    return "ANY";
  }
}

/** Lists the parameters that a draft needs. Those that it already had keep their order and types. */
function needed({ text, params, editing }: Draft): Parameter[] {
  const before = editing?.parameters ?? [];
  const used = parametersIn([text, ...before.map((it) => it.default)].join("\n"));
  const added = used.filter((name) => !before.some((it) => it.name === name));
  return [
    ...before.filter(({ name }) => used.includes(name)),
    ...added.map((name) => ({ name, type: guess(params, name), default: null, required: true })),
  ];
}

interface SaveProps {
  written: Draft;
  stored: Stored[];
  onClose(): void;
}

export function SaveDialog({ written, stored, onClose }: SaveProps) {
  const { text, editing } = written;
  const [typedName, setName] = useState(editing?.name ?? "");
  const [description, setDescription] = useState(editing?.description ?? "");
  const [tool, setTool] = useState(editing?.tool ?? false);
  const [parameters, setParameters] = useState(() => needed(written));
  const name = typedName.trim();
  const replaces = name === editing?.name;
  const isTaken = !replaces && stored.some((query) => query.name === name);
  const unused = editing?.parameters.filter(
    (old) => !parameters.some((it) => it.name === old.name),
  );
  async function save(): Promise<void> {
    const query = saveStatement({ name, description, tool, parameters }, text, replaces);
    await post("/query", { query, write: true });
    if (editing && !replaces)
      await post("/query", { query: dropStatement(editing.name), write: true });
    draft.set(undefined);
    await refreshAll();
    go(link("/query", { stored: name }));
    toast(`Saved ${name}.`);
  }
  const change = (at: number, changes: Partial<Parameter>) =>
    setParameters((all) => all.map((it, index) => (index === at ? { ...it, ...changes } : it)));
  return (
    <FormDialog
      title={editing ? `Save ${editing.name}` : "Save as a stored query"}
      verb="Save"
      ready={name !== "" && !isTaken}
      onClose={onClose}
      onSubmit={save}
    >
      <Field label="Name">
        <Input required placeholder="busiest_files" value={typedName} onText={setName} />
      </Field>
      {isTaken && <Notice tone="warn">There is already a query of that name.</Notice>}
      {editing && !replaces && !isTaken && (
        <Notice>This renames it, so whatever calls {editing.name} must change too.</Notice>
      )}
      <Field label="Description">
        <Input placeholder="Optional" value={description} onText={setDescription} />
      </Field>
      {parameters.map(({ name, type, default: usual }, at) => (
        <div key={name} class="parameters">
          <Field label={`Type of $${name}`}>
            <Select
              value={type}
              options={TYPES.some(([it]) => it === type) ? TYPES : [...TYPES, [type, type]]}
              onChoose={(type) => change(at, { type })}
            />
          </Field>
          <Field label={`Default of $${name}`}>
            <Input
              class="mono"
              placeholder="None, or Cypher: 10, 'Maya'"
              value={usual ?? ""}
              onText={(usual) => change(at, { default: usual })}
            />
          </Field>
        </div>
      ))}
      {!!unused?.length && (
        <Notice tone="warn">
          The query does not use {unused.map((it) => `$${it.name}`).join(", ")}, so callers can no
          longer pass {unused.length > 1 ? "them" : "it"}.
        </Notice>
      )}
      <Choice
        title="Offer it to agents"
        about="It becomes one of their tools."
        on={tool}
        onSwitch={setTool}
      />
    </FormDialog>
  );
}
