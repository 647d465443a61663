// This file gives CodeMirror syntax colours and completion for Cypher. Only the server decides what
// is valid.
import type { Completion, CompletionSource } from "@codemirror/autocomplete";
import { StreamLanguage, syntaxTree } from "@codemirror/language";

const KEYWORDS = new Set(
  `ALL AND ANY AS ASC ASCENDING BREAK BY CALL CASE COLLECT CONSTRAINT CONSTRAINTS CONTAINS CONTINUE
  COUNT CREATE CSV CYPHER DELETE DESC DESCENDING DESCRIPTION DETACH DISTINCT DROP EACH ELSE END ENDS
  EXISTS EXPLAIN FAIL FALSE FOR FOREACH FULLTEXT FUNCTIONS HEADERS IF IN INDEX INDEXES IS LIMIT LOAD
  MATCH MERGE NONE NOT NULL OF OFFSET ON OPTIONAL OR ORDER PROCEDURES PROFILE QUERIES QUERY REMOVE
  REPLACE REQUIRE RETURN SET SHORTEST SHOW SINGLE SKIP STARTS THEN TOOL TRANSACTIONS TRUE UNION
  UNIQUE UNWIND USE USING WHEN WHERE WITH XOR YIELD`.split(/\s+/),
);

const NAME = /^([\p{L}_][\p{L}\p{N}_]*|`[^`]*`?)/u;

interface State {
  /** This text ends the comment or string that an earlier line opened. */
  closingDelimiter?: string;
  previous: string;
}

export const cypher = StreamLanguage.define<State>({
  startState: () => ({ previous: "" }),
  languageData: { commentTokens: { line: "//" } },
  token(stream, state) {
    if (!state.closingDelimiter && stream.match(/^(\/\*|['"])/))
      state.closingDelimiter = stream.current().replace("/*", "*/");
    if (state.closingDelimiter) {
      const kind = state.closingDelimiter === "*/" ? "comment" : "string";
      while (state.closingDelimiter && !stream.eol()) {
        if (stream.match(state.closingDelimiter)) state.closingDelimiter = undefined;
        else if (stream.next() === "\\" && kind === "string") stream.next();
      }
      state.previous = "";
      return kind;
    }
    if (stream.eatSpace()) return null;
    if (stream.match(/^\/\/.*/)) return "comment";
    const { previous } = state;
    const charBefore = stream.string[stream.pos - 1];
    let kind: string | null = null;
    if (stream.match(/^\$[\p{L}\p{N}_]+/u)) kind = "atom";
    else if (stream.match(/^\d+(\.\d+)?(e[+-]?\d+)?/i)) kind = "number";
    else if (stream.match(NAME)) {
      // A word is a keyword only in some positions: `[:then]`, `n.end` and `AS count` contain
      // names.
      if (charBefore === ":" || charBefore === "|") kind = "typeName";
      else if (stream.match(/^(\.\w+)*\(/, false)) kind = "macroName";
      else if (charBefore === "." || stream.match(/^: /, false)) kind = "propertyName";
      else if (previous !== "AS" || /^[A-Z]+$/.test(stream.current())) {
        kind = KEYWORDS.has(stream.current().toUpperCase()) ? "keyword" : null;
      }
    } else stream.next();
    state.previous = stream.current().toUpperCase();
    return kind;
  },
});

/** A word is a name from the database's catalog that the editor can complete. */
export interface Word {
  kind: "label" | "type" | "property" | "function" | "procedure";
  name: string;
  about: string | null;
}

export function completions(vocabulary: () => Word[]): CompletionSource {
  const offer = (...kinds: Word["kind"][]): Completion[] =>
    vocabulary()
      .filter(({ kind }) => kinds.includes(kind))
      .map(({ kind, name, about }) => ({
        label: name,
        detail: kind,
        info: about ?? undefined,
        apply: /^[\p{L}_][\p{L}\p{N}_.]*$/u.test(name) ? name : `\`${name.replaceAll("`", "``")}\``,
      }));
  return ({ state, pos, explicit }) => {
    if (/string|comment/.test(syntaxTree(state).resolveInner(pos, -1).name)) return null;
    const text = state.sliceDoc(Math.max(0, pos - 400), pos);
    const word = text.match(/[\p{L}\p{N}_]*$/u)?.[0] ?? "";
    const before = text.slice(0, text.length - word.length);
    const called = text.match(/\b(?:CALL|QUERY)\s+([\w.]*)$/i)?.[1];
    if (called !== undefined) return { from: pos - called.length, options: offer("procedure") };
    const from = pos - word.length;
    if (/\[\s*\w*\s*:([\w|]*\|)?$/.test(before)) return { from, options: offer("type") };
    if (/(^|[(\s])\w*:([\w|]*\|)?$/.test(before)) return { from, options: offer("label") };
    const owner = before.match(/([\p{L}_][\p{L}\p{N}_]*)\.$/u)?.[1];
    if (owner) {
      const members = offer("function").filter(({ label }) => label.startsWith(`${owner}.`));
      if (members.length > 0) return { from: from - owner.length - 1, options: members };
      return { from, options: offer("property") };
    }
    // The user is making up a name after `AS`, and the editor knows no parameters.
    if (/(\bAS\s+|\$)$/i.test(before) && !explicit) return null;
    if (!explicit && (word.length < 2 || /^\d/.test(word))) return null;
    const keywords = [...KEYWORDS].map((label) => ({ label, detail: "keyword", boost: 1 }));
    const inMap = /\{\s*$/.test(before);
    return { from, options: [...keywords, ...offer(inMap ? "property" : "function")] };
  };
}
