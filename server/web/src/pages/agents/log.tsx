import { RefreshCw, ScrollText } from "lucide-preact";
import { useState } from "preact/hooks";
import { accessLog, profiles } from "../../api/access";
import type { Entry } from "../../api/schema";
import { count, dayName, exactClock } from "../../lib/format";
import { frameLink } from "../../lib/links";
import { useLoad } from "../../lib/load";
import { go, here, useRoute } from "../../lib/router";
import { Badge, Button, Card, joinDetails } from "../../ui/basics";
import { Input, type Option, Segments, Select } from "../../ui/fields";
import { Pager } from "../../ui/pager";
import { Await, Empty, Notice } from "../../ui/states";

const PAGE_SIZE = 25;
const FRAMES_SHOWN = 12;
const DOORS = {
  stdio: "MCP on stdio",
  http: "MCP over HTTP",
  rest: "REST",
  web: "Web UI",
  bolt: "Bolt",
};
const OUTCOMES = [
  ["", "All"],
  ["true", "Refused"],
] as const;

export function AccessLog() {
  const { params } = useRoute();
  const given = (name: string): string => params.get(name) ?? "";
  const choose = (name: string) => (value: string) =>
    go(here({ [name]: value, offset: null }), "replace");
  const offset = Number(given("offset")) || 0;
  const filters = { client: given("client"), profile: given("profile"), refused: given("refused") };
  const loaded = useLoad(
    (signal) =>
      accessLog(
        { ...filters, refused: filters.refused === "true", offset, limit: PAGE_SIZE },
        signal,
      ),
    [filters, offset],
  );
  // The address may name a profile that has been removed, whose calls are still in the log.
  const names = [...(useLoad(profiles).data ?? []).map(({ name }) => name), filters.profile];
  const options = [...new Set(names)].filter(Boolean).map((name): Option => [name, name]);
  return (
    <Card
      title="Access log"
      about="What each agent or program asked, and which frames it got. This page's own reads are left out."
      actions={<Button icon={RefreshCw} label="Refresh" onClick={loaded.retry} />}
    >
      <div class="row">
        <Input
          type="search"
          aria-label="Client"
          placeholder="Any client"
          value={filters.client}
          onText={choose("client")}
        />
        <Select
          label="Profile"
          value={filters.profile}
          options={[["", "Any profile"], ...options]}
          onChoose={choose("profile")}
        />
        <Segments
          label="Outcome"
          value={filters.refused}
          options={OUTCOMES}
          onChoose={choose("refused")}
        />
      </div>
      <Await value={loaded} lines={8}>
        {({ rows, total, damaged_files }) => (
          <>
            {damaged_files > 0 && (
              <Notice tone="warn">Part of the log is damaged, and its entries are missing.</Notice>
            )}
            {rows.length === 0 ? (
              <Empty icon={ScrollText} title="No calls" />
            ) : (
              <ul class="ruled" aria-label="Calls">
                {rows.map((entry) => (
                  <Call key={`${entry.time} ${entry.operation}`} entry={entry} />
                ))}
              </ul>
            )}
            <Pager offset={offset} size={PAGE_SIZE} total={total} />
          </>
        )}
      </Await>
    </Card>
  );
}

function Call({ entry }: { entry: Entry }) {
  const { time, client, door, profile, operation, via, asked, outcome, frames } = entry;
  const [all, setAll] = useState(false);
  const shown = all ? frames : frames.slice(0, FRAMES_SHOWN);
  return (
    <li class="call">
      <h3 class="row">
        <bdi>{client}</bdi>
        <code>{operation}</code>
        {outcome === "refused" && <Badge tone="bad">Refused</Badge>}
        {outcome === "failed" && <Badge tone="warn">Failed</Badge>}
        {entry.screenshot && <Badge tone="accent">Screenshot</Badge>}
      </h3>
      <small>
        {joinDetails(
          `${dayName(time)}, ${exactClock(time)}`,
          DOORS[door],
          profile ? `Profile: ${profile}` : "Full access",
          via,
          entry.bytes ? `Got ${count(entry.bytes, "byte")}` : null,
        )}
      </small>
      {asked && <pre class="plan">{asked}</pre>}
      {frames.length > 0 && (
        <div class="row tight">
          <small>{count(frames.length + entry.more_frames, "frame")}</small>
          {shown.map((id) => (
            <a key={id} class="chip" href={frameLink(id)} aria-label={`Frame ${id}`}>
              {id}
            </a>
          ))}
          {shown.length < frames.length && (
            <button type="button" class="chip" onClick={() => setAll(true)}>
              Show {count(frames.length - shown.length)} more
            </button>
          )}
        </div>
      )}
    </li>
  );
}
