// The timeline shows one day of a context, frame by frame, with its events and speech.
import { CalendarOff, Pause, Play, StepBack, StepForward } from "lucide-preact";
import { useEffect, useLayoutEffect, useMemo, useState } from "preact/hooks";
import type { Context } from "../../api/contexts";
import {
  eventsIn,
  type FrameSummary,
  framesIn,
  isSpeech,
  type TimelineEvent,
} from "../../api/history";
import { count, dayKey, dayName, dayOf, exactClock, parseDay, type Span } from "../../lib/format";
import { useLoad } from "../../lib/load";
import { go, here, useRoute } from "../../lib/router";
import { Button, Card, joinDetails } from "../../ui/basics";
import { DayPicker } from "../../ui/day-picker";
import { Screen, useFrame } from "../../ui/frame";
import { Lanes } from "../../ui/lanes";
import { Await, Empty } from "../../ui/states";
import { EventList, WithoutFrame } from "./events";
import { addressOf, locate, type Moment, momentAt, momentOfEvent, stepsOf, timeOf } from "./moment";

export function Timeline({ context }: { context: Context }) {
  const { params } = useRoute();
  const [asked, { from }] = [params.get("at") ?? "", context.scope];
  // A link gives the start of a frame, which may lie before the context's range of time.
  const at = from && (timeOf(asked) ?? Infinity) < Date.parse(from) ? from : asked;
  const time = timeOf(at);
  const latest = context.end ? Date.parse(context.end) - 1000 : Date.now();
  const day = time === undefined ? (parseDay(params.get("day")) ?? dayOf(latest)) : dayOf(time);
  const loaded = useLoad(
    (signal) => Promise.all([framesIn(day, context, signal), eventsIn(day, context, signal)]),
    day,
    context.end,
  );
  return (
    <Card title={dayName(day.from)} actions={<DayPicker day={day} extent={context} />}>
      <Await value={loaded} lines={12}>
        {([frames, events]) =>
          frames.length + events.length > 0 ? (
            <Player key={day.from} frames={frames} events={events} day={day} at={at} />
          ) : (
            <Empty icon={CalendarOff} title="Nothing on this day">
              The arrows go to the nearest day that has something.
            </Empty>
          )
        }
      </Await>
    </Card>
  );
}

interface PlayerProps {
  frames: FrameSummary[];
  events: TimelineEvent[];
  day: Span;
  at: string;
}

function Player({ frames, events, day, at }: PlayerProps) {
  const steps = useMemo(() => stepsOf(frames, events), [frames, events]);
  const speech = useMemo(() => events.filter(isSpeech), [events]);
  // Several events can share one address, so the one that the user chose is kept beside it.
  const [place, setPlace] = useState<{ at: string; event?: TimelineEvent }>({ at });
  const [playing, setPlaying] = useState(false);
  useLayoutEffect(() => setPlace((before) => (before.at === at ? before : { at })), [at]);
  const chosen = events.find(({ id, kind }) => id === place.event?.id && kind === place.event.kind);
  const moment = chosen
    ? momentOfEvent(chosen, frames)
    : (locate(place.at, frames, events) ?? (steps[0] as Moment));
  const show = (to?: Moment) => to && setPlace({ at: addressOf(to), event: to.event });

  const index = stepIndex(steps, moment);
  const last = steps.length - 1;

  function play(): void {
    if (!playing && index === last) show(steps[0]);
    setPlaying(!playing);
  }

  // Browsers limit how often the address may change.
  useEffect(() => {
    const page = location.hash;
    const write = () => go(here({ day: dayKey(day.from), at: place.at }), "replace");
    const timer = setTimeout(() => place.at !== at && location.hash === page && write(), 400);
    return () => clearTimeout(timer);
  }, [place.at]);

  useEffect(() => {
    if (!playing) return;
    const timer = setTimeout(
      () => (index < last ? show(steps[index + 1]) : setPlaying(false)),
      700,
    );
    return () => clearTimeout(timer);
  });

  return (
    <div class="stack">
      {frames.length + speech.length > 0 && (
        <Lanes
          frames={frames}
          speech={speech}
          day={day}
          at={moment.time}
          onPick={(time) => show(momentAt(time, frames, events))}
        />
      )}
      <div class="transport">
        <Button
          icon={StepBack}
          label="Previous frame"
          repeats
          onClick={() => show(steps[index - 1])}
        />
        <Button
          icon={playing ? Pause : Play}
          tone="primary"
          label={playing ? "Stop playing" : "Play"}
          onClick={play}
        />
        <Button
          icon={StepForward}
          label="Next frame"
          repeats
          onClick={() => show(steps[index + 1])}
        />
        <input
          type="range"
          aria-label="Frame"
          aria-valuetext={joinDetails(
            exactClock(moment.time),
            moment.frame?.app ?? moment.event?.source,
          )}
          max={last}
          value={index}
          onInput={(event) => show(steps[event.currentTarget.valueAsNumber])}
        />
        <small>
          {joinDetails(exactClock(moment.time), `${count(index + 1)} of ${count(steps.length)}`)}
        </small>
      </div>
      <div class="stage">
        {moment.frame ? <FrameStage id={moment.frame.id} /> : <WithoutFrame moment={moment} />}
        <EventList
          all={events}
          moment={moment}
          onPick={(event) => show(momentOfEvent(event, frames))}
        />
      </div>
    </div>
  );
}

/** Returns the index of the step that is the moment or holds it, or else of the last before it. */
function stepIndex(steps: Moment[], { time, frame, event }: Moment): number {
  const ways: ((step: Moment) => unknown)[] = [
    (step) => event && step.event === event,
    (step) => frame && step.frame === frame,
    (step) => step.time <= time,
  ];
  return ways.map((way) => steps.findLastIndex(way)).find((index) => index >= 0) ?? 0;
}

function FrameStage({ id }: { id: number }) {
  // The next frame is requested only after the last one has arrived. Otherwise, during scrubbing,
  // each request would cancel the one before it and no frame would appear.
  const [wanted, setWanted] = useState(id);
  const frame = useFrame(wanted);
  useEffect(() => {
    if (!frame.stale) setWanted(id);
  }, [frame.stale, id]);
  return (
    <Await value={frame} keep lines={10}>
      {(shown) => <Screen frame={shown} />}
    </Await>
  );
}
