// This file builds the query editor with CodeMirror.
import {
  acceptCompletion,
  autocompletion,
  closeCompletion,
  moveCompletionSelection,
  selectedCompletion,
} from "@codemirror/autocomplete";
import { defaultKeymap, history, historyKeymap } from "@codemirror/commands";
import { bracketMatching, HighlightStyle, syntaxHighlighting } from "@codemirror/language";
import { setDiagnostics } from "@codemirror/lint";
import { EditorState, Prec } from "@codemirror/state";
import { EditorView, keymap, lineNumbers, placeholder } from "@codemirror/view";
import { tags } from "@lezer/highlight";
import { completions, cypher, type Word } from "./cypher";

export interface Editing {
  onChange(text: string): void;
  onRun(): void;
  vocabulary(): Word[];
}

export interface Fault {
  message: string;
  /** The range is in UTF-8 bytes, as the server counts them. */
  span: [number, number];
}

export interface Editor {
  setText(text: string): void;
  mark(fault: Fault | undefined): void;
  destroy(): void;
}

const colours = HighlightStyle.define([
  { tag: tags.keyword, color: "var(--code-keyword)" },
  { tag: tags.string, color: "var(--code-string)" },
  { tag: [tags.number, tags.atom], color: "var(--code-number)" },
  { tag: tags.typeName, color: "var(--code-label)" },
  { tag: tags.macroName, color: "var(--code-function)" },
  { tag: tags.comment, color: "var(--muted)", fontStyle: "italic" },
]);

const theme = EditorView.theme({
  "&": { fontSize: "var(--editor-font, 12px)", color: "var(--text)" },
  "&.cm-focused": { outline: "none" },
  ".cm-scroller": { fontFamily: "var(--mono)", lineHeight: "1.65" },
  ".cm-content": {
    padding: "12px 12px 12px 0",
    minHeight: "var(--editor-height, 0)",
    caretColor: "var(--text)",
  },
  ".cm-gutters": {
    background: "none",
    border: "none",
    color: "var(--muted)",
    padding: "0 6px 0 10px",
  },
  ".cm-placeholder": { color: "var(--muted)" },
  ".cm-tooltip": {
    background: "var(--surface)",
    border: "1px solid var(--line-strong)",
    borderRadius: "8px",
    boxShadow: "var(--shadow-high)",
  },
  ".cm-tooltip.cm-tooltip-autocomplete > ul": { fontFamily: "var(--mono)", padding: "4px" },
  ".cm-tooltip.cm-tooltip-autocomplete > ul > li": { padding: "4px 8px", borderRadius: "5px" },
  ".cm-tooltip-autocomplete ul li[aria-selected]": {
    background: "var(--accent-soft)",
    color: "var(--text)",
  },
  ".cm-completionDetail": { color: "var(--muted)", fontStyle: "normal", marginLeft: "1.5em" },
  ".cm-lintRange-error": {
    backgroundImage: "none",
    backgroundColor: "var(--danger-soft)",
    textDecoration: "underline wavy var(--danger)",
    textUnderlineOffset: "3px",
  },
});

/**
 * By default, Chrome gives text typed over a selection an inline style, which the
 * Content-Security-Policy refuses. This handler replaces the selection itself.
 */
const replaceSelectionOnInput = EditorView.domEventHandlers({
  beforeinput({ inputType, data }, view) {
    if (inputType !== "insertText" || view.state.selection.main.empty) return false;
    view.dispatch(view.state.replaceSelection(data ?? ""), { userEvent: "input.type" });
    return true;
  },
});

/** Accepts the selected completion, or else the first. */
function complete(view: EditorView): boolean {
  if (!selectedCompletion(view.state)) moveCompletionSelection(true)(view);
  // While the offers are being renewed, an early Tab must not move the focus away.
  return acceptCompletion(view) || view.dom.querySelector(".cm-tooltip-autocomplete") !== null;
}

/** Creates an editor in `host`. Without `editing`, it is read-only. */
export function createEditor(host: HTMLElement, label: string, editing?: Editing): Editor {
  // In a shadow root, CodeMirror uses an adopted style sheet. Elsewhere it would need an inline
  // one, which the Content-Security-Policy refuses.
  const root = host.shadowRoot ?? host.attachShadow({ mode: "open" });
  const run = (view: EditorView) => {
    closeCompletion(view);
    editing?.onRun();
    return true;
  };
  const extensions = [
    cypher,
    theme,
    syntaxHighlighting(colours),
    lineNumbers(),
    EditorView.lineWrapping,
    EditorView.contentAttributes.of({ "aria-label": label, tabindex: "0" }),
    editing
      ? [
          history(),
          replaceSelectionOnInput,
          bracketMatching(),
          placeholder("MATCH (f:file)-[:then]->(next) RETURN f.name, next.name"),
          // With nothing selected, Enter starts a new line instead of replacing a word.
          autocompletion({
            override: [completions(editing.vocabulary)],
            icons: false,
            selectOnOpen: false,
          }),
          Prec.highest(keymap.of([{ key: "Mod-Enter", run }])),
          keymap.of([{ key: "Tab", run: complete }, ...defaultKeymap, ...historyKeymap]),
          EditorView.updateListener.of(({ docChanged, state }) => {
            if (docChanged) editing.onChange(state.doc.toString());
          }),
        ]
      : [EditorState.readOnly.of(true), EditorView.editable.of(false)],
  ];
  const view = new EditorView({ root, parent: root, extensions });
  return {
    setText(insert) {
      if (insert === view.state.doc.toString()) return;
      view.dispatch({ changes: { from: 0, to: view.state.doc.length, insert } });
    },
    mark(fault) {
      const bytes = new TextEncoder().encode(view.state.doc.toString());
      const [from = 0, to = 0] = (fault?.span ?? []).map(
        (end) => new TextDecoder().decode(bytes.subarray(0, end)).length,
      );
      const marks = fault ? [{ from, to, severity: "error" as const, message: fault.message }] : [];
      view.dispatch(setDiagnostics(view.state, marks));
    },
    destroy: () => view.destroy(),
  };
}
