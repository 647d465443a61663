// If the window's title matches, the search is for the whole window, so the figures at the top of its text
// count too.
CREATE QUERY search_line($node :: NODE, $query :: STRING)
DESCRIPTION 'The line of a piece of evidence that best matches a search, and the figures that go with it'
AS
WITH coalesce($node.content, $node.text, '') AS text
WITH text, coalesce(
  text.snippet(text, $query, 200), text.snippet($node.url, $query, 200), text.plain(text, 200)
) AS snippet
RETURN snippet, text.figures(snippet)
  + CASE WHEN text.holds($node.subject, $query) THEN text.figures(left(text, 400)) ELSE [] END AS figures
