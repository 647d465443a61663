// A search that a window's title answers is for the whole window, so the figures at its top count.
CREATE QUERY search_line($node :: NODE, $query :: STRING)
DESCRIPTION 'The line of a piece of evidence that shows a search, and the figures that go with it'
AS
WITH coalesce($node.content, $node.text, '') AS text
WITH text, coalesce(
  text.snippet(text, $query, 200), text.snippet($node.url, $query, 200), text.plain(text, 200)
) AS snippet
RETURN snippet, text.figures(snippet)
  + CASE WHEN text.holds($node.subject, $query) THEN text.figures(left(text, 400)) ELSE [] END AS figures
