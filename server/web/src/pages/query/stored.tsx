import { Pencil, Play } from "lucide-preact";
import { useState } from "preact/hooks";
import { link } from "../../lib/router";
import { Button, Card, LinkButton } from "../../ui/basics";
import { Field, Input, submitting } from "../../ui/fields";

interface Parameter {
  name: string;
  type: string;
  default: string | null;
  required: boolean;
}

export interface Stored {
  name: string;
  signature: string;
  description: string | null;
  builtin: boolean;
  parameters: Parameter[];
  source: string;
}

const quoted = (name: string) =>
  /^[a-z_][\w.]*$/i.test(name) ? name : `\`${name.replaceAll("`", "``")}\``;

/**
 * Turns a field into an argument. A string is taken literally, and any other type is read as a
 * Cypher expression.
 */
function argument({ type, default: usual }: Parameter, typed: string): string {
  if (typed === "") return usual ?? "null";
  const literal = `'${typed.replace(/['\\]/g, "\\$&")}'`;
  if (type.startsWith("STRING")) return literal;
  return type.includes("DATETIME") && /^\d{4}-/.test(typed) ? `datetime(${literal})` : typed;
}

/** Writes the call as Cypher, and leaves out trailing arguments that keep their defaults. */
function call({ name, parameters }: Stored, typed: string[]): string {
  const given = parameters.findLastIndex(({ required }, index) => required || typed[index]);
  const values: string[] = [];
  for (const [index, parameter] of parameters.slice(0, given + 1).entries()) {
    // A default may name an earlier parameter.
    const earlier = (mention: string) =>
      values[parameters.findIndex(({ name }) => `$${name}` === mention)] ?? mention;
    const value = argument(parameter, typed[index] ?? "");
    values.push(typed[index] ? value : value.replace(/\$\w+/g, earlier));
  }
  return `CALL ${quoted(name)}(${values.join(", ")})`;
}

export function StoredQuery({
  query,
  onRun,
}: {
  query: Stored;
  onRun(text: string, params: string): void;
}) {
  const [typed, setTyped] = useState(query.parameters.map(() => ""));
  const text = call(query, typed);
  return (
    <Card title={query.name} about={query.description}>
      <form class="stack" onSubmit={submitting(() => onRun(text, ""))}>
        {query.parameters.length > 0 && (
          <div class="parameters">
            {query.parameters.map(({ name, type, default: usual, required }, index) => (
              <Field key={name} label={`$${name}`} hint={type.toLowerCase()}>
                <Input
                  required={required}
                  placeholder={usual ?? ""}
                  value={typed[index]}
                  onText={(value) => setTyped(typed.with(index, value))}
                />
              </Field>
            ))}
          </div>
        )}
        <div class="row">
          <Button type="submit" tone="primary" icon={Play}>
            Run
          </Button>
          <LinkButton icon={Pencil} href={link("/query", { q: text })}>
            Open in the editor
          </LinkButton>
        </div>
      </form>
    </Card>
  );
}
