// This query is for users who assemble a pack of their own. It takes the results of `context_sources` and
// `context_screen`. The caller must supply lines with the keys 'frames' and 'visible', which are the
// parents of the lines returned here.
CREATE QUERY context_quotes(
  $sources :: LIST<MAP>,
  $visible :: MAP = null,
  $words :: STRING = '',
  $scope :: MAP = null
)
DESCRIPTION 'Lines of the pack: the text of the sources and of the frame that is on screen'
AS
USE scope($scope)
CALL context_settings() YIELD k
CALL text.weigh($words, ['history_passages', 'history_documents'], k.weak_word) YIELD words
WITH k, COLLECT {
  CALL task_matches(words) YIELD match
  WITH match WHERE any(entry IN $sources WHERE entry.source IN match.sources) RETURN match
} AS matches
CALL context_text(
  COLLECT { CALL context_passages(matches, $sources, k.floor) YIELD passage, score RETURN {passage: passage, score: score} },
  matches, $sources,
  COLLECT { MATCH (frame:frame {id: $visible.id}) CALL history.passages(frame) YIELD passage RETURN passage ORDER BY passage.position }
) YIELD item
RETURN item
