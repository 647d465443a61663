// A thread is a piece of work: screens that someone kept switching between. It needs no word in
// common, and two threads about one customer stay apart. `share` is how much of a screen's ties
// lead into the thread: high for its own screens, low for an inbox that interrupts everything.
CREATE QUERY threads($seeds :: LIST<MAP>)
DESCRIPTION 'The threads of work around some screens, given as {node, weight}'
AS
CALL context_settings() YIELD k
// The limits here are what keeps the cost of a pack from growing with history.
CALL graph.pagerank($seeds, {types: ['next'], weight: 'count', maxEdges: 4000, maxDegree: 300})
YIELD node
WITH k, node LIMIT 150
WITH k, collect(node) AS near

CALL (k, near) {
  // Switches from one screen to another.
  UNWIND near AS screen
  CALL (screen) { MATCH (screen)-[switch:next]-() RETURN switch LIMIT 100 }
  WITH DISTINCT switch
  RETURN [startNode(switch), endNode(switch), switch.count] AS link
  UNION ALL
  // A page read once, or a call, has two switches, and both may be chance. It also belongs with
  // what filled the minutes before and after it.
  UNWIND near AS source
  WITH source WHERE source.count <= k.glance OR source:meeting OR source.kind = 'meeting'
  WITH source LIMIT 60
  CALL (source) {
    MATCH (frame:frame) WHERE frame.ts < source.first AND frame.ts > source.first - duration('PT12M')
    RETURN frame.screen AS id ORDER BY frame.ts DESC LIMIT 14
    UNION ALL
    MATCH (frame:frame) WHERE frame.ts >= source.last AND frame.ts < source.last + duration('PT12M')
    RETURN frame.screen AS id ORDER BY frame.ts LIMIT 14
  }
  WITH source, id, count(*) AS frames
  MATCH (other:screen {id: id})
  RETURN [source, other, frames * CASE WHEN other.count > k.glance THEN 2 * k.nearby ELSE k.nearby / 2 END] AS link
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
  // The window may not be known as a call's, but it was in front while someone spoke.
  UNWIND near AS source
  WITH source WHERE source:screen AND source.last < source.first + duration('PT2H')
  CALL (source) {
    MATCH (cue:utterance) WHERE cue.ts >= source.first AND cue.ts < source.last RETURN cue LIMIT 1
  }
  MATCH (meeting:meeting)-[:seen_in]->(cue)
  RETURN [source, meeting, source.secs / (source.secs + meeting.secs + 1)] AS link
  UNION ALL
  // A screen with no ties is a thread of its own.
  UNWIND near AS source
  RETURN [source, source, 0] AS link
}
WITH collect(link) AS links
CALL graph.communities(links) YIELD node, community, share
RETURN node AS source, community AS thread, share
