// This component draws a day as one lane for each app, and one for speech.
import { useMemo } from "preact/hooks";
import { endOf, type FrameSummary, type Stretch } from "../api/history";
import { appColour, GREY, labelColour } from "../lib/colours";
import { clock, length, type Span } from "../lib/format";
import { Dot } from "./basics";

const MOST_LANES = 7;
const STEPS = 1000;
const MINUTE = 60_000;

/**
 * Returns the part of the day that has something in it, widened to round times, and the times to
 * mark on its axis.
 */
function axis(all: Stretch[], day: Span): Span & { marks: number[] } {
  const first = all[0]?.start ?? day.from;
  const last = all.reduce((end, stretch) => Math.max(end, endOf(stretch)), first + 1);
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
  stretches: (Stretch & { estimated?: boolean })[];
}

const total = (stretches: Stretch[]) => stretches.reduce((sum, { secs }) => sum + secs, 0);

function lanes(frames: FrameSummary[], speech: Stretch[]): Lane[] {
  const spent = new Map<string, number>();
  for (const { app, secs } of frames) spent.set(app, (spent.get(app) ?? 0) + secs);
  const apps = [...spent].sort((a, b) => b[1] - a[1]).map(([app]) => app);
  const named = apps.length > MOST_LANES ? apps.slice(0, MOST_LANES - 1) : apps;
  const others = frames.filter(({ app }) => !named.includes(app));
  return [
    ...named.map((name) => ({
      name,
      colour: appColour(name),
      stretches: frames.filter(({ app }) => app === name),
    })),
    { name: "Other apps", colour: GREY, stretches: others },
    { name: "Speech", colour: labelColour("meeting"), stretches: speech },
  ].filter(({ stretches }) => stretches.length > 0);
}

/**
 * Returns an SVG path whose positions run from 0 to STEPS. Stretches less than a step apart are
 * merged into one run, so that a long day needs a short path.
 */
function outline(stretches: Stretch[], { from, to }: Span): string {
  const place = (time: number) => ((time - from) / (to - from)) * STEPS;
  const runs: [number, number][] = [];
  for (const stretch of stretches) {
    const [run, opens, closes] = [runs.at(-1), place(stretch.start), place(endOf(stretch))];
    if (run && opens - run[1] < 1) run[1] = Math.max(run[1], closes);
    else runs.push([opens, closes]);
  }
  return runs
    .map(([opens, closes]) => `M${opens} 0h${Math.max(1.5, closes - opens)}v1H${opens}z`)
    .join("");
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
  speech: Stretch[];
  day: Span;
  /** This is the time of the playhead. If it is given, dragging moves the playhead. */
  at?: number;
  /** A pick in a gap gives the start of what came before the gap. */
  onPick(time: number): void;
}

export function Lanes({ frames, speech, day, at, onPick }: LanesProps) {
  const { all, from, to, marks, rows, estimated } = useMemo(() => {
    const all = [...frames, ...speech].sort((a, b) => a.start - b.start);
    const span = axis(all, day);
    const rows = lanes(frames, speech).map(({ stretches, ...lane }) => ({
      ...lane,
      secs: total(stretches),
      recorded: outline(
        stretches.filter(({ estimated }) => !estimated),
        span,
      ),
      estimated: outline(
        stretches.filter(({ estimated }) => estimated),
        span,
      ),
    }));
    return { all, ...span, rows, estimated: total(frames.filter(({ estimated }) => estimated)) };
  }, [frames, speech, day.from]);
  const left = (time: number) =>
    `${Math.min(100, Math.max(0, (100 * (time - from)) / (to - from)))}%`;
  const pick = (event: PointerEvent) => {
    const box = (event.currentTarget as HTMLElement).getBoundingClientRect();
    const time = Math.round(from + ((event.clientX - box.left) / box.width) * (to - from));
    const isInside = all.some((stretch) => stretch.start <= time && time < endOf(stretch));
    onPick(isInside ? time : (all[indexAt(all, time)]?.start ?? time));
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
        {rows.map(({ name, colour, recorded, estimated }) => (
          <svg key={name} viewBox={`0 0 ${STEPS} 1`} preserveAspectRatio="none" aria-hidden="true">
            <path fill={colour} d={recorded} />
            <path fill={colour} d={estimated} class="estimated" />
          </svg>
        ))}
        {at !== undefined && <span class="playhead" style={{ left: left(at) }} />}
      </div>
      {estimated >= 1 && (
        <small class="footnote">
          The pale parts, {length(estimated)} in all, are estimated from browser or shell history.
        </small>
      )}
    </div>
  );
}
