CREATE QUERY context_graph($sources :: LIST<MAP>, $scope :: MAP = null)
DESCRIPTION 'Lines of the pack: the entities on the sources, and how they are related'
AS
USE scope($scope)
CALL context_settings() YIELD k
UNWIND $sources[..20] AS entry
WITH k, entry.source AS source, entry.weight AS weight
MATCH (source)-[:holds|discussed]->(thing)
WITH k, thing, source, weight, labels(thing)[0] AS label
ORDER BY weight DESC

// Entities that identify a piece of work, such as tickets, weigh most. An entity weighs more if a source is
// named after it than if a source only mentions it. It weighs less if it is mostly seen elsewhere, as the
// user's own name is.
WITH k, thing, label, collect(source.frame)[..2] AS frames,
  sum(weight * CASE WHEN source.name CONTAINS thing.name THEN 2 ELSE 1 END) AS presence,
  sum(source.secs) / (thing.secs + 1) AS here
ORDER BY CASE WHEN label IN ['ticket', 'pr'] THEN 16 WHEN label IN ['file', 'person', 'customer', 'meeting'] THEN 4 ELSE 1 END
  * presence * here DESC, thing.id
LIMIT 8
WITH k, collect({thing: thing, label: label, frames: CASE
  // The meetings of a series share one screen, whose frame is from only one of them.
  WHEN label = 'meeting' AND size(thing.frames) > 0 AND NOT any(id IN frames WHERE id IN thing.frames) THEN thing.frames[..1]
  ELSE frames
END}) AS entries, collect(thing) AS things

CALL (k, entries, things) {
  // This branch gives a model's descriptions of the latest work on the best sources.
  UNWIND $sources[..3] AS entry
  WITH entry.source AS source
  MATCH (block:task)-[:includes]->(source) WHERE block.activity IS NOT NULL
  WITH DISTINCT block ORDER BY block.last DESC LIMIT 3
  WITH collect(block) AS blocks
  UNWIND range(0, size(blocks) - 1) AS rank
  WITH rank, blocks[rank] AS block
  RETURN {
    parent: 'graph', score: CASE rank WHEN 0 THEN 2 ELSE k.thread END,
    text: '- activity ' + text.code(block.activity, 240) + ' (by a model) ' + time.span(block.first, block.last)
  } AS item
  UNION ALL
  UNWIND range(0, size(entries) - 1) AS rank
  WITH rank, entries[rank] AS entry
  RETURN {
    key: entry.thing.id, parent: 'graph', frames: entry.frames, about: entry.thing,
    score: CASE rank WHEN 0 THEN 1 ELSE k.thread / rank END,
    text: '- ' + entry.label + ' ' + text.code(entry.thing.name, 60) + ' (' + text.code(entry.thing.id, 200)
      + ') ' + time.length(entry.thing.secs)
      // A thing may have thousands of frames, so only its oldest and its newest are checked.
      + CASE WHEN EXISTS {
        MATCH (frame:frame {ts: entry.thing.first}) WHERE frame.source ENDS WITH '_history'
      } OR EXISTS {
        UNWIND entry.thing.frames AS id MATCH (frame:frame {id: id}) WHERE frame.source ENDS WITH '_history'
      } THEN ' (estimated)' ELSE '' END
      + CASE size(entry.frames) WHEN 0 THEN '' WHEN 1 THEN ', frame ' ELSE ', frames ' END
      + text.join(entry.frames, ' ')
  } AS item
  UNION ALL
  // This branch gives the relations that the user or a model asserted. Those between two of the main
  // entities come first.
  UNWIND things[..6] AS thing
  MATCH (thing)-[edge:is_a|part_of|works_on|competes_with|located_in|researching|mentions|listed_in
    |uses|related_to]-()
  WITH DISTINCT edge, things, startNode(edge) AS one, endNode(edge) AS other
  WITH * ORDER BY one IN things AND other IN things DESC, coalesce(edge.confidence, 1) DESC, one.id, other.id
  LIMIT 4
  WITH collect('- ' + text.code(coalesce(toStringOrNull(one.name), ''), 60) + ' ' + type(edge) + ' '
    + text.code(coalesce(toStringOrNull(other.name), ''), 60) + CASE WHEN edge.patch IS NULL THEN ''
      ELSE ' (by a model, ' + toString(edge.confidence) + coalesce(', frame ' + toString(edge.frames[0]), '') + ')'
    END) AS lines, collect(CASE WHEN edge.patch IS NULL THEN [] ELSE edge.frames END) AS frames
  UNWIND range(0, size(lines) - 1) AS rank
  RETURN {parent: 'graph', score: 1.0 / (rank + 1), text: lines[rank], frames: frames[rank]} AS item
  UNION ALL
  UNWIND things[..6] AS one UNWIND things[..6] AS other
  MATCH (one)-[edge:then|co_occurs|discussed|spoke_in]->(other)
  // `co_occurs` only says that two entities were seen together, so it comes last.
  WITH * ORDER BY type(edge) = 'co_occurs', edge.secs DESC, one.id, other.id
  WITH CASE WHEN one.id < other.id THEN [one, other] ELSE [other, one] END AS pair,
    head(collect(text.code(one.name, 60) + ' ' + type(edge) + ' ' + text.code(other.name, 60))) AS relation
  WITH collect(relation)[..4] AS relations
  UNWIND range(0, size(relations) - 1) AS rank
  RETURN {parent: 'graph', score: k.floor / (rank + 1), text: '- ' + relations[rank]} AS item
}
RETURN item
