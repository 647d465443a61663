CREATE QUERY file_copies($sources :: LIST<ANY>, $task :: STRING = '', $pattern :: STRING = '.*')
DESCRIPTION 'The latest texts that were copied; for a task, only those from its sources'
AS
MATCH (event:event) WHERE event.ts IS NOT NULL
WITH event ORDER BY event.ts DESC LIMIT 3000
WITH event WHERE event.kind = 'clipboard' AND event.text =~ '(?s)' + $pattern
WITH event.text AS text, head(collect(event)) AS event
ORDER BY event.ts DESC LIMIT 100
WITH * WHERE $task = '' OR any(source IN $sources WHERE source.text CONTAINS text)
RETURN {text: text, app: event.app, event: event.id, when: time.stamp(event.ts)} AS item
LIMIT 6
