// A source is a screen, or a meeting with a transcript. `weight`, up to 1, is how much of the
// budget it deserves, and `fit` how well the task's words matched: 0.5 is one rare word, once.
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
CALL task_sources($words, $latest) YIELD source, weight, fit
WITH collect({source: source, weight: weight}) AS matched, coalesce(max(fit), 0) AS fit

// A period with no clear subject, as in "what did I do yesterday?", is shown whole.
WITH *, $bounded AND fit < 0.55 AS overview
CALL (matched, overview) {
  UNWIND matched AS match
  RETURN match.source AS source, match.weight * CASE WHEN overview THEN 0.5 ELSE 1 END AS weight
  UNION ALL
  WITH overview WHERE overview
  CALL () { MATCH (source:screen) RETURN source UNION ALL MATCH (source:meeting) RETURN source }
  WITH source ORDER BY source.secs DESC LIMIT 60
  WITH collect(source) AS longest, max(source.secs) + 1 AS most
  UNWIND longest AS source
  RETURN source, 0.2 + 0.8 * sqrt(source.secs / most) AS weight
  UNION ALL
  // One row is always needed, to say that there are no sources.
  RETURN null AS source, 0 AS weight
}
WITH source, max(weight) AS weight, fit, overview

// An older version of a window says little that the newest does not, and some of it is wrong now.
ORDER BY source.last DESC
WITH fit, overview, [s IN collect({source: source, weight: weight}) WHERE s.source IS NOT NULL] AS all
RETURN fit, overview, COLLECT {
  CALL text.fold([s IN all | s.source.text], 0.6) YIELD position, original
  WITH all[position] AS s, all[original].source AS newest
  WITH s, newest <> s.source AND newest.name = s.source.name AND newest.app = s.source.app AS outdated
  WITH s.source AS source, outdated, s.weight * CASE WHEN outdated THEN 0.5 ELSE 1 END AS weight
  RETURN {source: source, weight: weight, outdated: outdated}
  ORDER BY weight DESC LIMIT $limit
} AS sources
