// This file turns Markdown into elements and never parses it as HTML, because it quotes the screen
// and models. Any markup stays text. Links and images are shown as their addresses, because
// fetching one could leak the history.
import { Lexer, type MarkedToken, type Token } from "marked";
import { type ComponentChildren, Fragment, h } from "preact";
import { useMemo } from "preact/hooks";
import { type Citation, citations } from "../lib/citations";
import { evidenceLink } from "../lib/links";

/** Decides whether a citation becomes a link. A `quoted` one is in code or in a block quote. */
type Trust = (citation: Citation, quoted?: boolean) => boolean;

/** What is quoted was on the screen, where "frame 3" is more likely part of a stack trace. */
const unlessQuoted: Trust = (_, quoted) => !quoted;

/** `before` is the text that leads up to this one, which may say what its numbers are. */
function cited(text: string, trusts: Trust, before = ""): ComponentChildren {
  const [first, ...rest] = citations(before + text);
  return [String(first).slice(before.length), ...rest].map((part) => {
    if (typeof part === "string") return part;
    const { kind, id, digits } = part;
    const anchor = {
      class: "citation",
      href: evidenceLink(kind, id),
      "aria-label": `${kind} ${id}`,
    };
    return trusts(part) ? h("a", anchor, digits) : digits;
  });
}

function elements(tokens: Token[] | undefined, trusts: Trust): ComponentChildren {
  const each = (token: Token, index: number) => {
    // In "frame **12**", the number is a token of its own.
    const before = token.type === "strong" && tokens?.[index - 1]?.raw.match(/\p{L}+[ :#]+$/u)?.[0];
    if (before && /^\d+$/.test(token.text))
      return <strong>{cited(token.text, trusts, before)}</strong>;
    return element(token as MarkedToken, trusts);
  };
  return h(Fragment, null, ...(tokens ?? []).map(each));
}

function element(token: MarkedToken, trusts: Trust): ComponentChildren {
  switch (token.type) {
    case "heading":
      // The page and its card already use the first two heading levels.
      return h(`h${Math.min(token.depth + 2, 6)}`, null, elements(token.tokens, trusts));
    case "paragraph":
      return <p>{elements(token.tokens, trusts)}</p>;
    case "blockquote":
      return h(
        token.type,
        null,
        elements(token.tokens, (citation) => trusts(citation, true)),
      );
    case "strong":
    case "em":
    case "del":
      return h(token.type, null, elements(token.tokens, trusts));
    case "list":
      return h(
        token.ordered ? "ol" : "ul",
        { start: token.start || undefined },
        elements(token.items, trusts),
      );
    case "list_item":
      return <li class={token.task ? "task" : undefined}>{elements(token.tokens, trusts)}</li>;
    case "checkbox":
      return <span class="tick">{token.checked ? "☑" : "☐"}</span>;
    case "table": {
      const cells = (tag: string, row: typeof token.header) =>
        h("tr", null, ...row.map((cell) => h(tag, null, elements(cell.tokens, trusts))));
      return (
        <table>
          <thead>{cells("th", token.header)}</thead>
          <tbody>{token.rows.map((row) => cells("td", row))}</tbody>
        </table>
      );
    }
    case "code":
      return <pre>{token.text}</pre>;
    case "codespan":
      return <code>{cited(token.text, (citation) => trusts(citation, true))}</code>;
    case "hr":
    case "br":
      return h(token.type, null);
    case "escape":
      return token.text;
    case "space":
      return null;
    case "text":
      return token.tokens ? elements(token.tokens, trusts) : cited(token.text, trusts);
    case "link":
      return cited(token.raw, trusts);
    default:
      return token.raw;
  }
}

export function Markdown({ text, trusts = unlessQuoted }: { text: string; trusts?: Trust }) {
  const tokens = useMemo(() => Lexer.lex(text, { gfm: true, breaks: true }), [text]);
  return <div class="prose">{elements(tokens, trusts)}</div>;
}
