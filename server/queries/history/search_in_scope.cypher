// This runs `search_history` with partial matches, and passes on every parameter but `$scope`.
// `$since` and `$until` may also be ISO 8601 text. `forms` has the words of the search as the hit's
// title and snippet spell them, so that a client can highlight them. Filtering by `$session`,
// `$since` and `$until` is cheaper than building a `$scope` of the same frames. `screenshot` is true
// for a frame that was stored with one.
CREATE QUERY search_in_scope(
  $query :: STRING,
  $scope :: MAP = null,
  $app :: STRING = null,
  $since :: STRING | ZONED DATETIME = null,
  $until :: STRING | ZONED DATETIME = null,
  $session :: INTEGER = null,
  $like :: STRING = null,
  $type :: STRING = null,
  $kind :: STRING = null,
  $depth :: INTEGER = 500
)
DESCRIPTION 'The hits of a search in part of the history, best first, with the forms of the words that each holds'
AS
USE scope($scope)
CALL search_history($query, $app, datetime($since), datetime($until), $session, $depth, true, $like, $type, $kind)
YIELD type, id, time, app, title, url, speaker, snippet, copies, missing, by_meaning, unread, capped
RETURN type, id, time, app, title, url, speaker, snippet, copies, missing,
  [word IN text.matches(text.join([snippet, title], ' '), $query) WHERE word.found IS NOT NULL | word.found] AS forms,
  by_meaning, unread, capped,
  type = 'frame' AND EXISTS { MATCH (frame:frame {id: id}) WHERE frame.image IS NOT NULL } AS screenshot
