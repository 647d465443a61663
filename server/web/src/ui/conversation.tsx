import { useState } from "preact/hooks";
import { conversationAround } from "../api/evidence";
import { clock, count } from "../lib/format";
import { useLoad } from "../lib/load";
import { locate } from "../lib/locate";
import { Button } from "./basics";
import { Highlighted, useScrollToMark } from "./highlight";
import { Await } from "./states";

const TURNS = 20;
const MORE_TURNS = 100;

/** Shows an utterance among those before and after it. */
export function Conversation({ id, words, line }: { id: number; words: string; line: string }) {
  const [reach, setReach] = useState({ before: TURNS, after: TURNS });
  const loaded = useLoad((signal) => conversationAround(id, reach, signal), id, reach);
  const box = useScrollToMark<HTMLElement>(loaded.stale);
  const more = (side: keyof typeof reach, left = 0) =>
    left > 0 && (
      <Button tone="quiet" onClick={() => setReach({ ...reach, [side]: reach[side] + MORE_TURNS })}>
        Show {side === "before" ? "earlier" : "later"} speech ({count(left)} more)
      </Button>
    );
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, so the keyboard must reach it
    <section ref={box} class="conversation scroll" tabIndex={0} aria-label="Conversation">
      <Await value={loaded}>
        {(turns) => (
          <>
            {more("before", turns[0]?.earlier)}
            <ol>
              {turns.map((turn) => {
                const text = turn.text ?? "";
                const quoted = turn.id === id ? locate(text, line) : undefined;
                const isPart = quoted && quoted[1] - quoted[0] < text.trim().length;
                return (
                  <li key={turn.id} aria-current={turn.id === id || undefined}>
                    <small class="time">{clock(turn.start)}</small>
                    <p>
                      {turn.speaker && <strong>{turn.speaker} </strong>}
                      <Highlighted text={text} words={words} quoted={isPart ? quoted : undefined} />
                    </p>
                  </li>
                );
              })}
            </ol>
            {more("after", turns[0]?.later)}
          </>
        )}
      </Await>
    </section>
  );
}
