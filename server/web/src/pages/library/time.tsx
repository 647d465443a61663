// The time spent on a document or an entity, in all and by day.
import { type Day, PAGE, type Subject } from "../../api/documents";
import { count, dayName, length } from "../../lib/format";
import type { Loaded } from "../../lib/load";
import { link } from "../../lib/router";
import { Card } from "../../ui/basics";
import { Await } from "../../ui/states";
import { Pages } from "./paging";

const LATEST = 7;

function sum(days: Day[], key: "secs" | "estimated_secs" | "spoken_secs" | "count"): number {
  return days.reduce((total, day) => total + day[key], 0);
}

interface TimeCardProps {
  subject: Subject;
  days: Loaded<Day[]>;
  all: string;
}

export function TimeCard({ subject, days: loaded, all }: TimeCardProps) {
  return (
    <Card title="Time spent">
      <Await value={loaded}>
        {(days) => {
          const [estimated, spoken] = [sum(days, "estimated_secs"), sum(days, "spoken_secs")];
          const expired = subject.count > sum(days, "count") ? subject.secs - sum(days, "secs") : 0;
          return (
            <div class="stack snug">
              <p class="facts">
                <strong class="total">{length(subject.secs)}</strong>
                {estimated > 0 && (
                  <small>
                    of which {length(estimated)} is estimated from browser or shell history
                  </small>
                )}
                {spoken > 0 && spoken < subject.secs && (
                  <small>of which {length(spoken)} is speech</small>
                )}
                {expired >= 1 && (
                  <small>of which {length(expired)} has expired, and is in no day below</small>
                )}
              </p>
              <Days days={days.slice(0, LATEST)} />
              {days.length > LATEST && <a href={all}>All {count(days.length)} days</a>}
            </div>
          );
        }}
      </Await>
    </Card>
  );
}

export function AllDays({ days: loaded }: { days: Loaded<Day[]> }) {
  return (
    <Await value={loaded}>
      {(days) => (
        <Pages
          of={days}
          read={async (offset) => ({ total: days.length, rows: days.slice(offset, offset + PAGE) })}
          empty="No day's evidence is still stored."
        >
          {({ rows }) => <Days days={rows} among={days} />}
        </Pages>
      )}
    </Await>
  );
}

/** Draws a bar for each day, to the scale of the longest day `among` some. */
function Days({ days, among = days }: { days: Day[]; among?: Day[] }) {
  const longest = Math.max(1, ...among.map(({ secs }) => secs));
  const width = (secs: number) => ({ width: `${(100 * secs) / longest}%` });
  return (
    <ol class="list days">
      {days.map(({ day, secs, estimated_secs, first }) => (
        <li key={day}>
          <a class="item" href={link("/contexts/all/timeline", { day, at: first })}>
            <span>{dayName(first)}</span>
            <span class="meter">
              <span style={width(secs - estimated_secs)} />
              <span class="estimated" style={width(estimated_secs)} />
            </span>
            <small>
              {estimated_secs > 0 && "about "}
              {length(secs)}
            </small>
          </a>
        </li>
      ))}
    </ol>
  );
}
