// A source is a screen, or a meeting with a transcript. Its `weight`, which is at most 1, says how much of
// the budget it deserves. If `$bounded` is true and the words match only weakly, the sources give an
// overview of the scope instead.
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
