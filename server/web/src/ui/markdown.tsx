// This file turns Markdown into elements and never parses it as HTML, because it quotes the screen
// and models. Any markup stays text. Links and images are shown as their addresses, because
// fetching one could leak the history.
import { Lexer, type MarkedToken, type Token } from "marked";
import { type ComponentChildren, Fragment, h } from "preact";
import { useMemo } from "preact/hooks";
import { frameLink } from "../lib/links";

const CITATION = /(\bframes? \d+(?:(?:,| and)? \d+\b)*)/;

function cited(text: string): ComponentChildren {
  const number = (part: string, index: number) =>
    index % 2
      ? h(
          "a",
          { class: "citation", href: frameLink(Number(part)), "aria-label": `frame ${part}` },
          part,
        )
      : part;
  return text
    .split(CITATION)
    .map((part, index) => (index % 2 ? part.split(/(\d+)/).map(number) : part));
}

function elements(tokens: Token[] = []): ComponentChildren {
  return h(Fragment, null, ...tokens.map((token) => element(token as MarkedToken)));
}

function element(token: MarkedToken): ComponentChildren {
  switch (token.type) {
    case "heading":
      // The page and its card already use the first two heading levels.
      return h(`h${Math.min(token.depth + 2, 6)}`, null, elements(token.tokens));
    case "paragraph":
      return <p>{elements(token.tokens)}</p>;
    case "blockquote":
    case "strong":
    case "em":
    case "del":
      return h(token.type, null, elements(token.tokens));
    case "list":
      return h(
        token.ordered ? "ol" : "ul",
        { start: token.start || undefined },
        elements(token.items),
      );
    case "list_item":
      return <li class={token.task ? "task" : undefined}>{elements(token.tokens)}</li>;
    case "checkbox":
      return <span class="tick">{token.checked ? "☑" : "☐"}</span>;
    case "table": {
      const cells = (tag: string, row: typeof token.header) =>
        h("tr", null, ...row.map((cell) => h(tag, null, elements(cell.tokens))));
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
      return <code>{token.text}</code>;
    case "hr":
    case "br":
      return h(token.type, null);
    case "escape":
      return token.text;
    case "space":
      return null;
    case "text":
      return token.tokens ? elements(token.tokens) : cited(token.text);
    default:
      return token.raw;
  }
}

export function Markdown({ text }: { text: string }) {
  const tokens = useMemo(() => Lexer.lex(text, { gfm: true, breaks: true }), [text]);
  return <div class="prose">{elements(tokens)}</div>;
}
