// These components offer the model for search by meaning. It is downloaded only when the user asks.
import { useEffect } from "preact/hooks";
import { post } from "../api/client";
import { type LocalModel, meaningModel } from "../api/models";
import { count } from "../lib/format";
import { changed, type Loaded, useAction, useLoad } from "../lib/load";
import { Badge, Button, Card } from "./basics";
import { Await, Message, Notice, Problem } from "./states";

const POLL_MILLIS = 700;

export const ABOUT_MEANING =
  "A small model finds passages that say the same in other words. It runs on this machine, and your text goes nowhere.";

function megabytes(bytes: number): string {
  return `${count(Math.round(bytes / 1e6))} MB`;
}

/** Reads the model's state, and keeps reading it while the model is being downloaded. */
export function useMeaningModel(): Loaded<LocalModel> {
  const loaded = useLoad(meaningModel);
  useEffect(() => {
    if (!loaded.data?.pulling) return;
    const timer = setTimeout(loaded.retry, POLL_MILLIS);
    return () => clearTimeout(timer);
  }, [loaded.data]);
  return loaded;
}

export function MeaningDownload({ model }: { model: LocalModel }) {
  const action = useAction();
  const { state, downloaded_bytes: done, download_bytes: total } = model;
  if (state === "off") return <p class="muted">It is off, so search goes by words alone.</p>;
  if (state === "installed")
    return <p role="status">The model is installed, and takes {megabytes(model.bytes)}.</p>;
  if (model.pulling)
    return (
      <>
        <progress aria-label="Download of the model" value={done} max={total} />
        <p class="muted">
          {done < total ? `${megabytes(done)} of ${megabytes(total)}` : "Preparing the model…"}
        </p>
      </>
    );
  const verb = done > 0 ? "Resume the download" : "Download the model";
  return (
    <>
      {model.problem && <Notice tone="warn">The model is damaged: {model.problem}</Notice>}
      {model.pull_error && (
        <Notice tone="bad">
          <Message text={model.pull_error} />
        </Notice>
      )}
      <Problem error={action.error} />
      <div class="row">
        <Button
          busy={action.busy}
          onClick={() =>
            action.run(() => post("/models/{name}/pull", { name: "meaning" }).then(changed))
          }
        >
          {verb}
        </Button>
        <span class="muted">
          {megabytes(total - done)} from {model.host ?? "HF_ENDPOINT"}
        </span>
      </div>
    </>
  );
}

export function MeaningCard() {
  const loaded = useMeaningModel();
  const isInstalled = loaded.data?.state === "installed";
  return (
    <Card
      title="Search by meaning"
      about={ABOUT_MEANING}
      actions={
        loaded.data && (
          <Badge tone={isInstalled ? "good" : undefined}>{isInstalled ? "On" : "Off"}</Badge>
        )
      }
    >
      <Await value={loaded}>
        {(model) => (
          <div class="stack snug">
            <MeaningDownload model={model} />
          </div>
        )}
      </Await>
    </Card>
  );
}
