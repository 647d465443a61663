// This runs `search_history` with partial matches, and passes on every parameter but `$scope`.
// `$since` and `$until` may also be ISO 8601 text. `forms` has the words of the search as the hit's
// title and snippet spell them, so that a client can highlight them. Filtering by `$session`,
// `$since` and `$until` is cheaper than building a `$scope` of the same frames. Not every frame has a
// screenshot, so `picture` is the id of the nearest that has one and shows the hit's screen.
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
  head(COLLECT {
    MATCH (frame:frame {id: id}) WHERE type = 'frame'
    WITH frame, frame.ts - duration('PT2M') AS from, frame.ts + duration('PT2M') AS to
    MATCH (near:frame) WHERE near.ts >= from AND near.ts <= to AND near.screen = frame.screen AND near.image IS NOT NULL
    RETURN near.id ORDER BY abs(near.id - frame.id), near.id LIMIT 1
  }) AS picture
