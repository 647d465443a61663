// This card divides a week's time among its projects, and the rest among kinds of work.
import { CalendarOff, ChevronRight } from "lucide-preact";
import { type ProjectTime, timeByProject } from "../../api/review";
import { count, length, type Span, sentence, when } from "../../lib/format";
import { entityLink, frameLink } from "../../lib/links";
import { useLoad } from "../../lib/load";
import { Card, joinDetails } from "../../ui/basics";
import { Await, Empty } from "../../ui/states";
import { Shortlist } from "./shortlist";
import { dates, sum, totalTime } from "./totals";

const MOST_ROWS = 7;

const KINDS = new Map([
  ["meeting", "Meetings"],
  ["review", "Code review"],
  ["spreadsheet", "Spreadsheets"],
  ["search", "Searching"],
  ["dashboard", "Dashboards"],
]);

const secsOf = (rows: ProjectTime[]) => sum(rows.map(({ secs }) => secs));

export function Projects({ week, refresh }: { week: Span; refresh?: string }) {
  const loaded = useLoad((signal) => timeByProject(week, signal), week, refresh);
  const all = loaded.data ?? [];
  const total =
    all.length > 0 && totalTime(secsOf(all), sum(all.map(({ estimated_secs }) => estimated_secs)));
  const longest = Math.max(...all.map(({ secs }) => secs));
  const groups = {
    Projects: all.filter(({ project }) => project),
    "Outside projects": all.filter(({ project }) => !project),
  };
  return (
    <Card title="The week by project" about={joinDetails(dates(week), total)}>
      <Await value={loaded} lines={6}>
        {() =>
          all.length === 0 ? (
            <Empty icon={CalendarOff} title="No screen was recorded in this week" />
          ) : (
            <>
              {Object.entries(groups).map(
                ([heading, rows]) =>
                  rows.length > 0 && (
                    <div key={heading}>
                      <h3 class="eyebrow">
                        {heading} <span>{length(secsOf(rows))}</span>
                      </h3>
                      <Shortlist label={heading} items={rows} most={MOST_ROWS}>
                        {(row) => <Row key={row.project ?? row.kind} row={row} longest={longest} />}
                      </Shortlist>
                    </div>
                  ),
              )}
              <small class="footnote">
                A window counts for the project that its title or address names.
              </small>
            </>
          )
        }
      </Await>
    </Card>
  );
}

function Row({ row, longest }: { row: ProjectTime; longest: number }) {
  const { project, secs, estimated_secs: estimated, places, other_places: others } = row;
  const name = row.name ?? KINDS.get(row.kind ?? "") ?? sentence(row.kind ?? "other");
  const width = (part: number) => ({ width: `${(100 * part) / longest}%` });
  return (
    <li>
      <details class={project ? "share" : "share rest"}>
        <summary class="item">
          <ChevronRight />
          <span class="clip">{name}</span>
          <span class="bar">
            <span style={width(secs - estimated)} />
            <span style={width(estimated)} class="estimated" />
          </span>
          <small class="length">
            {estimated >= 1 && "~"}
            {length(secs)}
          </small>
        </summary>
        <ul>
          {places.map((place) => {
            const Line = place.frame === null ? "div" : "a";
            return (
              <li key={place.name}>
                <Line class="item" href={place.frame === null ? undefined : frameLink(place.frame)}>
                  <span class="clip grow">{place.name || "Untitled window"}</span>
                  <small class="last">{when(place.last)}</small>
                  <small class="length">{length(place.secs)}</small>
                </Line>
              </li>
            );
          })}
          {others > 0 && (
            <li class="item muted">
              <span class="grow">{count(others, "other window")}</span>
              <small class="length">{length(secs - sum(places.map((it) => it.secs)))}</small>
            </li>
          )}
          {estimated >= 1 && (
            <li class="item muted">
              {length(estimated)} is estimated from browser or shell history.
            </li>
          )}
          {project && (
            <li class="item">
              <a href={entityLink(project)}>All about {name}</a>
            </li>
          )}
        </ul>
      </details>
    </li>
  );
}
