// These components show a day's events and speech beside the timeline.
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { eventName } from "../../api/evidence";
import { endOf, isSpeech, type TimelineEvent } from "../../api/history";
import { clock, count, exactClock } from "../../lib/format";
import { evidenceLink } from "../../lib/links";
import { joinDetails } from "../../ui/basics";
import { indexAt } from "../../ui/lanes";
import type { Moment } from "./moment";

/** This many events are listed on each side of the playhead, and a press adds `MORE`. */
const AROUND = 100;
const MORE = 500;

/** These lead into the text that follows them. Other events go by their names. */
const KINDS = new Map([
  ["clipboard", "Copied"],
  ["speech", "Said"],
  ["app_switch", "Switched to"],
  ["url_change", "Opened"],
]);

const title = ({ kind, source }: TimelineEvent) =>
  joinDetails(KINDS.get(kind) ?? eventName(kind), source);

/** Returns the index of the moment's event, else of its frame's first, else of the last before it. */
function nearest(all: TimelineEvent[], { time, frame, event }: Moment): number {
  const own = event
    ? all.indexOf(event)
    : all.findIndex(({ start }) => frame?.start === time && time <= start && start < endOf(frame));
  return own >= 0 ? own : indexAt(all, time);
}

interface EventListProps {
  all: TimelineEvent[];
  moment: Moment;
  onPick(event: TimelineEvent): void;
}

export function EventList({ all, moment, onPick }: EventListProps) {
  const at = nearest(all, moment);
  const [added, setAdded] = useState({ at, before: 0, after: 0 });
  const { before, after } = added.at === at ? added : { before: 0, after: 0 };
  const [first, end] = [Math.max(0, at - AROUND - before), at + AROUND + after];
  const list = useRef<HTMLOListElement>(null);
  useLayoutEffect(() => {
    const row = list.current?.querySelector<HTMLElement>("[aria-current=true]");
    if (row) list.current?.scrollTo(0, row.offsetTop - list.current.clientHeight / 3);
  }, [at]);
  return (
    <aside aria-label="Events">
      <h3 class="eyebrow">{all.some(isSpeech) ? "Events and speech" : "Events"}</h3>
      <ol class="list scroll events" ref={list}>
        {first > 0 && (
          <li key="earlier">
            <button
              type="button"
              class="show-more"
              onClick={() => setAdded({ at, before: before + MORE, after })}
            >
              Show earlier ({count(first)} more)
            </button>
          </li>
        )}
        {all.slice(first, end).map((event, index) => (
          <li key={first + index}>
            <button
              type="button"
              class="item top"
              aria-current={first + index === at}
              onClick={() => onPick(event)}
            >
              <small class="time">{clock(event.start)}</small>
              <span class="grow">
                {title(event)}
                {event.text && <small class="quote">{event.text}</small>}
              </span>
            </button>
            {event === moment.event && event.text && (
              <a href={evidenceLink(isSpeech(event) ? "utterance" : "event", event.id)}>
                {isSpeech(event) ? "Read the conversation" : "Read it all"}
              </a>
            )}
          </li>
        ))}
        {end < all.length && (
          <li key="later">
            <button
              type="button"
              class="show-more"
              onClick={() => setAdded({ at, before, after: after + MORE })}
            >
              Show later ({count(all.length - end)} more)
            </button>
          </li>
        )}
        {all.length === 0 && <li class="muted">None on this day.</li>}
      </ol>
    </aside>
  );
}

/** Takes the place of the screen at a moment that has no frame. */
export function WithoutFrame({ moment: { time, event } }: { moment: Moment }) {
  return (
    <figure class="screen">
      <figcaption>
        <div>
          <strong class="clip">{event ? title(event) : exactClock(time)}</strong>
          <small class="clip">No screen was recorded at this time</small>
        </div>
      </figcaption>
      <p class="said">{event?.text}</p>
    </figure>
  );
}
