// `visible` is the frame that is on screen. It is null if the last frame is stale, so that an old frame is
// never presented as current.
CREATE QUERY context_screen($scope :: MAP = null, $now :: ZONED DATETIME = datetime())
DESCRIPTION 'A line of the pack: the window that has focus, or how stale the last frame is'
AS
USE scope($scope)
WITH head(COLLECT {
  MATCH (frame:frame) WHERE frame.ts <= $now RETURN frame ORDER BY frame.ts DESC LIMIT 1
}) AS frame
WITH frame, frame.ts + duration({seconds: coalesce(frame.secs, 0)}) AS ended
WITH *, CASE
  WHEN frame IS NULL OR frame.source ENDS WITH '_history' OR ended < $now - duration({minutes: 2}) THEN false
  ELSE NOT EXISTS {
    MATCH (event:event) WHERE event.ts >= ended - duration({seconds: 1}) AND event.ts > frame.ts
      AND event.ts <= $now AND event.kind IN ['gap_start', 'idle_start']
  }
END AS fresh
WITH *, text.code(frame.app, 40) + ' · ' + text.code(coalesce(frame.title, ''), 120) AS window
RETURN CASE WHEN fresh THEN frame {.id, .screen, .title, .content} END AS visible, {
  key: 'visible', parent: 'now', score: 2, frames: [id IN [frame.id] WHERE id IS NOT NULL],
  text: CASE
    WHEN frame IS NULL THEN 'Unknown: there is no frame.'
    WHEN fresh THEN window + coalesce(' · ' + text.code(frame.url, 120), '') + ' · frame ' + toString(frame.id)
    ELSE 'Unknown: the last frame is ' + CASE WHEN frame.source ENDS WITH '_history' THEN 'from an imported history' ELSE 'stale' END
      + '. It ended ' + time.stamp(ended) + ', '
      + time.length(duration.inSeconds(ended, $now).seconds) + ' ago, in ' + window
      + ' (frame ' + toString(frame.id) + ').'
  END
} AS item
