import { CircleDot } from "lucide-preact";
import { get } from "../../api/client";
import { type Highlight, highlights } from "../../api/history";
import { latestMinute, type Session, type Status, sessionName } from "../../api/status";
import { appColour } from "../../lib/colours";
import { between, count, length } from "../../lib/format";
import { useLoad } from "../../lib/load";
import { link } from "../../lib/router";
import { Badge, Card, Dot, joinDetails, LinkButton } from "../../ui/basics";
import { Await, Empty } from "../../ui/states";

export function Recordings({ status }: { status: Status }) {
  const loaded = useLoad(
    (signal) => get("/sessions", { limit: 5 }, signal),
    null,
    latestMinute(status),
  );
  return (
    <Card title="Recent recordings" actions={<a href={link("/contexts")}>All contexts</a>}>
      <Await value={loaded}>
        {({ rows }) =>
          rows.length === 0 ? (
            <Empty
              icon={CircleDot}
              title="No recordings yet"
              actions={<LinkButton href={link("/record")}>Start a recording</LinkButton>}
            >
              A recording gives one piece of work its own graph and context files.
            </Empty>
          ) : (
            <ul class="ruled">
              {rows.map((session) => (
                <Recording key={session.id} session={session} />
              ))}
            </ul>
          )
        }
      </Await>
    </Card>
  );
}

function Recording({ session }: { session: Session }) {
  const loaded = useLoad((signal) => highlights(session.id, signal), session.id, session.frames);
  const path = `/contexts/session-${session.id}`;
  return (
    <li class="recording">
      <div>
        <h3 class="row">
          <a href={link(path)}>{sessionName(session)}</a>
          {session.running && <Badge tone="bad">Recording</Badge>}
        </h3>
        <small>{between(session.start, session.end)}</small>
        <small>{joinDetails(length(session.secs), count(session.frames, "frame"))}</small>
      </div>
      <Await value={loaded}>
        {(found) => found.length > 0 && <Highlights found={found} path={path} />}
      </Await>
    </li>
  );
}

function Highlights({ found, path }: { found: Highlight[]; path: string }) {
  const only = (wanted: Highlight["label"]) => found.filter(({ label }) => label === wanted);
  return (
    <>
      <div>
        <h4 class="eyebrow">Apps</h4>
        <div class="shares">
          {only("app").map(({ id, name, secs }) => (
            <span
              key={id}
              title={`${name}: ${length(secs)}`}
              style={{ flexGrow: secs + 1, background: appColour(name) }}
            />
          ))}
        </div>
        <div class="row">
          {only("app")
            .slice(0, 3)
            .map(({ id, name }) => (
              <small key={id} class="line">
                <Dot colour={appColour(name)} />
                <span class="clip">{name}</span>
              </small>
            ))}
        </div>
      </div>
      <div>
        <h4 class="eyebrow">Tasks</h4>
        {only("task").map(({ id, name, secs }) => (
          <p key={id} class="line">
            <span class="clip">{name}</span>
            <small>{length(secs)}</small>
          </p>
        ))}
      </div>
      <div>
        <h4 class="eyebrow">Topics</h4>
        {only("topic").length === 0 && <small>None</small>}
        <div class="row tight">
          {only("topic").map(({ id, name }) => (
            <a key={id} class="chip" href={link(`${path}/graph`, { node: id })}>
              <span class="clip">{name}</span>
            </a>
          ))}
        </div>
      </div>
    </>
  );
}
