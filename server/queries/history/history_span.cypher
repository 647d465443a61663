CREATE QUERY history_span($now :: ZONED DATETIME = datetime())
DESCRIPTION 'When the first frame began and the last until now ended, and since when and why capture is failing'
AS
WITH head(COLLECT { MATCH (f:frame) WHERE f.ts IS NOT NULL RETURN f ORDER BY f.ts LIMIT 1 }) AS oldest,
  head(COLLECT { MATCH (f:frame) WHERE f.ts <= $now RETURN f ORDER BY f.ts DESC LIMIT 1 }) AS newest,
  head(COLLECT {
    MATCH (event:event) WHERE event.ts <= $now
    WITH event ORDER BY event.ts DESC LIMIT 300
    WITH event WHERE event.kind IN ['gap_start', 'gap_end', 'session_stop']
    RETURN event ORDER BY event.ts DESC, event.id DESC LIMIT 1
  }) AS mark
WITH oldest, coalesce(newest, oldest) AS newest, CASE mark.kind WHEN 'gap_start' THEN mark END AS gap
RETURN time.local(oldest.ts) AS first_frame,
  time.local(newest.ts + duration({seconds: coalesce(newest.secs, 0)})) AS last_frame,
  time.local(gap.ts) AS gap_since, gap.text AS gap_cause
