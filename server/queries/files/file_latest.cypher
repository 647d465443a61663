// If a screen has a frame that is dated in the future, only its other frames count.
CREATE QUERY file_latest($sources :: LIST<ANY>)
DESCRIPTION 'The screen among the sources that was seen last, with when and in which frame'
AS
UNWIND [source IN $sources WHERE source:screen] AS source
WITH source, CASE WHEN source.last <= datetime() THEN {seen: source.last, frames: coalesce(source.frames, [])[..1]}
  ELSE head(COLLECT {
    MATCH (source)-[:seen_in]->(frame:frame) WHERE frame.ts <= datetime()
    RETURN {seen: frame.ts, frames: [frame.id]} ORDER BY frame.ts DESC LIMIT 1
  })
END AS latest
WHERE latest IS NOT NULL
RETURN source, latest.seen AS seen, latest.frames AS frames ORDER BY seen DESC LIMIT 1
