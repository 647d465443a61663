import { CalendarOff } from "lucide-preact";
import { EVERYTHING } from "../../api/contexts";
import { framesIn, type Task, tasksIn } from "../../api/history";
import { clock, count, dayKey, dayName, length, type Span, sentence } from "../../lib/format";
import { useLoad } from "../../lib/load";
import { go, link } from "../../lib/router";
import { Badge, Card } from "../../ui/basics";
import { DayPicker } from "../../ui/day-picker";
import { indexAt, Lanes } from "../../ui/lanes";
import { Await, Empty } from "../../ui/states";

export function Day({ day, refresh }: { day: Span; refresh?: string }) {
  const loaded = useLoad(
    (signal) => Promise.all([framesIn(day, EVERYTHING, signal), tasksIn(day, signal)]),
    day,
    refresh,
  );
  const [frames, tasks] = (!loaded.stale && loaded.data) || [[], []];
  const timeline = (index: number) =>
    link("/contexts/all/timeline", { day: dayKey(day.from), at: frames[index]?.id });
  const about =
    frames.length > 0
      ? `${count(frames.length, "frame")} in ${count(tasks.length, "task")}`
      : "\u00a0";
  return (
    <Card
      title={dayName(day.from)}
      about={about}
      actions={<DayPicker day={day} extent={EVERYTHING} />}
    >
      <Await value={loaded} lines={8}>
        {() =>
          frames.length === 0 ? (
            <Empty icon={CalendarOff} title="Nothing was recorded on this day" />
          ) : (
            <>
              <Lanes frames={frames} day={day} onPick={(index) => go(timeline(index))} />
              <ul class="list scroll tasks" aria-label="Tasks">
                {tasks.toReversed().map((task) => (
                  <TaskRow key={task.id} task={task} href={timeline(indexAt(frames, task.start))} />
                ))}
              </ul>
            </>
          )
        }
      </Await>
    </Card>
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
