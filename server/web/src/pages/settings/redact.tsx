import { useState } from "preact/hooks";
import { post } from "../../api/client";
import type { EvidenceCounts, RedactResult } from "../../api/schema";
import { refreshAll } from "../../api/status";
import { count } from "../../lib/format";
import { useLoad } from "../../lib/load";
import { Button, Card } from "../../ui/basics";
import { FormDialog } from "../../ui/dialog";
import { Await, Notice } from "../../ui/states";
import { toast } from "../../ui/toast";

type Count = [number: number, noun: string, plural?: string];

function listed(...counts: Count[]): string[] {
  return counts.filter(([number]) => number > 0).map((each) => count(...each));
}

function evidence({ frames, events, utterances, memories, apps }: EvidenceCounts): string[] {
  const byApp = Object.entries(apps).map(([app, frames]) => `${app}: ${count(frames)}`);
  return [
    ...listed([frames, "frame"]).map((text) => `${text} (${byApp.join(", ")})`),
    ...listed(
      [events, "event"],
      [utterances, "line of speech", "lines of speech"],
      [memories, "remembered note"],
    ),
  ];
}

/** Returns a sentence for each kind of change, and none if nothing changes. */
function sentences(found: RedactResult): string[] {
  const kinds: [string, string[]][] = [
    ["It deletes what is excluded", evidence(found.excluded)],
    [
      "It masks secrets in",
      [
        ...evidence(found.masked),
        ...listed(
          [found.annotations, "annotation"],
          [found.contexts, "saved context"],
          [found.repl_lines, "REPL line"],
        ),
      ],
    ],
    [
      "It deletes what may show them",
      [
        ...listed(
          [found.excluded.screenshots + found.masked.screenshots, "screenshot"],
          [found.outputs, "pipe output"],
          [found.access_entries, "logged call"],
        ),
        ...found.queries.map((name) => `the stored query ${name}`),
        ...found.pipes.map((name) => `the pipe ${name}`),
      ],
    ],
  ];
  return kinds
    .filter(([, parts]) => parts.length > 0)
    .map(([start, parts]) => `${start}: ${parts.join(", ")}.`);
}

export function Redact() {
  const [reviewing, setReviewing] = useState(false);
  return (
    <Card
      title="What is already stored"
      about="New exclusions and masks cover only what comes after them, until you apply them here."
    >
      <div class="row">
        <Button onClick={() => setReviewing(true)}>Review what would change</Button>
      </div>
      {reviewing && <RedactDialog onClose={() => setReviewing(false)} />}
    </Card>
  );
}

function RedactDialog({ onClose }: { onClose(): void }) {
  const preview = useLoad((signal) => post("/redact", {}, signal));
  const changes = preview.data ? sentences(preview.data) : [];
  async function apply(): Promise<void> {
    await post("/redact", { yes: true });
    onClose();
    toast("Your exclusions and masks now cover all that is stored.");
    await refreshAll();
  }
  return (
    <FormDialog
      title="Apply exclusions and masks"
      verb="Apply for good"
      danger
      ready={changes.length > 0}
      onClose={onClose}
      onSubmit={apply}
    >
      <Await value={preview}>
        {(found) => (
          <>
            {changes.map((text) => (
              <p key={text}>{text}</p>
            ))}
            {changes.length === 0 && <p>Nothing that is stored is excluded or holds a secret.</p>}
            {found.outputs_elsewhere.map((path) => (
              <Notice key={path}>
                A pipe wrote <code>{path}</code>, which may quote them and stays.
              </Notice>
            ))}
            {!found.built_in_masks && (
              <Notice>Masking is off, so only your own patterns count as secrets.</Notice>
            )}
            {changes.length > 0 && <Notice tone="warn">It cannot be undone.</Notice>}
          </>
        )}
      </Await>
    </FormDialog>
  );
}
