// `closeness` is 0 for a passage that is no closer to the text than the average one, and 1 for one with the
// same meaning. Something is always close by chance, and the more so the longer the history, so half
// the closeness of the 40th hit is taken off. That hit may be on the subject too, so `broad_closeness` takes
// off no more than chance would explain. The passages that were first seen in `$period` get a search of their
// own, for another `$limit` rows. Without the model for search by meaning, there are no rows.
CREATE QUERY close_passages($text :: STRING, $period :: MAP = null, $limit :: INTEGER = 40)
DESCRIPTION 'The passages that are closest in meaning to a text, closest first'
AS
CALL context_settings() YIELD k
CALL history.average_vector() YIELD vector AS average, passages
CALL meaning.embed($text) YIELD vector
WITH *, range(0, size(vector) - 1) AS axes
WITH *, reduce(sum = 0.0, i IN axes | sum + average[i] * average[i]) AS square
WITH *, k.common_meaning * reduce(sum = 0.0, i IN axes | sum + vector[i] * average[i]) / square AS common
WITH k, passages, average, square, [i IN axes | vector[i] - common * average[i]] AS vector
// `usual` is the mean cosine of the vector with all passages.
WITH k, passages, vector, (2 * vector.similarity.cosine(vector, average) - 1) * sqrt(square) AS usual
UNWIND [{}] + [p IN [$period] WHERE p IS NOT NULL | {first: [p.from, p.to]}] AS between
CALL (k, passages, vector, usual, between) {
  CALL db.index.vector.queryNodes('history_meaning', $limit, vector, {between: between}) YIELD node, score
  WITH k, passages, collect({passage: node, closeness: (2 * score - 1 - usual) / (1 - usual)}) AS hits
  WITH hits, CASE WHEN hits[39].closeness > 0 THEN hits[39].closeness ELSE 0 END AS fortieth,
    CASE WHEN passages > 40 THEN k.chance * log(passages / 40.0) ELSE 0 END AS chance
  UNWIND hits AS hit
  RETURN hit.passage AS passage, hit.closeness - fortieth / 2 AS closeness,
    hit.closeness - CASE WHEN fortieth < chance THEN fortieth ELSE chance END / 2 AS broad
}
WITH k, passage, min(closeness) AS closeness, min(broad) AS broad WHERE closeness > 0
WITH *, CASE WHEN text.plain(passage.text, 24) = passage.text THEN k.scrap ELSE 1 END AS weight
RETURN passage, weight * closeness AS closeness, weight * broad AS broad_closeness ORDER BY closeness DESC, id(passage) DESC
