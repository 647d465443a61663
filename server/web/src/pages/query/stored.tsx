import { Pencil, Play, SquareTerminal, Trash2 } from "lucide-preact";
import { useState } from "preact/hooks";
import { post } from "../../api/client";
import { refreshAll } from "../../api/status";
import { go, link } from "../../lib/router";
import { Button, Card } from "../../ui/basics";
import { FormDialog } from "../../ui/dialog";
import { Field, Input, Select, submitting } from "../../ui/fields";
import { Notice } from "../../ui/states";
import { toast } from "../../ui/toast";
import type { Stored } from "./catalog";
import { draft } from "./draft";
import { kindOf, type Parameter, withUsedType } from "./parameters";
import { body, callStatement, dropStatement } from "./statements";

interface StoredQueryProps {
  query: Stored;
  onRun(text: string, params: string): void;
}

export function StoredQuery({ query, onRun }: StoredQueryProps) {
  const { name, description, builtin, source } = query;
  const parameters = query.parameters.map((parameter) => withUsedType(parameter, source));
  const [typed, setTyped] = useState(parameters.map(() => ""));
  const [deleting, setDeleting] = useState(false);
  const [tried, setTried] = useState(false);
  const given = parameters.map(({ type }, at) =>
    typed[at] ? kindOf(type).read(typed[at]) : undefined,
  );
  const isWrong = (at: number) => typed[at] !== "" && !given[at];
  const isCallable = parameters.every(({ type, required }) => !required || kindOf(type).control);
  function use(act: (text: string, params: string) => void): void {
    setTried(true);
    if (parameters.some((_, at) => isWrong(at))) return;
    const { query: text, params } = callStatement(query, given);
    act(text, params);
  }
  function edit(): void {
    draft.set({ text: body(source), params: "", from: null, editing: query });
    go(link("/query"));
  }
  async function drop(): Promise<void> {
    await post("/query", { query: dropStatement(name), write: true });
    go(link("/query"), "replace");
    toast(`Deleted ${name}.`);
    await refreshAll();
  }
  const actions = !builtin && (
    <>
      <Button icon={Pencil} onClick={edit}>
        Edit
      </Button>
      <Button icon={Trash2} onClick={() => setDeleting(true)}>
        Delete
      </Button>
    </>
  );
  return (
    <Card title={name} about={description} actions={actions}>
      <form class="stack" onSubmit={submitting(() => use(onRun))}>
        {parameters.length > 0 && (
          <div class="parameters">
            {parameters.map((parameter, at) => (
              <ParameterField
                key={parameter.name}
                parameter={parameter}
                value={typed[at] ?? ""}
                wrong={tried && isWrong(at)}
                onText={(value) => setTyped((all) => all.with(at, value))}
              />
            ))}
          </div>
        )}
        {!isCallable && (
          <Notice>This query takes parts of the graph, so call it from a query of your own.</Notice>
        )}
        <div class="row">
          <Button type="submit" tone="primary" icon={Play} disabled={!isCallable}>
            Run
          </Button>
          <Button
            icon={SquareTerminal}
            onClick={() => use((q, params) => go(link("/query", { q, params })))}
          >
            Open in the editor
          </Button>
        </div>
      </form>
      {deleting && (
        <FormDialog
          title={`Delete ${name}?`}
          verb="Delete"
          danger
          onClose={() => setDeleting(false)}
          onSubmit={drop}
        >
          <p>Any pipe, agent or query that calls it will stop working. It cannot be undone.</p>
        </FormDialog>
      )}
    </Card>
  );
}

interface ParameterFieldProps {
  parameter: Parameter;
  value: string;
  wrong: boolean;
  onText(text: string): void;
}

function ParameterField({ parameter, value, wrong, onText }: ParameterFieldProps) {
  const { name, type, default: usual, required } = parameter;
  const { about, control } = kindOf(type);
  const placeholder = required
    ? ""
    : /^(null|''|\[\])$/.test(usual ?? "")
      ? "Optional"
      : `${usual}`;
  const shared = { required: required && !!control, placeholder, value, "aria-invalid": wrong };
  const hint = wrong ? (
    <span class="mistake" role="alert">
      This must be {about}.
    </span>
  ) : (
    about.charAt(0).toUpperCase() + about.slice(1)
  );
  const unset = required
    ? "Choose"
    : ({ true: "Default (yes)", false: "Default (no)" }[`${usual}`] ?? "Default");
  return (
    <Field label={`$${name}`} hint={hint}>
      {control === "yes-no" ? (
        <Select
          value={value}
          options={[
            ["", unset],
            ["true", "Yes"],
            ["false", "No"],
          ]}
          onChoose={onText}
        />
      ) : control === "lines" ? (
        <textarea rows={2} {...shared} onInput={(event) => onText(event.currentTarget.value)} />
      ) : control === "text" || !control ? (
        <Input disabled={!control} {...shared} onText={onText} />
      ) : (
        <Input type={control} {...shared} onText={onText} />
      )}
    </Field>
  );
}
