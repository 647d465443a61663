CREATE QUERY context_graph($sources :: LIST<MAP>, $scope :: MAP = null)
DESCRIPTION 'Lines of the pack: the entities on the sources, and how they are related'
AS
USE scope($scope)
UNWIND $sources AS entry
WITH entry.source AS source, entry.weight * CASE WHEN entry.source.secs < 300 THEN 0.5 ELSE 1 END AS weight
MATCH (source)-[:holds|discussed]->(thing)
WITH thing, source, weight, labels(thing)[0] AS label
ORDER BY weight DESC

// What a source is named after matters more than what it mentions, and what is seen mostly
// elsewhere, like the user's own name, matters less.
WITH thing, label, collect(source.frame)[..2] AS frames,
  sum(weight ^ 2 * CASE WHEN source.name CONTAINS thing.name THEN 2 ELSE 1 END) AS presence,
  sum(source.secs) / (thing.secs + 1) AS here
WITH thing, label, frames, sqrt(presence) * CASE WHEN here < 0.5 THEN 2 * here ELSE 1 END * coalesce({
  ticket: 1.2, pr: 1.4, file: 1.0, meeting: 0.7, person: 0.8, customer: 0.8,
  topic: 0.45, project: 0.4, symbol: 0.35, search: 0.3
}[label], 0.5) AS worth
ORDER BY worth DESC, thing.id LIMIT 12
WITH collect({thing: thing, label: label, frames: frames}) AS entries, collect(thing) AS things

CALL (entries, things) {
  UNWIND range(0, size(entries) - 1) AS rank
  WITH rank, entries[rank] AS entry
  RETURN {
    key: entry.thing.id, parent: 'graph', frames: entry.frames,
    score: CASE WHEN rank < 2 THEN 1.1 WHEN rank < 4 THEN 0.8 ELSE 1.8 / rank END,
    text: '- ' + entry.label + ' ' + text.code(entry.thing.name, 60) + ' (' + text.code(entry.thing.id, 200)
      + ') ' + time.length(entry.thing.secs)
      + CASE size(entry.frames) WHEN 0 THEN '' WHEN 1 THEN ', frame ' ELSE ', frames ' END
      + text.join(entry.frames, ' ')
  } AS item
  UNION ALL
  UNWIND things[..6] AS one UNWIND things[..6] AS other
  MATCH (one)-[edge:then|co_occurs|discussed|spoke_in|is_a|part_of|works_on|competes_with|located_in
    |researching|mentions|listed_in|uses|related_to]->(other)
  // That two things were seen together says least.
  WITH * ORDER BY type(edge) = 'co_occurs', edge.secs DESC, one.id, other.id
  WITH CASE WHEN one.id < other.id THEN [one, other] ELSE [other, one] END AS pair,
    head(collect(text.code(one.name, 60) + ' ' + type(edge) + ' ' + text.code(other.name, 60))) AS relation
  WITH collect(relation)[..4] AS relations
  UNWIND range(0, size(relations) - 1) AS rank
  RETURN {parent: 'graph', score: CASE rank WHEN 0 THEN 0.7 ELSE 0.3 END, text: '- ' + relations[rank]} AS item
}
RETURN item
