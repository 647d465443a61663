// Keystrokes are never recorded, so the lines that appeared are the only sign of what was done in a step.
CREATE QUERY workflow_step($first :: INTEGER, $last :: INTEGER)
DESCRIPTION 'What was seen, searched, typed and copied from one frame to another'
AS
MATCH (first:frame {id: $first}), (final:frame {id: $last})
WITH *, first.ts AS began, final.ts + duration({seconds: coalesce(final.secs, 0)}) AS ended
WITH *, COLLECT {
  MATCH (event:event) WHERE event.ts >= began AND event.ts < ended
  WITH event WHERE event.kind IN ['clipboard', 'typed'] AND event.text <> ''
  RETURN event ORDER BY event.ts LIMIT 6
} AS events
RETURN text.plain(text.join(split(first.content, '\n')[..8], ' / '), 240) AS seen,
  head(COLLECT { MATCH (search:search)-[:seen_in]->(first) RETURN search.name }) AS searched,
  text.plain(text.join(
    [line IN split(final.content, '\n')[-200..] WHERE NOT coalesce(first.content, '') CONTAINS line], ' / '), 240) AS appeared,
  [event IN events WHERE event.kind = 'typed' | event.text] AS typed,
  [event IN events WHERE event.kind = 'clipboard' | event.text] AS copied
