// Every context file starts from this query. Like the other `file_*` queries, it sets no scope and reads in
// the scope of its caller. The limits keep a file's cost from growing with the history.
CREATE QUERY file_sources($task :: STRING = '')
DESCRIPTION 'The screens and meetings of a context, most important first, and the time that it spans'
AS
WITH COLLECT {
  UNWIND [words IN [$task] WHERE words <> ''] AS words
  CALL task_sources(words) YIELD source, weight, fit
  WITH * WHERE fit > 0
  RETURN source ORDER BY weight DESC, source.id
} AS thread
WITH CASE WHEN $task <> '' THEN thread ELSE COLLECT {
  MATCH (source:screen) WHERE source.heat IS NOT NULL
  WITH source ORDER BY source.heat DESC LIMIT 2000
  // Each kind of work gets its own quota of screens, so that a month of coding does not crowd out the mail.
  WITH source.kind AS kind, collect(source)[..30] AS hottest
  UNWIND hottest AS source
  RETURN source ORDER BY source.heat DESC, source.id
} + COLLECT {
  MATCH (source:meeting) WHERE source.last IS NOT NULL RETURN source ORDER BY source.last DESC LIMIT 8
} END AS sources
// A source that is dated in the future has the highest heat, but it is not recent work.
WITH sources, [source IN sources WHERE source.first <= datetime()] AS past
WITH CASE past WHEN [] THEN sources ELSE past END AS sources
CALL (sources) {
  CALL (sources) {
    MATCH (whole:app) WHERE $task = '' RETURN whole, whole.name AS app
    UNION ALL
    UNWIND sources AS whole RETURN whole, whole.app AS app
  }
  WITH *, whole:app OR whole:screen AND $task <> '' AS counts
  WITH app, min(whole.first) AS first, max(whole.last) AS last,
    sum(CASE WHEN counts THEN whole.secs ELSE 0 END) AS secs
  ORDER BY secs DESC, app
  RETURN min(first) AS first, max(last) AS last, toFloat(sum(secs)) AS secs,
    collect(CASE WHEN secs > 0 THEN {name: app, spent: time.length(secs)} END)[..6] AS apps
}
RETURN sources, {
  start: time.local(first), end: time.local(last), secs: secs, apps: apps,
  when: time.span(first, last), year: time.format(last, '%Y, UTC%:z'), spent: time.length(secs),
  estimated: any(source IN sources WHERE EXISTS {
    MATCH (frame:frame {id: source.frames[0]}) WHERE frame.source ENDS WITH '_history'
  })
} AS extent
