// A screen's text includes lines that had scrolled away before the screen's own frame was taken, so the
// line may have to be found in an earlier frame.
CREATE QUERY file_frame($screen :: NODE, $line :: STRING)
DESCRIPTION 'The id of a frame of a screen that shows a line'
AS
OPTIONAL MATCH (own:frame {id: $screen.frame})
RETURN coalesce(head(COLLECT {
  UNWIND CASE WHEN own.content CONTAINS $line THEN [] ELSE [own.ts] END AS taken
  MATCH (frame:frame) WHERE frame.ts < taken AND frame.ts >= $screen.first
  WITH frame ORDER BY frame.ts DESC LIMIT 200
  WITH frame WHERE frame.screen = $screen.id AND frame.content CONTAINS $line
  RETURN frame.id LIMIT 1
}), $screen.frame, head($screen.frames)) AS id
