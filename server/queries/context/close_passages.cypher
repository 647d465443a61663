// `closeness` is 0 for a passage that is no closer to the text than the average one, and 1 for one with the
// same meaning. Something is always closest, and the more so the longer the history. So half the closeness of
// the last passage that is found is taken off all of them. The passages that were first seen in `$period` get
// a search of their own. Without the model for search by meaning, there are no rows.
CREATE QUERY close_passages($text :: STRING, $period :: MAP = null)
DESCRIPTION 'The passages that are closest in meaning to a text, closest first'
AS
CALL context_settings() YIELD k
CALL history.average_vector() YIELD vector AS average
CALL meaning.embed($text) YIELD vector
WITH k, average, vector, range(0, size(vector) - 1) AS axes
WITH *, reduce(sum = 0.0, i IN axes | sum + average[i] * average[i]) AS square
WITH *, k.common_meaning * reduce(sum = 0.0, i IN axes | sum + vector[i] * average[i]) / square AS common
WITH k, average, square, [i IN axes | vector[i] - common * average[i]] AS vector
// This is the mean cosine of the vector with all passages.
WITH k, vector, (2 * vector.similarity.cosine(vector, average) - 1) * sqrt(square) AS usual
UNWIND [{}] + [p IN [$period] WHERE p IS NOT NULL | {first: [p.from, p.to]}] AS between
CALL (vector, usual, between) {
  CALL db.index.vector.queryNodes('history_meaning', 40, vector, {between: between}) YIELD node, score
  WITH collect({passage: node, closeness: (2 * score - 1 - usual) / (1 - usual)}) AS hits
  UNWIND hits AS hit
  RETURN hit.passage AS passage,
    hit.closeness - CASE WHEN hits[39].closeness > 0 THEN hits[39].closeness / 2 ELSE 0 END AS closeness
}
WITH k, passage, min(closeness) AS closeness WHERE closeness > 0
WITH passage, closeness * CASE WHEN text.plain(passage.text, 24) = passage.text THEN k.scrap ELSE 1 END AS closeness
RETURN passage, closeness ORDER BY closeness DESC, id(passage) DESC
