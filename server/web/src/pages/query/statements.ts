// This file writes the statements that call, save and delete a stored query. No typed value is ever
// part of a call's text.
import type { Argument, Parameter } from "./parameters";

export interface Definition {
  name: string;
  description: string | null;
  tool: boolean;
  parameters: Parameter[];
}

/** This matches a string, a quoted name, a comment, a parameter, a word or a bracket. */
const TOKEN =
  /'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*"|\$?(?:`[^`]*`)+|\/\/[^\n]*|\/\*.*?\*\/|\$?[\p{L}\p{N}_]+|[()]/gsu;

const backticked = (name: string) => `\`${name.replaceAll("`", "``")}\``;
const quoted = (name: string) =>
  /^[a-z_]\w*(\.[a-z_]\w*)*$/i.test(name) ? name : backticked(name);
const mention = (name: string) => `$${/^\w+$/.test(name) ? name : backticked(name)}`;
const mentioned = (token: string) =>
  token.startsWith("$") ? token.replace(/^\$`?|`$/g, "").replaceAll("``", "`") : undefined;

/** Returns the names of the parameters that a text uses, in their order. */
export function parametersIn(text: string): string[] {
  return [...new Set((text.match(TOKEN) ?? []).flatMap((token) => mentioned(token) ?? []))];
}

/** Returns what follows the `AS` of a stored query's source. */
export function body(source: string): string {
  let depth = 0;
  let hasParameters = false;
  for (const { 0: token, index } of source.matchAll(TOKEN)) {
    depth += Number(token === "(") - Number(token === ")");
    hasParameters ||= token === ")";
    if (hasParameters && depth === 0 && /^as$/i.test(token)) return source.slice(index + 2).trim();
  }
  return source;
}

/** Writes a call and its parameters. Trailing arguments that keep their defaults are left out. */
export function callStatement({ name, parameters }: Definition, given: (Argument | undefined)[]) {
  const last = parameters.findLastIndex(({ required }, index) => required || given[index]);
  const [values, params] = [new Map<string | undefined, string>(), [] as string[]];
  for (const [index, { name, default: usual }] of parameters.slice(0, last + 1).entries()) {
    const { json, convert } = given[index] ?? {};
    // A default may name an earlier parameter.
    const earlier = (token: string) =>
      values.has(mentioned(token)) ? `(${values.get(mentioned(token))})` : token;
    const sent = convert ? `${convert}(${mention(name)})` : mention(name);
    values.set(name, json ? sent : (usual ?? "null").replace(TOKEN, earlier));
    if (json) params.push(`${JSON.stringify(name)}: ${json}`);
  }
  return {
    query: `CALL ${quoted(name)}(${[...values.values()].join(", ")})`,
    params: params.length > 0 ? `{${params.join(", ")}}` : "",
  };
}

export function saveStatement(definition: Definition, text: string, replace: boolean): string {
  const { name, description, tool, parameters } = definition;
  const declared = parameters.map(
    ({ name, type, default: usual }) =>
      mention(name) + (type === "ANY" ? "" : ` :: ${type}`) + (usual ? ` = ${usual}` : ""),
  );
  const lines = [
    `CREATE ${replace ? "OR REPLACE " : ""}QUERY ${quoted(name)}(${declared.join(", ")})`,
    description && `DESCRIPTION '${description.replace(/['\\]/g, "\\$&")}'`,
    tool && "TOOL",
    "AS",
    text,
  ];
  return lines.filter(Boolean).join("\n");
}

export function dropStatement(name: string): string {
  return `DROP QUERY ${quoted(name)} IF EXISTS`;
}
