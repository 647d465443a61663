// This component draws a day as one lane for each app.
import { useMemo } from "preact/hooks";
import type { FrameSummary } from "../api/history";
import { appColour, GREY } from "../lib/colours";
import { clock, length, type Span } from "../lib/format";
import { Dot } from "./basics";

const MOST_LANES = 7;
const STEPS = 1000;
const MINUTE = 60_000;

/**
 * Returns the part of the day that has frames, widened to round times, and the times to mark on its
 * axis.
 */
function axis(frames: FrameSummary[], day: Span): Span & { marks: number[] } {
  const first = Math.max(day.from, frames[0]?.start ?? day.from);
  const last = Math.min(
    day.to,
    frames.reduce((end, { start, secs }) => Math.max(end, start + secs * 1000), first + 1),
  );
  const step =
    MINUTE *
    ([1, 2, 5, 10, 15, 30, 60, 120, 180].find((minutes) => last - first <= 7 * minutes * MINUTE) ??
      240);
  const from = day.from + Math.floor((first - day.from) / step) * step;
  const steps = Math.ceil((last - from) / step);
  return {
    from,
    to: from + steps * step,
    marks: Array.from({ length: steps }, (_, n) => from + n * step),
  };
}

interface Lane {
  name: string;
  colour: string;
  secs: number;
  /**
   * Positions run from 0 to STEPS. Frames less than a step apart are merged into one run, so that a
   * long day needs few elements.
   */
  runs: [number, number][];
}

function lanes(frames: FrameSummary[], { from, to }: Span, day: Span): Lane[] {
  const spent = new Map<string, number>();
  for (const { app, secs } of frames) spent.set(app, (spent.get(app) ?? 0) + secs);
  const apps = [...spent].sort((a, b) => b[1] - a[1]).map(([app]) => app);
  const named = apps.length > MOST_LANES ? apps.slice(0, MOST_LANES - 1) : apps;
  const all: Lane[] = named.map((name) => ({ name, colour: appColour(name), secs: 0, runs: [] }));
  if (named.length < apps.length) all.push({ name: "Other apps", colour: GREY, secs: 0, runs: [] });
  const place = (time: number) => ((time - from) / (to - from)) * STEPS;
  for (const { app, start, secs } of frames) {
    const lane = all.at(named.indexOf(app)) as Lane;
    const [opens, closes] = [Math.max(start, day.from), Math.min(start + secs * 1000, day.to)];
    const run = lane.runs.at(-1);
    lane.secs += (closes - opens) / 1000;
    if (run && place(opens) - run[1] < 1) run[1] = Math.max(run[1], place(closes));
    else lane.runs.push([place(opens), place(closes)]);
  }
  return all;
}

/** Returns the index of the last item that began by `time`, or 0 if none did. */
export function indexAt(items: { start: number }[], time: number): number {
  return Math.max(
    0,
    items.findLastIndex(({ start }) => start <= time),
  );
}

interface LanesProps {
  frames: FrameSummary[];
  day: Span;
  /** This is the time of the playhead. If it is given, dragging moves the playhead. */
  at?: number;
  onPick(index: number): void;
}

export function Lanes({ frames, day, at, onPick }: LanesProps) {
  const { from, to, marks } = useMemo(() => axis(frames, day), [frames, day.from]);
  const rows = useMemo(() => lanes(frames, { from, to }, day), [frames, day.from]);
  const left = (time: number) => `${Math.max(0, (100 * (time - from)) / (to - from))}%`;
  const pick = (event: PointerEvent) => {
    const box = (event.currentTarget as HTMLElement).getBoundingClientRect();
    onPick(indexAt(frames, from + ((event.clientX - box.left) / box.width) * (to - from)));
  };
  const scrub = (event: PointerEvent) => {
    if (event.buttons !== 1) return;
    (event.currentTarget as HTMLElement).setPointerCapture(event.pointerId);
    pick(event);
  };
  const pointer =
    at === undefined ? { onPointerUp: pick } : { onPointerDown: scrub, onPointerMove: scrub };
  return (
    <div class="lanes">
      <ul aria-label="Time by app">
        {rows.map(({ name, colour, secs }) => (
          <li key={name}>
            <Dot colour={colour} />
            <span class="clip grow" title={name}>
              {name}
            </span>
            <small>{length(secs)}</small>
          </li>
        ))}
      </ul>
      <div class="tracks" aria-hidden="true" {...pointer}>
        {marks.map((time) => (
          <span key={time} class="mark" style={{ left: left(time) }}>
            <small>{clock(time)}</small>
          </span>
        ))}
        {rows.map(({ name, colour, runs }) => (
          <svg key={name} viewBox={`0 0 ${STEPS} 1`} preserveAspectRatio="none" aria-hidden="true">
            <path
              fill={colour}
              d={runs
                .map(
                  ([opens, closes]) => `M${opens} 0h${Math.max(1.5, closes - opens)}v1H${opens}z`,
                )
                .join("")}
            />
          </svg>
        ))}
        {at !== undefined && <span class="playhead" style={{ left: left(at) }} />}
      </div>
    </div>
  );
}
