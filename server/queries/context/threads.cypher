// A thread is a piece of work: a group of documents that the user kept switching between. They need no word
// in common, and two threads about one customer stay apart. `share` is the fraction of a document's links
// that lead into the thread. It is high for the thread's own documents, and low for an inbox that
// interrupts everything.
CREATE QUERY threads($seeds :: LIST<MAP>)
DESCRIPTION 'The threads of work around some screens, given as {node, weight}'
AS
CALL context_settings() YIELD k
// These limits keep the cost of a pack from growing with the history.
CALL graph.pagerank($seeds, {types: ['next'], weight: 'count', maxEdges: 4000, maxDegree: 300})
YIELD node AS source
WITH k, source LIMIT 100
// A long page has many screens, so screens are grouped by their document. A meeting is a unit by itself.
OPTIONAL MATCH (:frame {id: source.frames[0]})<-[:shown_in]-(document:document) WHERE source:screen
WITH k, collect({source: source, unit: coalesce(document, source)}) AS near

WITH *, COLLECT {
  UNWIND near AS entry
  WITH entry.source AS screen, entry.unit AS unit
  CALL (screen) { MATCH (screen)-[switch:next]-() RETURN switch LIMIT 100 }
  WITH switch,
    coalesce(max(CASE screen WHEN startNode(switch) THEN unit END), startNode(switch)) AS from,
    coalesce(max(CASE screen WHEN endNode(switch) THEN unit END), endNode(switch)) AS to
  WITH * WHERE from <> to
  WITH CASE WHEN id(from) < id(to) THEN [from, to] ELSE [to, from] END AS pair,
    sum(switch.count) AS switches, count(DISTINCT from) AS directions
  // One or two switches in a single direction may be chance. A link is `firm` if there are more, or if they
  // go both ways.
  RETURN {pair: pair, switches: switches, firm: directions = 2 OR switches > 2}
} AS ties
WITH *, COLLECT {
  UNWIND ties AS tie UNWIND CASE WHEN tie.firm THEN tie.pair END AS unit
  WITH k, unit, sum(tie.switches) AS switches WHERE switches >= k.core_switches RETURN unit
} AS core

CALL (k, near, ties, core) {
  UNWIND ties AS tie
  WITH tie WHERE tie.firm OR tie.pair[0] IN core OR tie.pair[1] IN core
  RETURN tie.pair + [tie.switches] AS link
  UNION ALL
  // A call, or a page that was read once, is linked to the work in the minutes before and after it.
  UNWIND CASE WHEN core <> [] THEN near END AS entry
  WITH * WHERE NOT entry.unit IN core OR entry.source.kind = 'meeting'
  WITH k, core, entry.unit AS unit, head(collect(entry.source)) AS source LIMIT 30
  CALL (source) {
    MATCH (frame:frame) WHERE frame.ts < source.first AND frame.ts > source.first - duration('PT12M')
    RETURN frame ORDER BY frame.ts DESC LIMIT 14
    UNION ALL
    MATCH (frame:frame) WHERE frame.ts >= source.last AND frame.ts < source.last + duration('PT12M')
    RETURN frame ORDER BY frame.ts LIMIT 14
  }
  MATCH (frame)<-[:shown_in]-(other) WHERE other IN core
  RETURN [unit, other, k.nearby] AS link
  UNION ALL
  // Documents that show the same ticket, pull request, file or project are linked, unless it appears nearly
  // everywhere.
  UNWIND near AS entry
  WITH near, entry.source AS source, entry.unit AS unit
  MATCH (source)-[:holds|discussed]->(thing:ticket|pr|file|project)
  WITH near, thing, collect(DISTINCT unit) AS holders WHERE size(holders) <= 8
  WITH thing, holders + COLLECT {
    UNWIND CASE WHEN thing:project THEN near END AS entry
    WITH * WHERE NOT entry.unit IN holders AND entry.source.name CONTAINS '/' + thing.name
    RETURN DISTINCT entry.unit
  } AS holders
  WHERE 1 < size(holders) <= 8
  UNWIND holders AS one UNWIND holders AS other
  // Two files of one project may belong to different jobs, so a project only links documents of different
  // kinds, such as a terminal and an editor.
  WITH * WHERE NOT (thing:project AND one.kind = other.kind)
  RETURN [one, other, 1.0 / (size(holders) - 1)] AS link
  UNION ALL
  // A window is linked to a meeting if it was in front while someone spoke. This works even if the window
  // was not recognised as a call.
  UNWIND near AS entry
  WITH entry.source AS source, entry.unit AS unit WHERE source:screen AND source.last < source.first + duration('PT2H')
  CALL (source) {
    MATCH (cue:utterance) WHERE cue.ts >= source.first AND cue.ts < source.last RETURN cue LIMIT 1
  }
  MATCH (meeting:meeting)-[:seen_in]->(cue)
  RETURN [unit, meeting, source.secs / (source.secs + meeting.secs + 1)] AS link
  UNION ALL
  UNWIND near AS entry
  WITH entry.source AS source, entry.unit AS unit
  MATCH (source)-[:holds]->(meeting:meeting)
  RETURN [unit, meeting, 1] AS link
  UNION ALL
  UNWIND near AS entry
  WITH entry.source AS meeting WHERE meeting:meeting
  MATCH (screen:screen)-[:holds]->(meeting)
  MATCH (:frame {id: screen.frames[0]})<-[:shown_in]-(unit:document)
  RETURN [unit, meeting, 1] AS link
  UNION ALL
  // Each document is linked to itself, so that one with no other links forms a thread of its own.
  UNWIND near AS entry
  RETURN [entry.unit, entry.unit, 0] AS link
}
WITH k, near, core, collect(link) AS links
CALL graph.communities(links) YIELD node AS unit, community AS thread, share
WITH * WHERE share >= k.listed_share
UNWIND CASE WHEN unit:document THEN [entry IN near WHERE entry.unit = unit | entry.source] ELSE [unit] END AS source
RETURN source, thread, share, CASE WHEN unit:document THEN unit END AS document, unit IN core AS core
