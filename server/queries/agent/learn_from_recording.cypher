// A step is an unbroken run of frames in one window or page. Keystrokes are never recorded, so two columns
// show what the user did there. `actions` has the actions that began during the step. `appeared` has the
// lines that are new since the step's first frame or, if the user came back to the window or page, since
// they last left it.
CREATE QUERY learn_from_recording($session :: INTEGER)
DESCRIPTION 'A recording as ordered steps: app, page, and what was done, searched, seen, typed and copied'
AS
MATCH (:session {id: 'session:' + toString($session)})-[:captured]->(frame:frame)
WITH frame ORDER BY frame.ts, frame.id
WITH collect(frame) AS frames,
  collect([frame.app, coalesce(frame.url, frame.subject, frame.title, '')]) AS places
WITH frames, places, [i IN range(0, size(frames) - 1) WHERE i = 0 OR places[i] <> places[i - 1]] AS starts
UNWIND range(0, size(starts) - 1) AS n
WITH n, frames[starts[n]..coalesce(starts[n + 1], size(frames))] AS run,
  CASE WHEN n > 0 THEN frames[starts[n - 1]].app END AS app_before, frames[starts[n + 1]] AS after,
  head([m IN range(n - 2, n - 30, -1) WHERE m >= 0 AND places[starts[m]] = places[starts[n]]
    | {step: m + 1, frame: frames[starts[m + 1] - 1]}]) AS earlier
WITH *, head(run) AS first, last(run) AS final
WITH *, coalesce(earlier.frame.content, first.content, '') AS known
// The recorder notices a copy only at its next sample, and by then the user may be in another app.
WITH *, coalesce(after.ts, final.ts + duration({seconds: coalesce(final.secs, 0) + 60})) AS ended
WITH *, first.ts AS began, ended + duration({seconds: 10}) AS late
WITH *, COLLECT {
  MATCH (event:event) WHERE event.ts >= began AND event.ts < late
  WITH event WHERE event.session = $session AND event.kind IN ['clipboard', 'typed'] AND CASE
    WHEN event.ts >= ended THEN event.app = first.app AND after.app <> first.app
    ELSE NOT coalesce(event.app = app_before AND app_before <> first.app
      AND event.ts < began + duration({seconds: 10}), false)
  END
  RETURN event ORDER BY event.ts LIMIT 10
} AS events
RETURN n + 1 AS step, time.local(first.ts) AS time,
  reduce(secs = 0.0, frame IN run | secs + coalesce(frame.secs, 0)) AS secs,
  first.app AS app, coalesce(first.subject, first.title) AS title, first.url AS url,
  head(COLLECT { MATCH (search:search)-[:seen_in]->(first) RETURN search.name }) AS searched,
  earlier.step AS back_to_step, CASE WHEN earlier IS NULL THEN text.plain(first.content, 300) END AS seen,
  CASE WHEN final.content <> known THEN text.plain(text.join(
    [line IN split(final.content, '\n')[-200..] WHERE NOT known CONTAINS line], ' / '), 400) END AS appeared,
  [event IN events WHERE event.kind = 'typed' | text.plain(event.text, 200)] AS typed,
  [event IN events WHERE event.kind = 'clipboard' | text.plain(event.text, 200)] AS copied,
  CASE WHEN size(run) > 1 THEN [first.id, final.id] ELSE [first.id] END AS frames,
  COLLECT {
    MATCH (action:action) WHERE action.ts >= began AND action.ts < ended
    WITH action WHERE action.session = $session AND action.frame IS NOT NULL
    RETURN action {
      .kind, .subject, .directory, .text, .before, .output, .outcome, .frame, ocr: coalesce(action.source = 'ocr', false)
    } ORDER BY action.ts LIMIT 30
  } AS actions
ORDER BY step
