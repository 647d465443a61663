// A source is a screen, or a meeting with a transcript. `weight`, up to 1, is how much of the
// budget it deserves. A `$bounded` scope in which the words match weakly is shown as an overview.
CREATE QUERY context_sources(
  $words :: STRING,
  $scope :: MAP = null,
  $bounded :: BOOLEAN = false,
  $latest :: BOOLEAN = false,
  $limit :: INTEGER = 20
)
DESCRIPTION 'The screens and meetings that a pack quotes, best first'
AS
USE scope($scope)
CALL context_choice($words, CASE WHEN $bounded THEN {from: datetime({epochSeconds: 0}), to: datetime()} END, $latest)
YIELD verdict, covered, matches, sources
RETURN covered AS fit, verdict = 'period' AS overview, COLLECT {
  UNWIND sources + reduce(all = [], match IN matches |
    all + [source IN match.sources | {source: source, weight: match.score}]) AS entry
  WITH entry.source AS source, max(entry.weight) AS weight ORDER BY weight DESC, source.id LIMIT $limit
  RETURN {source: source, weight: weight, outdated: false}
} AS sources
