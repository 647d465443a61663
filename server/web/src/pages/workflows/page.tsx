import { FileText, Repeat } from "lucide-preact";
import { useState } from "preact/hooks";
import { get } from "../../api/client";
import type { Workflow } from "../../api/schema";
import { appColour } from "../../lib/colours";
import { between, count, dayName, length, when } from "../../lib/format";
import { frameLink } from "../../lib/links";
import { useLoad } from "../../lib/load";
import { link } from "../../lib/router";
import { Button, Card, Dot, joinDetails, LinkButton, PageHeader } from "../../ui/basics";
import { Dialog } from "../../ui/dialog";
import { FileButtons } from "../../ui/file-buttons";
import { Markdown } from "../../ui/markdown";
import { Await, Empty } from "../../ui/states";
import { Pipes } from "./pipes";

const PAGE = 20;
/** The server gives at most this many in one reply. */
const MOST = 1000;

export function Workflows() {
  const [limit, setLimit] = useState(PAGE);
  const loaded = useLoad((signal) => get("/workflows", { limit }, signal), limit);
  return (
    <>
      <PageHeader
        title="Workflows"
        about="Jobs that you repeat, and files that Chronicle writes for you on a schedule."
      />
      <Card title="Repeated work" about="The same steps, in the same order, in several recordings.">
        <Await value={loaded} lines={4} keep>
          {({ rows, total, searched }) => (
            <>
              {rows.length === 0 ? (
                <Empty
                  icon={Repeat}
                  title="Nothing repeats yet"
                  actions={<LinkButton href={link("/record")}>Start a recording</LinkButton>}
                >
                  Record the same job twice or more. Its steps then appear here, ready to hand to an
                  agent.
                </Empty>
              ) : (
                <ul class="ruled">
                  {rows.map((workflow) => (
                    <WorkflowItem key={workflow.id} workflow={workflow} />
                  ))}
                </ul>
              )}
              {rows.length < total && (
                <div class="row">
                  <small class="grow">
                    Showing the {count(rows.length)} that took the most time, of {count(total)}.
                  </small>
                  {rows.length < MOST && (
                    <Button
                      busy={loaded.stale}
                      onClick={() => setLimit(Math.min(rows.length * 5, MOST))}
                    >
                      Show more
                    </Button>
                  )}
                </div>
              )}
              {searched.limited && searched.since && (
                <small>
                  Only the latest {count(searched.frames, "frame")} were searched, back to{" "}
                  {dayName(searched.since)}.
                </small>
              )}
            </>
          )}
        </Await>
      </Card>
      <Pipes />
    </>
  );
}

function WorkflowItem({ workflow }: { workflow: Workflow }) {
  const [open, setOpen] = useState(false);
  const { name, steps, runs } = workflow;
  return (
    <li class="stack snug">
      <div class="row">
        <div class="grow">
          <h3>{name}</h3>
          <small>
            {joinDetails(
              `${count(workflow.count, "run")} in ${count(workflow.recordings, "recording")}`,
              `usually ${length(workflow.secs)}`,
              `Last: ${when(workflow.last)}`,
            )}
          </small>
        </div>
        <Button icon={FileText} onClick={() => setOpen(true)}>
          Steps for an agent
        </Button>
      </div>
      <ol class="steps">
        {steps.map(({ app, title, varies, frame }, index) => (
          <li key={index}>
            <a class="tile" href={frameLink(frame)} title={title ?? app}>
              <span>
                <small class="line">
                  <Dot colour={appColour(app)} />
                  <span class="clip">{joinDetails(app, varies && "varies")}</span>
                </small>
                <span class="clip">{title || app}</span>
              </span>
            </a>
          </li>
        ))}
      </ol>
      <details>
        <summary>
          {runs.length < workflow.count ? `The latest ${runs.length} runs` : "All runs"}
        </summary>
        <ul class="list">
          {runs.map(({ start, end, frames: [first = 0] }) => (
            <li key={first}>
              <a class="item" href={frameLink(first)}>
                {between(start, end)}
              </a>
            </li>
          ))}
        </ul>
      </details>
      {open && <Steps workflow={workflow} onClose={() => setOpen(false)} />}
    </li>
  );
}

function Steps({ workflow: { id, name }, onClose }: { workflow: Workflow; onClose(): void }) {
  const loaded = useLoad((signal) => get("/workflows/{id}", { id }, signal));
  return (
    <Dialog title={name} wide onClose={onClose}>
      <Await value={loaded} lines={8}>
        {({ markdown, filename }) => (
          <div class="stack">
            <Markdown text={markdown} />
            <footer>
              <FileButtons name={filename} text={markdown} />
            </footer>
          </div>
        )}
      </Await>
    </Dialog>
  );
}
