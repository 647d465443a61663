// The server words its messages for a terminal or an agent. This file rewords them for a page, where
// a setting has a label, and a command has a button.
import { SECTIONS } from "./settings";

const SETTINGS = new Map(
  SECTIONS.flatMap(({ groups }) => groups)
    .flatMap(({ settings }) => settings)
    .map(({ key, label }) => [key, `“${label}”`]),
);

/** A command that is not listed has no place in the UI, so the message keeps it. */
const COMMANDS = new Map([
  ["forget", "“Forget” in Settings"],
  ["redact", "“Review what would change”"],
  ["graph undo", "“Edits” in the graph"],
  ["models pull meaning", "“Download the model” in Settings"],
  ["pause", "“Pause”"],
  ["resume", "“Resume”"],
  ["stop", "“Stop recording” on the Record page"],
]);

const ARGUMENTS = new Map([
  ["since", "start"],
  ["until", "end"],
  ["duration", "length"],
]);

const NOUNS = new Map([
  ["session", "recording"],
  ["entity", "item"],
  ["utterance", "line of speech"],
]);

/** Names settings by their labels, and commands by the buttons that do the same. */
export function inPlainWords(message: string): string {
  return message
    .replace(/(?:run )?`chronicle config (\w+) ?([^`]*)`/g, (all, key: string, value: string) => {
      const label = SETTINGS.get(key);
      const way = /^(on|off)$/.test(value) ? `${label} to ${value}` : label;
      if (!label) return all;
      return all.startsWith("run") ? `set ${way} in Settings` : `the setting ${way}`;
    })
    .replace(/(run )?`chronicle ([a-z ]+)`/g, (all, run: string | undefined, command: string) => {
      const button = COMMANDS.get(command);
      return button ? `${run ? "use " : ""}${button}` : all;
    })
    .replace(/`([a-z_]+)`/g, (all, key: string) => SETTINGS.get(key) ?? all)
    .replace("; `chronicle encryption on` encrypts", "; “Encryption” in Settings encrypts")
    .replace(/(o)n `graph tune`/i, "$1n “Refine” in a graph")
    .replace(/; --force .*/, ".");
}

/** Rewords the reason for which the server refused a request. An error in a query stays as it is. */
export function plainRefusal(kind: string, message: string): string {
  const missing = kind === "NotFound" && message.match(/^there is no (?!such )([a-z]+) /)?.[1];
  if (missing)
    return `This ${NOUNS.get(missing) ?? missing} does not exist. It may have been deleted.`;
  if (!["BadRequest", "NotFound", "Conflict"].includes(kind)) return message;
  const argument = (name: string) => `the ${ARGUMENTS.get(name) ?? name.replaceAll("_", " ")}`;
  return inPlainWords(message)
    .replace(/^`([a-z_]+)`(?= must | is required| is later)/, (_, name) => argument(name))
    .replace(/`(since|until)`/g, (_, name) => argument(name));
}
