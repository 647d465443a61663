// An entity's own page is one that is named after it, such as a ticket in the tracker or a file in the
// editor. `spent` is the time on such pages, and is null for an entity that was only mentioned.
CREATE QUERY file_things(
  $sources :: LIST<ANY>,
  $labels :: LIST<ANY>,
  $limit :: INTEGER = 8,
  $names :: STRING = '.*'
)
DESCRIPTION 'The entities with these labels on the sources, those that were open before those mentioned'
AS
UNWIND $sources AS source
MATCH (source)-[:holds|discussed]->(thing)
WHERE labels(thing)[0] IN $labels
WITH thing, collect(source) AS sources
WITH collect(thing) AS things, apoc.map.fromPairs(collect([elementId(thing), sources])) AS holders
CALL known_names(things) YIELD entity AS thing, names
WITH thing, names, holders[elementId(thing)] AS sources WHERE any(name IN names WHERE name =~ $names)
UNWIND sources AS source
WITH thing, names, source, source:screen AND CASE
  WHEN thing:pr THEN any(name IN names WHERE source.name CONTAINS replace(replace(name, 'PR ', '#'), 'MR ', '!'))
  WHEN thing:project THEN source.kind IN ['coding', 'terminal', 'review']
  ELSE any(name IN names WHERE source.name CONTAINS name) OR thing:search
END AS own
ORDER BY own DESC, source.last DESC
WITH thing, names, head(collect(source)) AS best, max(own) AS own,
  sum(CASE WHEN own THEN source.secs ELSE 0 END) AS open, sum(source.secs) AS near
ORDER BY open DESC, near DESC, thing.id LIMIT $limit
WITH *, coalesce(head([name IN names WHERE text.holds(best.text, name)]), thing.name) AS shown
WITH *, CASE WHEN best:screen THEN text.snippet(best.text, shown, 200) END AS line
RETURN {
  label: labels(thing)[0], name: thing.name, project: thing.project, line: line, place: best.name,
  url: CASE WHEN own THEN best.url END, spent: CASE WHEN own THEN time.length(open) END,
  when: time.stamp(best.last),
  frames: CASE WHEN best:screen THEN COLLECT {
    CALL file_frame(best, CASE WHEN own THEN '' ELSE coalesce(line, '') END) YIELD id RETURN id
  } ELSE coalesce(best.frames, [])[..1] END
} AS item
