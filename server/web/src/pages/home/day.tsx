import { CalendarOff } from "lucide-preact";
import { EVERYTHING } from "../../api/contexts";
import { type AppTime, framesIn, type Task, tasksIn, timeByApp } from "../../api/history";
import { appColour } from "../../lib/colours";
import { clock, count, dayKey, dayName, length, type Span, sentence } from "../../lib/format";
import { useLoad } from "../../lib/load";
import { go, link } from "../../lib/router";
import { Badge, Card, Dot } from "../../ui/basics";
import { DayPicker } from "../../ui/day-picker";
import { indexAt, Lanes } from "../../ui/lanes";
import { Await, Empty, Notice } from "../../ui/states";

export function Day({ day, refresh }: { day: Span; refresh?: string }) {
  const loaded = useLoad(
    (signal) =>
      Promise.all([
        framesIn(day, EVERYTHING, signal),
        tasksIn(day, signal),
        timeByApp([day], signal),
      ]),
    day,
    refresh,
  );
  const [frames, tasks, times] = (!loaded.stale && loaded.data) || [[], [], []];
  const expired = times.filter(({ expiredSecs }) => expiredSecs >= 1);
  const timeline = (index: number) =>
    link("/contexts/all/timeline", { day: dayKey(day.from), at: frames[index]?.id });
  const hasFrames = (task: Task) =>
    expired.length === 0 || (frames[0]?.start ?? Infinity) <= task.start;
  const about =
    frames.length > 0
      ? `${count(frames.length, "frame")} in ${count(tasks.length, "task")}`
      : "\u00a0";
  return (
    <Card title={dayName(day.from)} about={about} actions={<DayPicker day={day} />}>
      <Await value={loaded} lines={8}>
        {() =>
          frames.length === 0 && expired.length === 0 ? (
            <Empty icon={CalendarOff} title="Nothing was recorded on this day" />
          ) : (
            <>
              {expired.length > 0 && <Expired times={expired} />}
              {frames.length > 0 && (
                <Lanes frames={frames} day={day} onPick={(index) => go(timeline(index))} />
              )}
              <ul class="list scroll tasks" aria-label="Tasks">
                {tasks.toReversed().map((task) => (
                  <TaskRow
                    key={task.id}
                    task={task}
                    href={
                      hasFrames(task)
                        ? timeline(indexAt(frames, task.start))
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
