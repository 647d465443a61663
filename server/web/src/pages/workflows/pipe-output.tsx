import { get } from "../../api/client";
import type { Pipe, PipeRun } from "../../api/schema";
import { count, when } from "../../lib/format";
import { useLoad } from "../../lib/load";
import { joinDetails, Snippet } from "../../ui/basics";
import { Dialog } from "../../ui/dialog";
import { FileButtons } from "../../ui/file-buttons";
import { Markdown } from "../../ui/markdown";
import { Await, Message, Notice } from "../../ui/states";

/** A file may have 16 MiB, which would freeze the page, so only this many characters are shown. */
const SHOWN_CHARACTERS = 50_000;

/** Says what went wrong in a run, if anything did. */
export function RunNotice({ run: { error, fallback } }: { run: PipeRun }) {
  if (!error && !fallback) return null;
  const text = error
    ? `The last run failed: ${error}`
    : `The last run was not answered, because ${fallback}. Its file holds the prompt and the evidence.`;
  return (
    <Notice tone="warn">
      <Message text={text} />
    </Notice>
  );
}

export function PipeOutput({ name, onClose }: { name: string; onClose(): void }) {
  const loaded = useLoad((signal) => get("/pipes/{name}", { name }, signal));
  return (
    <Dialog title={`Output of ${name}`} wide onClose={onClose}>
      <Await value={loaded} lines={8}>
        {(pipe) => (
          <div class="stack">
            {pipe.last && <RunNotice run={pipe.last} />}
            <OutputFile {...pipe} />
          </div>
        )}
      </Await>
    </Dialog>
  );
}

function OutputFile({ last, last_output, text }: Pipe) {
  if (last?.path && last_output === "elsewhere")
    return (
      <>
        <p>This page cannot open files outside Chronicle's own folder. The output is here:</p>
        <Snippet text={last.path} />
      </>
    );
  if (text === null || !last?.path) return <p class="muted">The file is no longer there.</p>;
  const isCut = text.length > SHOWN_CHARACTERS;
  const lineEnd = text.lastIndexOf("\n", SHOWN_CHARACTERS);
  const shown = isCut ? text.slice(0, lineEnd > 0 ? lineEnd : SHOWN_CHARACTERS) : text;
  return (
    <>
      {isCut && (
        <Notice>
          This is the start of a file of {count(text.trimEnd().split("\n").length, "line")}. Copy
          and Download give all of it.
        </Notice>
      )}
      {/\.md$/i.test(last.path) ? <Markdown text={shown} /> : <pre class="plan">{shown}</pre>}
      <footer>
        <small class="grow pipe-path">
          {joinDetails(last.path, when(last.time), last.model && `Written by ${last.model}`)}
        </small>
        <div class="row">
          <FileButtons name={last.path.replace(/.*[\\/]/, "")} text={text} />
        </div>
      </footer>
    </>
  );
}
