// This card lists what a week left open: commands that still fail, and follow-ups.
import { CircleCheck, CircleDashed, CircleX } from "lucide-preact";
import { type FollowUp, type OpenCommand, openCommands, openFollowUps } from "../../api/review";
import { count, type Span, when } from "../../lib/format";
import { evidenceLink, frameLink } from "../../lib/links";
import { useLoad } from "../../lib/load";
import { Card, joinDetails } from "../../ui/basics";
import { Await, Empty } from "../../ui/states";
import { Shortlist } from "./shortlist";
import { dates } from "./totals";

interface OpenWorkProps {
  week: Span;
  /** This is true if there is later work, which may have closed what the week left open. */
  isPast: boolean;
  refresh?: string;
}

export function OpenWork({ week, isPast, refresh }: OpenWorkProps) {
  const loaded = useLoad(
    (signal) => Promise.all([openCommands(week, signal), openFollowUps(week, signal)]),
    week,
    refresh,
  );
  return (
    <Card title={isPast ? "Left open that week" : "Still open"} about={dates(week)}>
      <Await value={loaded} lines={6}>
        {([commands, followUps]) => (
          <>
            {commands.length + followUps.length === 0 && (
              <Empty icon={CircleCheck} title="Nothing open was found">
                Commands that still fail appear here, and so do TODO marks, requests and promises.
              </Empty>
            )}
            {commands.length > 0 && (
              <div>
                <h3 class="eyebrow">
                  Failed when last run <span>{count(commands.length)}</span>
                </h3>
                <Shortlist label="Failed commands" items={commands} most={3}>
                  {(run) => <Command key={`${run.time} ${run.command}`} run={run} />}
                </Shortlist>
              </div>
            )}
            {followUps.length > 0 && (
              <>
                <div>
                  <h3 class="eyebrow">
                    Follow-ups <span>{count(followUps.length)}</span>
                  </h3>
                  <Shortlist label="Follow-ups" items={followUps} most={4}>
                    {(item) => <FollowUpRow key={`${item.place} ${item.text}`} item={item} />}
                  </Shortlist>
                </div>
                <small class="footnote">
                  Follow-ups are found by their wording in the week's latest windows and meetings.
                  Some may be done already.
                </small>
              </>
            )}
          </>
        )}
      </Await>
    </Card>
  );
}

function Command({ run }: { run: OpenCommand }) {
  const lines = run.output?.split("\n") ?? [];
  const error =
    lines.find((line) => /error|fail|fatal|reject|not found/i.test(line)) ?? lines.at(-1);
  const isUnseen = run.command === "(not seen)";
  return (
    <li>
      <a class="item open-item" href={frameLink(run.frame, error ?? run.command)}>
        <CircleX class="failed" />
        <span class="grow">
          {isUnseen ? (
            <span class="clip">A command that had scrolled out of view</span>
          ) : (
            <span class="clip command">{run.command}</span>
          )}
          {error && <small class="clip command">{error}</small>}
          <small class="clip">{joinDetails(when(run.time), run.place)}</small>
        </span>
      </a>
    </li>
  );
}

function FollowUpRow({ item }: { item: FollowUp }) {
  const href =
    item.utterance === null
      ? frameLink(item.frame, item.text)
      : evidenceLink("utterance", item.utterance);
  return (
    <li>
      <a class="item open-item" href={href}>
        <CircleDashed />
        <span class="grow">
          <span class="quote">{item.text}</span>
          <small class="clip">{joinDetails(when(item.time), item.by, item.place)}</small>
        </span>
      </a>
    </li>
  );
}
