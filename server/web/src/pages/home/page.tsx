import { CircleDot } from "lucide-preact";
import { workAround } from "../../api/history";
import { latestMinute, type Status } from "../../api/status";
import { dayOf, fullDate, parseDay } from "../../lib/format";
import { useLoad } from "../../lib/load";
import { link, useRoute } from "../../lib/router";
import { LinkButton, PageHeader } from "../../ui/basics";
import { captureState, PauseButton, StatusLight } from "../../ui/capture";
import { FirstSteps } from "../../ui/first-steps";
import { Loading, Message, Problem } from "../../ui/states";
import { Day } from "./day";
import { OpenWork } from "./open-work";
import { Projects } from "./projects";
import { Recordings } from "./recordings";
import { Week, weekOf } from "./week";

export function Home({ status }: { status: Status }) {
  const { params } = useRoute();
  // If every frame has expired, the tasks still say when the history ends.
  const hasExpired = !status.last_frame && !!status.counts.task;
  const tomorrow = dayOf(Date.now(), 1);
  const work = useLoad(
    async (signal) => (hasExpired ? (await workAround(tomorrow, signal)).before : null),
    hasExpired,
  );
  const end = status.last_frame ? Date.parse(status.last_frame) - 1000 : work.data;
  const capture = captureState(status);
  const banner = (
    <section class="card banner" aria-label="Capture">
      <StatusLight tone={capture.tone} />
      <p class="grow">
        <strong>{capture.title}</strong>{" "}
        <span class="muted">
          <Message text={capture.detail} />
        </span>
      </p>
      <div class="row">
        <PauseButton status={status} />
        <LinkButton
          icon={CircleDot}
          tone={status.last_frame ? "primary" : undefined}
          href={link("/record")}
        >
          {status.running_sessions.length > 0 ? "Open recording" : "Record"}
        </LinkButton>
      </div>
    </section>
  );
  if (hasExpired && work.error) return <Problem error={work.error} retry={work.retry} />;
  if (hasExpired && work.stale) return <Loading />;
  if (!end) {
    return (
      <>
        <PageHeader
          title="Welcome to Chronicle"
          about="It turns what is on your screen into a knowledge graph that you and your agents can ask. Your history is kept on this machine."
        />
        {banner}
        <FirstSteps />
        {status.counts.session ? <Recordings status={status} /> : null}
      </>
    );
  }
  // The page opens on the latest day with frames, so that it is not empty after a day off.
  const latest = dayOf(Math.min(Date.now(), end));
  const day = parseDay(params.get("day")) ?? latest;
  const week = weekOf(day, latest);
  return (
    <>
      <PageHeader title="Your day" about={fullDate(day.from)} />
      {banner}
      <div class="home">
        <Day day={day} refresh={latestMinute(status)} />
        <Week day={day} week={week} refresh={latestMinute(status)} />
      </div>
      <div class="review" key={week.from}>
        <Projects week={week} refresh={latestMinute(status)} />
        <OpenWork week={week} isPast={week.to <= latest.from} refresh={latestMinute(status)} />
      </div>
      <Recordings status={status} />
    </>
  );
}
