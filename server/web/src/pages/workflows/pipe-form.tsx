import { useState } from "preact/hooks";
import { get, post } from "../../api/client";
import type { Pipe } from "../../api/schema";
import { changed, useLoad } from "../../lib/load";
import { ContextSelect } from "../../ui/context-select";
import { FormDialog } from "../../ui/dialog";
import { Field, Input, type Option, Segments, Select } from "../../ui/fields";

const SOURCES = [
  ["preset", "A context file"],
  ["query", "A query"],
  ["prompt", "A prompt"],
] as const;
const FORMATS = [
  ["md", "Markdown"],
  ["csv", "CSV"],
  ["json", "JSON"],
] as const;

/** Shows the form that creates a pipe or edits the given one. */
export function PipeForm({ pipe, onClose }: { pipe?: Pipe; onClose(): void }) {
  const [source, setSource] = useState<string>(
    SOURCES.find(([key]) => pipe?.[key])?.[0] ?? "preset",
  );
  const [values, setValues] = useState({
    name: pipe?.name ?? "",
    schedule: pipe?.schedule ?? "0 18 * * MON-FRI",
    period: pipe ? (pipe.period ?? "") : "today",
    context: pipe?.context ?? "all",
    output: pipe?.output ?? "",
    preset: pipe?.preset ?? "general",
    query: pipe?.query ?? "",
    prompt: pipe?.prompt ?? "",
    format: pipe?.format ?? "md",
  });
  const set = (key: keyof typeof values) => (value: string) =>
    setValues((old) => ({ ...old, [key]: value }));
  const text = (key: keyof typeof values) => ({ value: values[key], onText: set(key) });
  const presets = useLoad((signal) => get("/contexts/presets", {}, signal)).data ?? [];
  const files: Option[] = [
    ...presets.map(({ name, title }): Option => [name, title]),
    ["standup", "Stand-up note"],
  ];
  async function save(): Promise<void> {
    const { preset, query, prompt, format, context, ...common } = values;
    const what =
      source === "query" ? { query, format } : source === "prompt" ? { prompt } : { preset };
    const kept = pipe && { replace: true, enabled: pipe.enabled, description: pipe.description };
    await post("/pipes", {
      ...common,
      ...what,
      ...kept,
      context: context === "all" ? null : context,
    });
    changed();
  }
  return (
    <FormDialog
      title={pipe ? `Edit ${pipe.name}` : "New pipe"}
      verb="Save"
      onClose={onClose}
      onSubmit={save}
    >
      <div class="pair">
        <Field label="Name" hint="Small letters, digits and dashes.">
          <Input required readOnly={!!pipe} placeholder="daily-summary" {...text("name")} />
        </Field>
        <Field label="Schedule" hint="Cron: minute hour day month weekday">
          <Input required class="mono" {...text("schedule")} />
        </Field>
      </div>
      <Segments label="Written from" value={source} options={SOURCES} onChoose={setSource} />
      {source === "preset" && (
        <Field label="File">
          <Select value={values.preset} options={files} onChoose={set("preset")} />
        </Field>
      )}
      {source === "query" && (
        <>
          <Field label="Cypher">
            <textarea
              required
              rows={4}
              class="mono"
              placeholder="MATCH (a:app) RETURN a.name, a.secs"
              value={values.query}
              onInput={(event) => set("query")(event.currentTarget.value)}
            />
          </Field>
          <Segments
            label="Format"
            value={values.format}
            options={FORMATS}
            onChoose={set("format")}
          />
        </>
      )}
      {source === "prompt" && (
        <Field label="Prompt" hint="Each run sends this and the period's history to your model.">
          <textarea
            required
            rows={4}
            placeholder="List what I promised to others."
            value={values.prompt}
            onInput={(event) => set("prompt")(event.currentTarget.value)}
          />
        </Field>
      )}
      <div class="pair">
        <Field label="Period" hint="Such as today, yesterday or last week.">
          <Input {...text("period")} />
        </Field>
        <Field label="Context">
          <ContextSelect value={values.context} onChoose={set("context")} />
        </Field>
      </div>
      <Field label="Output" hint="A path in the outputs folder of Chronicle's home.">
        <Input
          class="mono"
          placeholder={`${values.name || "name"}/{date}.${source === "query" ? values.format : "md"}`}
          {...text("output")}
        />
      </Field>
    </FormDialog>
  );
}
