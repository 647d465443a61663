import { Users } from "lucide-preact";
import type { Context } from "../../api/contexts";
import { entitiesById } from "../../api/graph";
import { call } from "../../api/queries";
import type { EventOrSpeech, Meeting } from "../../api/schema";
import { labelColour } from "../../lib/colours";
import { between, clock, count } from "../../lib/format";
import { frameLink } from "../../lib/links";
import { useLoad } from "../../lib/load";
import { here, link, useRoute } from "../../lib/router";
import { Card, Dot } from "../../ui/basics";
import { Await, Empty } from "../../ui/states";

/** `list_meetings` returns no more than this. */
const MOST_MEETINGS = 1000;

export function Meetings({ context }: { context: Context }) {
  const wanted = useRoute().params.get("meeting");
  const loaded = useLoad((signal) =>
    call<Meeting>("list_meetings", { scope: context.scope }, signal),
  );
  return (
    <Await value={loaded} lines={5}>
      {(meetings) => {
        const chosen = meetings.find(({ id }) => id === wanted) ?? meetings[0];
        if (!chosen) {
          return (
            <Empty icon={Users} title="No meetings in this context">
              Calls are noticed as you record. Chronicle hears no sound; to add what was said,
              import a transcript with <code>chronicle import call.vtt</code>.
            </Empty>
          );
        }
        return (
          <div class="master">
            <nav class="list scroll" aria-label="Meetings">
              {meetings.map(({ id, name, start, end }) => (
                <a
                  key={id}
                  class="item tall"
                  href={here({ meeting: id })}
                  aria-current={id === chosen.id ? "page" : undefined}
                >
                  <strong class="clip">{name}</strong>
                  <small>{between(start, end)}</small>
                </a>
              ))}
              {meetings.length === MOST_MEETINGS && (
                <small class="item">
                  These are the latest {count(MOST_MEETINGS)}. A context of an earlier range of time
                  has the others.
                </small>
              )}
            </nav>
            <MeetingDetails key={chosen.id} meeting={chosen} path={`/contexts/${context.id}`} />
          </div>
        );
      }}
    </Await>
  );
}

function MeetingDetails({ meeting, path }: { meeting: Meeting; path: string }) {
  const { id, name, start, end, speakers, discussed } = meeting;
  const loaded = useLoad((signal) =>
    Promise.all([
      entitiesById([...new Set([...speakers, ...discussed])], signal),
      call<EventOrSpeech>("meeting_transcript", { id }, signal),
    ]),
  );
  const frame = meeting.frames?.[0];
  return (
    <Card
      title={name}
      about={between(start, end)}
      actions={frame !== undefined && <a href={frameLink(frame)}>See the call</a>}
    >
      <Await value={loaded} lines={6}>
        {([entities, transcript]) => (
          <div class="stack">
            {Object.entries({ Speakers: speakers, Discussed: discussed }).map(
              ([heading, ids]) =>
                ids.length > 0 && (
                  <div key={heading}>
                    <h3 class="eyebrow">{heading}</h3>
                    <div class="row tight">
                      {entities
                        .filter(({ id }) => ids.includes(id))
                        .map(({ id, label, name }) => (
                          <a key={id} class="chip" href={link(`${path}/graph`, { node: id })}>
                            <Dot colour={labelColour(label)} />
                            <span class="clip">{name}</span>
                          </a>
                        ))}
                    </div>
                  </div>
                ),
            )}
            <div>
              <h3 class="eyebrow">Transcript</h3>
              {transcript.length === 0 && (
                <p class="muted">
                  None. Add one with <code>chronicle import call.vtt</code>.
                </p>
              )}
              <ol class="transcript">
                {transcript.map(({ time, source, text }, index) => (
                  <li key={index}>
                    <a
                      class="time"
                      href={link(`${path}/timeline`, { at: time })}
                      title="Show in the timeline"
                    >
                      <small>{clock(time)}</small>
                    </a>
                    <p>
                      <strong>{source}</strong> {text}
                    </p>
                  </li>
                ))}
              </ol>
            </div>
          </div>
        )}
      </Await>
    </Card>
  );
}
