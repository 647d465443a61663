// A thread is a piece of work: screens that someone kept switching between. It needs no word in
// common, and two threads about one customer stay apart. `share` is how much of a screen's ties
// lead into the thread: high for its own screens, low for an inbox that interrupts everything.
CREATE QUERY threads($seeds :: LIST<MAP>)
DESCRIPTION 'The threads of work around some screens, given as {node, weight}'
AS
// The limits here are what keeps the cost of a pack from growing with history.
CALL graph.pagerank($seeds, {types: ['next'], weight: 'count', maxEdges: 4000, maxDegree: 300})
YIELD node
WITH node LIMIT 150
WITH collect(node) AS near

CALL (near) {
  // Switches from one screen to another.
  UNWIND near AS screen
  CALL (screen) { MATCH (screen)-[switch:next]-() RETURN switch LIMIT 100 }
  WITH DISTINCT switch
  RETURN [startNode(switch), endNode(switch), switch.count] AS link
  UNION ALL
  // A page read once has two switches, which may both be chance. It also belongs with whatever
  // filled that stretch of work.
  UNWIND near AS screen
  WITH screen WHERE screen.count <= 12
  MATCH (stretch:task)-[:includes]->(screen:screen)
  WITH stretch, collect(screen) AS brief
  CALL (stretch) {
    MATCH (stretch)-[spent:includes]->(main)
    RETURN main, spent.secs / (stretch.secs + 1) AS part ORDER BY part DESC LIMIT 4
  }
  UNWIND brief AS screen
  RETURN [screen, main, 3 * part] AS link
  UNION ALL
  // The same ticket, pull request or file, unless it is everywhere.
  UNWIND near AS source
  MATCH (source)-[:holds|discussed]->(thing:ticket|pr|file)
  WITH thing, collect(source) AS holders WHERE 1 < size(holders) <= 8
  UNWIND holders AS one UNWIND holders AS other
  RETURN [one, other, 1.0 / (size(holders) - 1)] AS link
  UNION ALL
  // A call's window and what was said in it.
  UNWIND near AS source
  MATCH (source)-[:holds]-(other:meeting|screen)
  WHERE source:meeting OR other:meeting
  RETURN [source, other, 1] AS link
  UNION ALL
  // A screen with no ties is a thread of its own.
  UNWIND near AS source
  RETURN [source, source, 0] AS link
}
WITH collect(link) AS links
CALL graph.communities(links, {join: 0.33}) YIELD node, community, share
WHERE share >= 0.15
RETURN node AS source, community AS thread, share
