// The sources are the screens and meetings that were last seen in the range. Only the newest screen of a
// ticket or a review is read, because the older ones show a state that has passed. Code counts only
// if the user edited the file in the range, because other people's code is full of TODO marks.
CREATE QUERY open_follow_ups(
  $since :: STRING | ZONED DATETIME,
  $until :: STRING | ZONED DATETIME,
  $limit :: INTEGER = 40
)
DESCRIPTION 'The follow-ups in the sent messages, the latest screens and the meetings of a range of time, newest first'
AS
WITH datetime($since) AS since, datetime($until) AS until
WITH *, COLLECT {
  MATCH (edit:action) WHERE edit.ts >= since AND edit.ts < until AND edit.kind = 'edit' RETURN DISTINCT edit.subject
} AS edited
WITH since, until, COLLECT {
  MATCH (screen:screen) WHERE screen.last > since AND screen.last <= until
    AND (screen.kind <> 'coding' OR screen.name IN edited)
  WITH screen ORDER BY screen.last DESC
  WITH CASE WHEN screen.kind IN ['review', 'tickets'] THEN coalesce(screen.url, screen.name) ELSE screen.id END AS page,
    head(collect(screen)) AS screen
  ORDER BY screen.last DESC
  // Reading text is what costs time, so only the newest screens of each kind are read.
  WITH screen.kind AS kind, collect(screen)[..40] AS newest
  UNWIND newest AS screen
  RETURN screen ORDER BY screen.last DESC
} + COLLECT {
  MATCH (meeting:meeting) WHERE meeting.last > since AND meeting.last <= until RETURN meeting ORDER BY meeting.last DESC
} AS sources
CALL (since, until, sources) {
  // What the user sent counts in any app, and however long ago it scrolled away.
  CALL follow_up_patterns() YIELD requests
  WITH *, '(?is).*(?:' + replace(requests, '\\b', '(?-u:\\b)') + ').*' AS pattern
  MATCH (sent:action) WHERE sent.ts >= since AND sent.ts < until AND sent.kind = 'message' AND sent.text =~ pattern
  WITH sent ORDER BY sent.ts DESC LIMIT $limit
  RETURN {text: text.plain(sent.text, 400), by: 'You', place: sent.subject, frames: [sent.frame]} AS item
  UNION ALL
  CALL file_follow_ups(sources, $limit) YIELD item RETURN item
}
OPTIONAL MATCH (frame:frame {id: head(item.frames)})
OPTIONAL MATCH (said:utterance {id: item.utterance})
WITH item, frame, said, coalesce(said.ts, frame.ts) AS time WHERE time IS NOT NULL
ORDER BY time DESC
// A line that stayed in view is on several screens.
WITH item.text AS text, item.place AS place, head(collect({by: item.by, time: time, frame: frame.id, said: said.id})) AS seen
RETURN seen.time AS time, text, place, CASE WHEN seen.by <> '' THEN seen.by END AS by, seen.frame AS frame, seen.said AS utterance
ORDER BY time DESC
