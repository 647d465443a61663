// The timeline shows one day of a context, frame by frame.
import { CalendarOff, Pause, Play, StepBack, StepForward } from "lucide-preact";
import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Context } from "../../api/contexts";
import { eventsIn, type FrameSummary, framesIn, type TimelineEvent } from "../../api/history";
import {
  clock,
  count,
  dayName,
  dayOf,
  exactClock,
  parseDay,
  type Span,
  sentence,
} from "../../lib/format";
import { useLoad } from "../../lib/load";
import { go, here, useRoute } from "../../lib/router";
import { Button, Card, joinDetails } from "../../ui/basics";
import { DayPicker } from "../../ui/day-picker";
import { Screen, useFrame } from "../../ui/frame";
import { indexAt, Lanes } from "../../ui/lanes";
import { Await, Empty } from "../../ui/states";

/** This many events are listed on each side of the playhead. */
const EVENTS_AROUND = 40;

const KINDS = new Map([
  ["clipboard", "Copied"],
  ["speech", "Said"],
  ["app_switch", "Switched to"],
  ["url_change", "Opened"],
  ["idle_start", "Went away"],
  ["idle_end", "Came back"],
  ["session_start", "Recording began"],
  ["session_stop", "Recording ended"],
  ["gap_start", "Capture stopped"],
  ["gap_end", "Capture went on"],
]);

export function Timeline({ context }: { context: Context }) {
  const { params } = useRoute();
  const day =
    parseDay(params.get("day")) ?? dayOf(context.end ? Date.parse(context.end) - 1000 : Date.now());
  const loaded = useLoad(
    (signal) => Promise.all([framesIn(day, context, signal), eventsIn(day, context, signal)]),
    day,
    context.end,
  );
  return (
    <Card title={dayName(day.from)} actions={<DayPicker day={day} extent={context} />}>
      <Await value={loaded} lines={12}>
        {([frames, events]) =>
          frames.length > 0 ? (
            <Player
              key={day.from}
              frames={frames}
              events={events}
              day={day}
              at={Number(params.get("at"))}
            />
          ) : (
            <Empty icon={CalendarOff} title="No frames on this day">
              The arrows go to the nearest day that has some.
            </Empty>
          )
        }
      </Await>
    </Card>
  );
}

function Player({
  frames,
  events,
  day,
  at,
}: {
  frames: FrameSummary[];
  events: TimelineEvent[];
  day: Span;
  at: number;
}) {
  const [id, setId] = useState(at);
  const [playing, setPlaying] = useState(false);
  useLayoutEffect(() => setId(at), [at]);
  const index = Math.max(
    0,
    frames.findIndex((frame) => frame.id === id),
  );
  const current = frames[index] as FrameSummary;
  const last = frames.length - 1;
  const seek = (to: number) => setId(frames[to]?.id ?? id);

  function play(): void {
    if (!playing && index === last) seek(0);
    setPlaying(!playing);
  }

  // The next frame is requested only after the last one has arrived. Otherwise, during scrubbing,
  // each request would cancel the one before it and no frame would appear.
  const [wanted, setWanted] = useState(current.id);
  const frame = useFrame(wanted);
  useEffect(() => {
    if (!frame.stale) setWanted(current.id);
  }, [frame.stale, current.id]);

  // Browsers limit how often the address may change.
  useEffect(() => {
    const page = location.hash;
    const timer = setTimeout(
      () => id && location.hash === page && go(here({ at: id }), "replace"),
      400,
    );
    return () => clearTimeout(timer);
  }, [id]);

  useEffect(() => {
    if (!playing) return;
    const timer = setTimeout(() => (index < last ? seek(index + 1) : setPlaying(false)), 700);
    return () => clearTimeout(timer);
  });

  return (
    <div class="stack">
      <Lanes frames={frames} day={day} at={current.start} onPick={seek} />
      <div class="transport">
        <Button icon={StepBack} label="Previous frame" repeats onClick={() => seek(index - 1)} />
        <Button
          icon={playing ? Pause : Play}
          tone="primary"
          label={playing ? "Stop playing" : "Play"}
          onClick={play}
        />
        <Button icon={StepForward} label="Next frame" repeats onClick={() => seek(index + 1)} />
        <input
          type="range"
          aria-label="Frame"
          aria-valuetext={`${exactClock(current.start)}, ${current.app}`}
          max={last}
          value={index}
          onInput={(event) => seek(event.currentTarget.valueAsNumber)}
        />
        <small>
          {joinDetails(exactClock(current.start), `${count(index + 1)} of ${count(frames.length)}`)}
        </small>
      </div>
      <div class="stage">
        <Await value={frame} keep lines={10}>
          {(shown) => <Screen frame={shown} />}
        </Await>
        <EventList all={events} current={current} onPick={(time) => seek(indexAt(frames, time))} />
      </div>
    </div>
  );
}

function EventList({
  all,
  current,
  onPick,
}: {
  all: TimelineEvent[];
  current: FrameSummary;
  onPick(time: number): void;
}) {
  const nearest = indexAt(all, current.start + current.secs * 1000 - 1);
  const first = Math.max(0, nearest - EVENTS_AROUND);
  const list = useRef<HTMLOListElement>(null);
  useLayoutEffect(() => {
    const row = list.current?.children[nearest - first] as HTMLElement | undefined;
    if (row) list.current?.scrollTo(0, row.offsetTop - list.current.clientHeight / 2);
  }, [nearest, first]);
  return (
    <aside aria-label="Events">
      <h3 class="eyebrow">Events</h3>
      <ol class="list scroll" ref={list}>
        {all.slice(first, nearest + EVENTS_AROUND).map(({ start, kind, source, text }, index) => (
          <li key={first + index}>
            <button
              type="button"
              class="item top"
              aria-current={first + index === nearest}
              onClick={() => onPick(start)}
            >
              <small class="time">{clock(start)}</small>
              <span class="grow">
                {joinDetails(KINDS.get(kind) ?? sentence(kind), source)}
                {text && <small class="quote">{text}</small>}
              </span>
            </button>
          </li>
        ))}
        {all.length === 0 && <li class="muted">None on this day.</li>}
      </ol>
    </aside>
  );
}
