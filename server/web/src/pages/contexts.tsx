import {
  CalendarRange,
  CircleDot,
  Infinity as Endless,
  Layers,
  ListChecks,
  Plus,
} from "lucide-preact";
import { useState } from "preact/hooks";
import { get } from "../api/client";
import type { Status } from "../api/status";
import { useLoad } from "../lib/load";
import { link, useRoute } from "../lib/router";
import { Badge, Button, PageHeader } from "../ui/basics";
import { FirstSteps } from "../ui/first-steps";
import { Pager } from "../ui/pager";
import { Await } from "../ui/states";
import { describe } from "./context/describe";
import { NewContext } from "./context/new";

const PAGE = 30;
const ICONS = {
  all: Endless,
  recording: CircleDot,
  recordings: Layers,
  range: CalendarRange,
  task: ListChecks,
};

export function Contexts({ status }: { status: Status }) {
  const offset = Number(useRoute().params.get("offset")) || 0;
  const loaded = useLoad((signal) => get("/contexts", { limit: PAGE, offset }, signal), offset);
  const [making, setMaking] = useState(false);
  const whole = {
    start: status.first_frame,
    end: status.last_frame,
    frames: status.counts.frame ?? 0,
  };
  return (
    <>
      <PageHeader
        title="Contexts"
        about="A context is a part of your history, with its own graph, timeline and files for agents."
        actions={
          <Button tone="primary" icon={Plus} onClick={() => setMaking(true)}>
            New context
          </Button>
        }
      />
      {!status.last_frame && <FirstSteps />}
      <Await value={loaded} lines={5}>
        {(page) => (
          <>
            <ul class="card list roomy">
              {page.rows.map((context) => {
                const Icon = ICONS[context.kind as keyof typeof ICONS];
                return (
                  <li key={context.id}>
                    <a class="item" href={link(`/contexts/${context.id}`)}>
                      <span class="emblem">
                        <Icon />
                      </span>
                      <span class="grow">
                        <strong class="clip">{context.name}</strong>
                        <small>
                          {describe(context.kind === "all" ? { ...context, ...whole } : context)}
                        </small>
                      </span>
                      {context.running && <Badge tone="bad">Recording</Badge>}
                      {context.saved && <Badge>Saved</Badge>}
                    </a>
                  </li>
                );
              })}
            </ul>
            <Pager offset={offset} size={PAGE} total={page.total} />
          </>
        )}
      </Await>
      {making && <NewContext onClose={() => setMaking(false)} />}
    </>
  );
}
