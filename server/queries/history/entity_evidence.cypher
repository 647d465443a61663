// The frames of one screen show much the same text, so only the last of them is listed. `quote` is the line
// that shows a name that the entity has had. For anything but a frame it is otherwise the start of the text,
// as when a person spoke. `total` counts the rows of all pages.
CREATE QUERY entity_evidence($id :: STRING, $scope :: MAP = null, $offset :: INTEGER = 0, $limit :: INTEGER = 10)
DESCRIPTION 'The frames, utterances, events and memories that show or name an entity, newest first, each with a quote'
AS
USE scope($scope)
CALL history.find($id) YIELD node
WITH node LIMIT 1
CALL known_names([node]) YIELD names
WITH names, COLLECT {
  MATCH (node)-[:seen_in|captured]->(evidence)
  WITH evidence.screen AS screen, collect(evidence) AS group
  UNWIND CASE WHEN screen IS NULL THEN group ELSE [apoc.coll.max(group)] END AS evidence
  RETURN evidence
} AS all
WITH names, size(all) AS total, COLLECT {
  UNWIND all AS evidence RETURN evidence ORDER BY evidence.ts DESC, evidence DESC SKIP $offset LIMIT $limit
} AS page
UNWIND page AS evidence
WITH names, total, evidence, coalesce(evidence.content, evidence.text, '') AS text
RETURN labels(evidence)[0] AS type, evidence.id AS id, time.local(evidence.ts) AS time, evidence.app AS app,
  coalesce(evidence.subject, evidence.title, evidence.meeting) AS title, evidence.speaker AS speaker, coalesce(
    head(COLLECT { CALL naming_line(text, names) YIELD line RETURN line }),
    CASE WHEN NOT evidence:frame THEN text.plain(text, 200) END
  ) AS quote, total
