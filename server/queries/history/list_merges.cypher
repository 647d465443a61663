// Passing a row's `undo` to `chronicle graph undo` reverses that change.
CREATE QUERY list_merges($threshold :: FLOAT = 0.85, $scope :: MAP = null)
DESCRIPTION 'Edits, automatic merges, and pairs of entities alike enough to merge'
AS
USE scope($scope)
CALL () {
  CALL history.edits() YIELD id, text, author
  RETURN CASE author WHEN 'user' THEN 'edit' ELSE author END AS status, text AS change,
    null AS similarity, toString(id) AS undo
  ORDER BY status, id DESC
  UNION ALL
  MATCH (kept:topic|person|file|ticket|pr|project|customer|symbol|search|meeting|app|site|page|window)
  UNWIND kept.aliases AS alias
  RETURN 'merged' AS status, alias + ' into ' + kept.id AS change, null AS similarity, alias AS undo
  ORDER BY change
  UNION ALL
  CALL history.similar($threshold) YIELD one, other, similarity AS alike
  RETURN 'candidate' AS status, one.id + ' into ' + other.id AS change,
    round(100 * alike) / 100 AS similarity, null AS undo
  ORDER BY similarity DESC, change
}
RETURN status, change, similarity, undo
