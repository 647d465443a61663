import { useState } from "preact/hooks";
import { get, post } from "../../api/client";
import type { Pipe } from "../../api/schema";
import { useLoad } from "../../lib/load";
import { ContextSelect } from "../../ui/context-select";
import { FormDialog } from "../../ui/dialog";
import { Field, Input, type Option, Segments, Select } from "../../ui/fields";
import { Message, Notice, Problem } from "../../ui/states";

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
const EXTENSION = /\.(md|csv|json)$/i;
/** This matches the outputs that are not in the outputs folder. */
const ELSEWHERE = /^(~?[\\/]|[a-z]:)/i;

type Values = ReturnType<typeof valuesOf>;

function valuesOf(pipe?: Pipe) {
  return {
    name: pipe?.name ?? "",
    description: pipe?.description ?? "",
    schedule: pipe?.schedule ?? "0 18 * * MON-FRI",
    source: (SOURCES.find(([key]) => pipe?.[key])?.[0] ?? "preset") as string,
    period: pipe ? (pipe.period ?? "") : "today",
    // If its file has no mistake, a pipe's problem is that its context is gone.
    context: pipe?.problem ? "" : (pipe?.context ?? "all"),
    output: pipe?.output ?? "",
    preset: pipe?.preset ?? "general",
    query: pipe?.query ?? "",
    prompt: pipe?.prompt ?? "",
    format: (pipe?.format ?? "md") as string,
  };
}

function isTable({ source, preset }: Values): boolean {
  return source === "query" || (source === "preset" && /^timesheet$/i.test(preset));
}

/** Changes one value, and keeps the format and the output's extension in step. */
function edited(old: Values, key: keyof Values, value: string): Values {
  const values = { ...old, [key]: value };
  if (key === "output") {
    const named = isTable(values) && value.match(EXTENSION)?.[1]?.toLowerCase();
    return { ...values, format: named || values.format };
  }
  if (!isTable(values)) values.format = "md";
  else if (!isTable(old) && values.source === "preset") values.format = "csv";
  if (values.format !== old.format)
    values.output = values.output.replace(EXTENSION, `.${values.format}`);
  return values;
}

interface PipeFormProps {
  pipe?: Pipe;
  /** A new pipe may not have one of these names. */
  taken?: string[];
  /** This names the server's time zone if its clock differs from the browser's. */
  zone?: string;
  onClose(): void;
}

/** Shows the form that creates a pipe or edits the given one. */
export function PipeForm({ pipe, taken, zone, onClose }: PipeFormProps) {
  const [values, setValues] = useState(valuesOf(pipe));
  const set = (key: keyof Values) => (value: string) => setValues((old) => edited(old, key, value));
  const text = (key: keyof Values) => ({ value: values[key], onText: set(key) });
  const choice = (key: keyof Values) => ({ value: values[key], onChoose: set(key) });
  const presets = useLoad((signal) => get("/contexts/presets", {}, signal));
  const files: Option[] = [
    ...(presets.data ?? []).map(({ name, title }): Option => [name, title]),
    ["standup", "Stand-up note"],
    ["timesheet", "Time sheet"],
  ];
  const isElsewhere = ELSEWHERE.test(pipe?.output ?? "");
  async function save(): Promise<void> {
    const { source, preset, query, prompt, format, context, ...common } = values;
    const name = values.name.trim();
    if (taken?.some((other) => other.toLowerCase() === name.toLowerCase()))
      throw new Error(`There is already a pipe named ${name}. Edit it, or choose another name.`);
    await post("/pipes", {
      ...common,
      ...(source === "query" ? { query } : source === "prompt" ? { prompt } : { preset }),
      ...(pipe && { replace: true, enabled: pipe.enabled }),
      name,
      format: isTable(values) ? (format as Pipe["format"]) : null,
      context: context === "all" && pipe?.context !== "all" ? null : context,
    });
  }
  return (
    <FormDialog
      title={pipe ? `Edit ${pipe.name}` : "New pipe"}
      verb="Save"
      ready={values.context !== ""}
      onClose={onClose}
      onSubmit={save}
    >
      <div class="pair">
        {pipe ? (
          <Field label="Description">
            <Input placeholder="Optional" {...text("description")} />
          </Field>
        ) : (
          <Field label="Name" hint="Letters, digits, spaces and dashes.">
            <Input required placeholder="daily-summary" {...text("name")} />
          </Field>
        )}
        <Field
          label="Schedule"
          hint={`Cron: minute hour day month weekday${zone ? `, in ${zone} time` : ""}.`}
        >
          <Input required class="mono" {...text("schedule")} />
        </Field>
      </div>
      {isElsewhere && (
        <Notice>
          This pipe writes outside Chronicle's own folder, so what it writes can be changed only in
          its file, <code>pipes/{values.name}.toml</code>.
        </Notice>
      )}
      <fieldset class="stack pipe-contents" disabled={isElsewhere}>
        <Segments label="Written from" options={SOURCES} {...choice("source")} />
        {values.source === "preset" && (
          <Field label="File">
            <Select options={files} {...choice("preset")} />
          </Field>
        )}
        <Problem error={presets.error} retry={presets.retry} />
        {values.source === "query" && (
          <Field label="Cypher">
            <TextArea mono placeholder="MATCH (a:app) RETURN a.name, a.secs" {...text("query")} />
          </Field>
        )}
        {values.source === "prompt" && (
          <Field label="Prompt" hint="Each run sends this and the period's history to your model.">
            <TextArea placeholder="List what I promised to others." {...text("prompt")} />
          </Field>
        )}
        {isTable(values) && <Segments label="Format" options={FORMATS} {...choice("format")} />}
        <div class="pair">
          <Field label="Period" hint="Such as today, yesterday or last week.">
            <Input {...text("period")} />
          </Field>
          <Field
            label="Context"
            hint={!values.context && "Its context was deleted. Choose another."}
          >
            <ContextSelect {...choice("context")} />
          </Field>
        </div>
        <Field
          label="Output"
          hint={
            !isElsewhere &&
            "A path in Chronicle's outputs folder. It may hold {date}, {time}, {week} and {month}."
          }
        >
          <Input
            class="mono"
            placeholder={`${values.name || "name"}/{date}.${values.format}`}
            {...text("output")}
          />
        </Field>
      </fieldset>
    </FormDialog>
  );
}

interface SourceFormProps {
  name: string;
  source: string;
  problem: string | null;
  onClose(): void;
}

/** Shows the text of a file that has a mistake, since a form would lose what it cannot read. */
export function SourceForm({ name, problem, onClose, ...file }: SourceFormProps) {
  const [source, setSource] = useState(file.source);
  return (
    <FormDialog
      title={`Edit ${name}`}
      verb="Save"
      onClose={onClose}
      onSubmit={() => post("/pipes/{name}/source", { name, source })}
    >
      <Notice tone="warn">
        <Message text={`Its file has a mistake: ${problem}`} />
      </Notice>
      <Field label="The pipe's file">
        <TextArea mono rows={10} value={source} onText={setSource} />
      </Field>
    </FormDialog>
  );
}

interface TextAreaProps {
  value: string;
  onText(text: string): void;
  mono?: boolean;
  rows?: number;
  placeholder?: string;
}

function TextArea({ onText, mono, rows = 4, ...rest }: TextAreaProps) {
  return (
    <textarea
      required
      rows={rows}
      class={mono ? "mono" : undefined}
      spellcheck={!mono}
      onInput={(event) => onText(event.currentTarget.value)}
      {...rest}
    />
  );
}
