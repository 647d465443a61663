// The viewer shows a frame, an utterance, an event or a memory on top of any page whose address
// names one.
import {
  ChevronLeft,
  ChevronRight,
  FileText,
  Folder,
  History,
  Monitor,
  SearchX,
  User,
} from "lucide-preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { type Evidence, eventName, readEvidence } from "../api/evidence";
import { dayKey, dayName, exactClock, length, sentence } from "../lib/format";
import {
  documentLink,
  EVIDENCE,
  type EvidenceKind,
  entityLink,
  frameLink,
  NO_EVIDENCE,
} from "../lib/links";
import { useLoad } from "../lib/load";
import { locate } from "../lib/locate";
import { go, here, link, useRoute } from "../lib/router";
import { Button, joinDetails, LinkButton } from "./basics";
import { Conversation } from "./conversation";
import { Dialog } from "./dialog";
import { Screen } from "./frame";
import { Highlighted, useScrollToMark } from "./highlight";
import { Await, Empty } from "./states";

/** The length of a frame from one of these sources is an estimate. */
const HISTORIES = new Map([
  ["browser_history", "browser history"],
  ["shell_history", "shell history"],
]);

export function Viewer() {
  const { params } = useRoute();
  const type = EVIDENCE.find((name) => /^\d{1,15}$/.test(params.get(name) ?? ""));
  const close = useClose(type !== undefined);
  return type ? <Open type={type} id={Number(params.get(type))} onClose={close} /> : null;
}

/**
 * Returns a function that closes the viewer. Opening it over a page adds an entry to the browser's
 * history, so closing goes back. If the address was opened directly, there is nothing to go back
 * to. Each entry remembers which case it is, because the user may leave it and return.
 */
function useClose(isOpen: boolean): () => void {
  const route = useRoute();
  const last = useRef({ page: "", isOpen, overPage: false, closing: false });
  useLayoutEffect(() => {
    const [page, before] = [here(NO_EVIDENCE), last.current];
    const cameFromPage = before.page === page && (!before.isOpen || before.overPage);
    const overPage: boolean = isOpen && (history.state?.overPage ?? cameFromPage);
    if (isOpen) history.replaceState({ overPage }, "");
    last.current = { page, isOpen, overPage, closing: false };
  }, [route]);
  return () => {
    if (last.current.closing) return;
    last.current.closing = true;
    if (last.current.overPage) history.back();
    else go(here(NO_EVIDENCE), "replace");
  };
}

function Open({ type, id, onClose }: { type: EvidenceKind; id: number; onClose(): void }) {
  const { path, params } = useRoute();
  const loaded = useLoad((signal) => readEvidence(type, id, signal), [type, id]);
  const words = path.at(-1) === "search" ? (params.get("q") ?? "") : "";
  const line = params.get("line") ?? "";
  const shown = loaded.stale ? undefined : loaded.data;
  const titles = {
    frame: `Frame ${id}`,
    utterance: shown?.meeting ? `Said in ${shown.meeting}` : "Speech",
    event: eventName(shown?.kind ?? null),
    memory: "Memory",
  };
  return (
    <Dialog title={titles[type]} wide onClose={onClose}>
      <Await value={loaded} keep lines={8}>
        {(evidence) =>
          evidence ? (
            <div class="stack">
              <Content evidence={evidence} words={words} line={line} />
              <Footer evidence={evidence} />
            </div>
          ) : (
            <Empty icon={SearchX} title={`This ${type} is not in your history`}>
              It may have been forgotten, or have expired.
            </Empty>
          )
        }
      </Await>
    </Dialog>
  );
}

function Content({ evidence, ...marks }: { evidence: Evidence; words: string; line: string }) {
  const { type, id, screen, text, named } = evidence;
  const box = useScrollToMark<HTMLPreElement>([type, id]);
  if (screen) return <Screen frame={screen} {...marks} />;
  return (
    <>
      {type === "utterance" ? (
        <Conversation key={id} id={id} {...marks} />
      ) : (
        text && (
          // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, so the keyboard must reach it
          <pre ref={box} class="evidence-text scroll" tabIndex={0}>
            <Highlighted text={text} words={marks.words} quoted={locate(text, marks.line)} />
          </pre>
        )
      )}
      {named.length > 0 && (
        <nav class="row tight" aria-label="People and projects">
          {named.map(({ label, id, name }) => (
            <a key={id} class="chip" href={entityLink(id)}>
              {label === "person" ? <User /> : <Folder />}
              <span class="clip">{name}</span>
            </a>
          ))}
        </nav>
      )}
    </>
  );
}

function duration({ screen, source }: Evidence): string | undefined {
  const history = HISTORIES.get(source ?? "");
  if (!screen?.secs) return history && `From ${history}`;
  return history ? `about ${length(screen.secs)} (estimated from ${history})` : length(screen.secs);
}

function Footer({ evidence }: { evidence: Evidence }) {
  const { path, params } = useRoute();
  const { type, start, app, source, screen, frame, document } = evidence;
  const context = (path[0] === "contexts" ? path[1] : params.get("context")) || "all";
  const profile = type === "memory" && source?.match(/^profile:(.*)/)?.[1];
  // A move within the viewer adds no step to go back through.
  const show = (id: number | null) => () => id !== null && go(frameLink(id), "replace");
  return (
    <footer>
      <span class="muted grow">
        {joinDetails(
          `${dayName(start)}, ${exactClock(start)}`,
          screen ? duration(evidence) : app,
          profile && `Stored by an agent with the profile ${profile}`,
        )}
      </span>
      {screen &&
        (["previous", "next"] as const).map((side) => (
          <Button
            key={side}
            icon={side === "next" ? ChevronRight : ChevronLeft}
            label={`${sentence(side)} frame`}
            repeats
            disabled={screen[side] == null}
            onClick={show(screen[side] ?? null)}
          />
        ))}
      {frame !== null && (
        <Button icon={Monitor} onClick={show(frame)}>
          Screen at the time
        </Button>
      )}
      {document && (
        <LinkButton icon={FileText} href={documentLink(document)}>
          {screen ? "Open document" : "Open transcript"}
        </LinkButton>
      )}
      <LinkButton
        icon={History}
        href={link(`/contexts/${context}/timeline`, { day: dayKey(start), at: start })}
      >
        Show in timeline
      </LinkButton>
    </footer>
  );
}
