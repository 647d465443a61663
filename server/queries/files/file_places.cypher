CREATE QUERY file_places(
  $sources :: LIST<ANY>,
  $kinds :: LIST<ANY> = null,
  $limit :: INTEGER = 6,
  $lines :: INTEGER = 3
)
DESCRIPTION 'The windows and pages of some kinds of work, each with its most informative lines'
AS
UNWIND range(0, size($sources) - 1) AS rank
WITH rank, $sources[rank] AS source
WHERE source:screen AND ($kinds IS NULL OR source.kind IN $kinds)
WITH * ORDER BY source.last DESC
// A URL's fragment is dropped because it names a position within one page. A route such as `#/inbox/12` is
// kept.
WITH source.app AS app, CASE WHEN source.url =~ '[^#]*#[^/]*' THEN split(source.url, '#')[0]
  ELSE coalesce(source.url, source.name) END AS place, head(collect(source)) AS newest,
  sum(source.secs) AS secs, min(rank) AS rank
ORDER BY rank LIMIT $limit
WITH *, COLLECT {
  CALL text.lines([left(coalesce(newest.text, ''), 6000)]) YIELD position, line, words, figures, byline, menu
  WITH * WHERE words >= 3 AND NOT menu AND coalesce(byline <> position, true)
    // A line that mostly repeats the title is left out.
    AND none(part IN [left(line, 2 * size(line) / 3), right(line, 2 * size(line) / 3)] WHERE newest.name CONTAINS part)
  WITH * ORDER BY CASE WHEN words > 12 THEN 12 ELSE words END + 3 * sign(figures) DESC, position LIMIT $lines
  RETURN line ORDER BY position
} AS lines
RETURN {
  name: newest.name, app: app, url: newest.url, kind: newest.kind, spent: time.length(secs),
  when: time.stamp(newest.last), lines: lines,
  frames: COLLECT {
    UNWIND CASE size(lines) WHEN 0 THEN [''] ELSE lines END AS line
    CALL file_frame(newest, line) YIELD id
    RETURN DISTINCT id ORDER BY id
  }
} AS item
