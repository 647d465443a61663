// This page imports the histories of browsers and shells. It reads them only when the user asks.
import { History } from "lucide-preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { get, post } from "../../api/client";
import type { PastSource } from "../../api/schema";
import { refreshAll } from "../../api/status";
import { type Loaded, useAction, useLoad } from "../../lib/load";
import { link } from "../../lib/router";
import { Button, Card, PageHeader } from "../../ui/basics";
import { Await, Empty, Problem } from "../../ui/states";
import { Picker } from "./picker";
import { Progress, Result } from "./result";

const POLL_MILLIS = 700;

const latestImport = (signal: AbortSignal) => get("/past/import", {}, signal);

/** Reads the latest import, and keeps reading it while it runs. */
function useImport(): Loaded<Awaited<ReturnType<typeof latestImport>>> {
  const loaded = useLoad(latestImport);
  const wasRunning = useRef(false);
  useEffect(() => {
    if (wasRunning.current && loaded.data?.running === false) void refreshAll();
    wasRunning.current = !!loaded.data?.running;
    if (!loaded.data?.running) return;
    const timer = setTimeout(loaded.retry, POLL_MILLIS);
    return () => clearTimeout(timer);
  }, [loaded.data]);
  return loaded;
}

export function Past() {
  const latest = useImport();
  const [found, setFound] = useState<PastSource[]>();
  const action = useAction();
  const look = () => action.run(async () => setFound((await get("/past", {})).sources));
  async function start(sources: string[], withForgotten: boolean) {
    await post("/past/import", { sources, with_forgotten: withForgotten });
    await refreshAll();
    setFound(undefined);
  }
  const lookButton = (label: string, tone?: "primary") => (
    <Button tone={tone} busy={action.busy} onClick={look}>
      {label}
    </Button>
  );
  return (
    <>
      <PageHeader
        title="Import your past"
        about="Your browser and your shell already remember months of your work."
      />
      <div class="stack narrow">
        <Problem error={action.error} />
        <Await value={latest}>
          {(job) => {
            if (job.running) return <Progress done={job.done} />;
            if (found?.length) return <Picker sources={found} onImport={start} />;
            if (found)
              return (
                <Empty icon={History} title="No history found" actions={lookButton("Look again")}>
                  No browser or shell keeps one in its usual place. For Google Takeout, unpack the
                  archive in your Downloads folder.
                </Empty>
              );
            const hasEnded = job.sources.length > 0 || !!job.error;
            return (
              <>
                {hasEnded && <Result job={job} />}
                <Card
                  title="See what is on this machine"
                  about="Chrome and its relatives, Firefox, Safari, Google Takeout, zsh, bash and fish."
                >
                  <ul class="promises">
                    <li>You first see what each history would add, and then pick.</li>
                    <li>Their files are only read, so your browser can stay open.</li>
                    <li>
                      Secrets are masked, and your{" "}
                      <a href={link("/settings/privacy")}>exclusions</a> apply.
                    </li>
                    <li>
                      A history says when you opened a page or ran a command. How long you stayed is
                      estimated, and no time counts twice.
                    </li>
                  </ul>
                  <div class="row">
                    {lookButton("Look for histories", hasEnded ? undefined : "primary")}
                  </div>
                </Card>
              </>
            );
          }}
        </Await>
      </div>
    </>
  );
}
