import type { RefObject } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import type { Range } from "../lib/locate";

/** Splits a text around the words of a search, which are then at the odd places. */
export function splitAtWords(text: string, words: string): string[] {
  const terms = [...words.matchAll(/"([^"]+)"|[^\s"]+/g)].map(([word, phrase]) => phrase ?? word);
  const literal = (term: string) =>
    term.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&").replace(/\s+/g, "\\s+");
  const longestFirst = terms.filter((term) => term.trim()).sort((a, b) => b.length - a.length);
  if (longestFirst.length === 0) return [text];
  return text.split(new RegExp(`(${longestFirst.map(literal).join("|")})`, "i"));
}

interface HighlightedProps {
  text: string;
  /** These are the words of a search. Double quotes keep a phrase together. */
  words: string;
  /** This part of the text was quoted elsewhere, and is marked as a whole. */
  quoted?: Range;
}

export function Highlighted({ text, words, quoted }: HighlightedProps) {
  const marked = (part: string) =>
    splitAtWords(part, words).map((it, index) => (index % 2 ? <mark key={index}>{it}</mark> : it));
  if (!quoted) return <>{marked(text)}</>;
  return (
    <>
      {marked(text.slice(0, quoted[0]))}
      <mark class="quoted">{marked(text.slice(...quoted))}</mark>
      {marked(text.slice(quoted[1]))}
    </>
  );
}

/**
 * Returns a ref for an element that scrolls. Whenever `key` changes, that element alone scrolls to
 * its quote, or else to its current item or its first mark.
 */
export function useScrollToMark<T extends HTMLElement>(key: unknown): RefObject<T | null> {
  const box = useRef<T>(null);
  useLayoutEffect(() => {
    const element = box.current;
    if (!element) return;
    const [mark] = [".quoted", "[aria-current]", "mark"].flatMap(
      (selector) => element.querySelector(selector) ?? [],
    );
    if (!mark) return;
    const offset = mark.getBoundingClientRect().top - element.getBoundingClientRect().top;
    element.scrollTop += offset - element.clientHeight / 3;
  }, [JSON.stringify(key)]);
  return box;
}
