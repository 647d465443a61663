import { CalendarOff } from "lucide-preact";
import { useMemo } from "preact/hooks";
import { EVERYTHING } from "../../api/contexts";
import {
  type AppTime,
  eventsIn,
  framesIn,
  isSpeech,
  type Task,
  tasksIn,
  timeByApp,
} from "../../api/history";
import { appColour } from "../../lib/colours";
import { clock, count, dayKey, dayName, length, type Span, sentence } from "../../lib/format";
import { useLoad } from "../../lib/load";
import { go, link } from "../../lib/router";
import { Badge, Card, Dot, joinDetails, LinkButton } from "../../ui/basics";
import { DayPicker } from "../../ui/day-picker";
import { Lanes } from "../../ui/lanes";
import { Await, Empty, Notice } from "../../ui/states";

export function Day({ day, refresh }: { day: Span; refresh?: string }) {
  const loaded = useLoad(
    (signal) =>
      Promise.all([
        framesIn(day, EVERYTHING, signal),
        tasksIn(day, signal),
        timeByApp([day], signal),
        eventsIn(day, EVERYTHING, signal),
      ]),
    day,
    refresh,
  );
  const [frames, tasks, times, events] = (!loaded.stale && loaded.data) || [[], [], [], []];
  const speech = useMemo(() => events.filter(isSpeech), [events]);
  const expired = times.filter(({ expiredSecs }) => expiredSecs >= 1);
  const timeline = (time: number) =>
    link("/contexts/all/timeline", { day: dayKey(day.from), at: new Date(time).toISOString() });
  const hasFrames = (task: Task) =>
    expired.length === 0 || (frames[0]?.start ?? Infinity) <= task.start;
  const about = joinDetails(
    frames.length > 0 && `${count(frames.length, "frame")} in ${count(tasks.length, "task")}`,
    speech.length > 0 && count(speech.length, "line of speech", "lines of speech"),
  );
  const hasLanes = frames.length + speech.length > 0;
  return (
    <Card title={dayName(day.from)} about={about || "\u00a0"} actions={<DayPicker day={day} />}>
      <Await value={loaded} lines={8}>
        {() =>
          !hasLanes && expired.length === 0 ? (
            <Empty
              icon={CalendarOff}
              title={`${events[0] ? "No screen" : "Nothing"} was recorded on this day`}
              actions={
                events[0] && (
                  <LinkButton href={timeline(events[0].start)}>
                    See {count(events.length, "event")}
                  </LinkButton>
                )
              }
            />
          ) : (
            <>
              {expired.length > 0 && <Expired times={expired} />}
              {hasLanes && (
                <Lanes
                  frames={frames}
                  speech={speech}
                  day={day}
                  onPick={(time) => go(timeline(time))}
                />
              )}
              <ul class="list scroll tasks" aria-label="Tasks">
                {tasks.toReversed().map((task) => (
                  <TaskRow
                    key={task.id}
                    task={task}
                    href={
                      hasFrames(task)
                        ? timeline(task.start)
                        : link("/contexts/all/graph", { node: task.id })
                    }
                  />
                ))}
              </ul>
            </>
          )
        }
      </Await>
    </Card>
  );
}

/** Shows the totals of the part of a day whose frames have expired. */
function Expired({ times }: { times: AppTime[] }) {
  const total = times.reduce((sum, { expiredSecs }) => sum + expiredSecs, 0);
  return (
    <>
      <Notice>
        Under your <a href={link("/settings/data")}>limits of age and size</a>, {length(total)} of
        this day has expired. Its frames are gone, and its totals and tasks stay.
      </Notice>
      <ul class="legend" aria-label="Expired time by app">
        {times
          .toSorted((a, b) => b.expiredSecs - a.expiredSecs)
          .map(({ app, expiredSecs }) => (
            <li key={app}>
              <Dot colour={appColour(app)} />
              <span class="clip grow">{app}</span>
              <small>{length(expiredSecs)}</small>
            </li>
          ))}
      </ul>
    </>
  );
}

function TaskRow({ task, href }: { task: Task; href: string }) {
  return (
    <li>
      <a class="item" href={href}>
        <small class="time">{clock(task.start)}</small>
        <span class="clip grow">
          {task.topic} {task.subject !== task.topic && <small>{task.subject}</small>}
        </span>
        {task.kind && <Badge>{sentence(task.kind)}</Badge>}
        <small class="length">{length(task.secs)}</small>
      </a>
    </li>
  );
}
