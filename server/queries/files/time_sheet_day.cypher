CREATE QUERY time_sheet_day($scope :: MAP)
DESCRIPTION 'Time by topic in one scope, with the tickets that were open and a frame of each stretch'
AS
USE scope($scope)
MATCH (block:task)
WITH block ORDER BY block.secs DESC
WITH collect(block) AS all
WITH all, apoc.map.fromPairs(COLLECT {
  CALL known_names(COLLECT { MATCH (ticket:ticket) RETURN ticket }) YIELD entity, names RETURN [elementId(entity), names]
}) AS names
CALL work_topics(all) YIELD topic, blocks, secs
RETURN topic, blocks[0].kind AS kind, secs, text.join(COLLECT {
  UNWIND blocks AS block
  MATCH (block)-[spent:includes]->(screen)-[:holds]->(ticket:ticket)
  WHERE any(name IN names[elementId(ticket)] WHERE screen.name CONTAINS name)
  WITH ticket, sum(spent.secs) AS open
  RETURN ticket.name ORDER BY open DESC, ticket.name LIMIT 4
}, ' ') AS tickets, text.join([block IN blocks[..4] | head(block.frames)], ' ') AS frames, head(COLLECT {
  UNWIND blocks AS block
  CALL estimated_time(block) YIELD estimated_secs
  RETURN toFloat(sum(estimated_secs))
}) AS estimated_secs
