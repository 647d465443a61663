import type { PastSource } from "../../api/schema";
import { count, dayKey, dayName, sentence } from "../../lib/format";
import { Message } from "../../ui/states";

/** Says what a history would add or has added, and what is left out of it. */
export function Tally({ source }: { source: PastSource }) {
  if (source.problem)
    return (
      <span class="tally unreadable">
        <span>
          <Message text={`${sentence(source.problem.charAt(0))}${source.problem.slice(1)}.`} />
        </span>
      </span>
    );
  const { first, last, kind } = source;
  const added = count(source.new, kind === "shell" ? "command" : "visit");
  const days =
    first && last && [first, last].slice(dayKey(first) === dayKey(last) ? 1 : 0).map(dayName);
  const reasons: [number, string][] = [
    [source.duplicates, "already imported"],
    [source.recorded, "from times that were recorded"],
    [source.forgotten, "from times that you forgot"],
    [source.paused, "from times when capture was paused"],
    [source.excluded, "excluded as private"],
    [source.skipped, kind === "shell" ? "without a time" : "redirects, reloads and the like"],
    [source.rejected, "unreadable"],
  ];
  const leftOut = reasons.filter(([number]) => number > 0).map(([n, why]) => `${count(n)} ${why}`);
  return (
    <span class="tally">
      <span class="added">{days ? `${added} · ${days.join(" – ")}` : "Nothing new"}</span>
      {leftOut.length > 0 && <span>Left out: {leftOut.join("; ")}.</span>}
    </span>
  );
}

/** Shows the remarks on some histories, each once. */
export function Notes({ sources }: { sources: PastSource[] }) {
  return (
    <>
      {[...new Set(sources.flatMap(({ notes }) => notes))].map((note) => (
        <p key={note} class="muted">
          {note}
        </p>
      ))}
    </>
  );
}
