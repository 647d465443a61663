/** Shows `text` with the words of a search marked. Double quotes keep a phrase together. */
export function Highlighted({ text, words }: { text: string; words: string }) {
  const terms = [...words.matchAll(/"([^"]+)"|[^\s"]+/g)].map(([word, phrase]) => phrase ?? word);
  if (terms.length === 0) return <>{text}</>;
  const literal = (term: string) => term.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
  const longestFirst = terms.sort((a, b) => b.length - a.length);
  const parts = text.split(new RegExp(`(${longestFirst.map(literal).join("|")})`, "i"));
  return <>{parts.map((part, index) => (index % 2 ? <mark key={index}>{part}</mark> : part))}</>;
}
