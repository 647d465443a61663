// Frames that have the same app, title and snippet give one row, which names the newest of them.
CREATE QUERY frame_snippets($ids :: LIST<INTEGER>, $query :: STRING)
DESCRIPTION 'These frames, newest first, each with the line that best shows some words'
AS
UNWIND $ids AS id
MATCH (frame:frame {id: id})
WITH frame ORDER BY frame.ts DESC
RETURN head(collect(frame.id)) AS id, max(frame.ts) AS start, frame.app AS app,
  coalesce(frame.subject, frame.title) AS title, text.snippet(frame.content, $query, 140) AS snippet
ORDER BY start DESC
