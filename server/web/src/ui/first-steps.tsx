import {
  CircleDot,
  FlaskConical,
  History,
  Lock,
  type LucideIcon,
  Plug,
  ScanSearch,
} from "lucide-preact";
import { post } from "../api/client";
import { refreshAll, status } from "../api/status";
import { useAction } from "../lib/load";
import { link } from "../lib/router";
import { useStore } from "../lib/store";
import { Button, LinkButton, type Parent } from "./basics";
import { EncryptButton } from "./encryption";
import { ABOUT_MEANING, MeaningDownload, useMeaningModel } from "./meaning";
import { ABOUT_PAST, PastButton } from "./past";
import { Problem } from "./states";

function Step({
  icon: Icon,
  title,
  about,
  children,
}: Parent & { icon: LucideIcon; title: string; about: string }) {
  return (
    <section class="card step">
      <span class="emblem">
        <Icon />
      </span>
      <h2>{title}</h2>
      <p class="muted grow">{about}</p>
      {children}
    </section>
  );
}

/** Suggests what to do while the history is empty. */
export function FirstSteps() {
  const demo = useAction();
  const isPlain = useStore(status)?.encryption.state === "off";
  const model = useMeaningModel().data;
  return (
    <>
      <div class="pair">
        <Step icon={History} title="Start with your past" about={ABOUT_PAST}>
          <PastButton tone="primary" />
        </Step>
        <Step
          icon={FlaskConical}
          title="Look around"
          about="Load a synthetic workday in which a billing team finishes an export. Deleting its recording removes it whole."
        >
          <Button
            busy={demo.busy}
            onClick={() => demo.run(() => post("/demo", {}).then(refreshAll))}
          >
            Load the demo
          </Button>
        </Step>
        <Step
          icon={CircleDot}
          title="Record your work"
          about="Ten minutes make a first graph. Keystrokes are never recorded, and password managers and private windows are skipped."
        >
          <LinkButton href={link("/record")}>Start a recording</LinkButton>
        </Step>
        <Step
          icon={Plug}
          title="Connect an agent"
          about="Claude, Cursor, Codex or any other MCP client can then pick up your work where you stopped."
        >
          <LinkButton href={link("/integrations")}>Choose a client</LinkButton>
        </Step>
        {model && model.state !== "off" && (
          <Step icon={ScanSearch} title="Search by meaning" about={ABOUT_MEANING}>
            <MeaningDownload model={model} />
          </Step>
        )}
        {isPlain && (
          <Step
            icon={Lock}
            title="Encrypt your history"
            about="Nobody can then read it from a lost disk or a copied backup. It is off until you turn it on."
          >
            <EncryptButton />
          </Step>
        )}
      </div>
      <Problem error={demo.error} />
    </>
  );
}
