// `$document` is a document's id or some words of its title. With `$frame`, the query reads that frame's
// document and starts at the part that the frame shows. Pinned text, such as a sidebar that stayed in place
// while the rest scrolled, comes last.
CREATE QUERY read_document(
  $document :: STRING = null,
  $frame :: INTEGER = null,
  $scope :: MAP = null,
  $offset :: INTEGER = null,
  $limit :: INTEGER = 40
)
DESCRIPTION 'A document as it was last seen: one page of its passages, in reading order'
AS
USE scope($scope)
CALL () {
  MATCH (document:document {id: $document}) RETURN document, 2 AS exactness
  UNION ALL
  MATCH (document:document)-[:shown_in]->(:frame {id: $frame}) RETURN document, 2 AS exactness
  UNION ALL
  WITH $document AS words WHERE NOT words STARTS WITH 'document:'
  CALL text.search('history_documents', words) YIELD node
  RETURN node AS document, CASE WHEN toLower(toStringOrNull(node.name)) = toLower(words) THEN 1 ELSE 0 END AS exactness
}
WITH * WHERE EXISTS { (document)-[:shown_in]->() }
// A terminal's title contains the user's login and folder, so it often matches by accident and ranks last.
WITH document ORDER BY exactness DESC, document.kind = 'terminal', document.last DESC LIMIT 1
WITH document, COLLECT {
  MATCH (document)-[:has_passage]->(passage) WHERE passage.replaced IS NULL
  RETURN passage ORDER BY passage.pinned IS NOT NULL, passage.position, id(passage)
} AS passages, COLLECT {
  MATCH (frame:frame {id: $frame}) CALL history.passages(frame) YIELD passage RETURN passage
} AS shown
// A frame may also show a sidebar, so reading starts at the run of passages that holds the frame's own
// text.
WITH *, [at IN range(0, size(passages) - 1) WHERE passages[at] IN shown] AS places
WITH *, coalesce(head([at IN places WHERE passages[at].frame = $frame]), places[0]) AS own
WITH *, coalesce($offset, last([at IN places WHERE at <= own AND NOT at - 1 IN places]), 0) AS start
RETURN document.id AS id, document.name AS name, document.app AS app, document.kind AS kind, document.url AS url,
  time.local(document.first) AS first_seen, time.local(document.last) AS last_seen,
  size(passages) AS total, start AS offset,
  [passage IN passages[start..start + $limit] | {
    text: passage.text, speaker: CASE WHEN passage.pinned IS NULL THEN passage.speaker END,
    time: time.local(passage.first), frame: passage.frame,
    ocr: coalesce(passage.source = 'ocr', false), pinned: passage.pinned IS NOT NULL, utterance: passage.utterance
  }] AS passages
