// Evidence that crosses midnight is split between its days. A call's frames already cover the time of its
// utterances, so those add nothing to the meeting. `first` is when the day's evidence begins, and `count` is how
// many pieces begin on that day. Evidence that has expired is in no row.
CREATE QUERY subject_days($id :: STRING)
DESCRIPTION 'The time spent on a document or an entity on each local day, newest first'
AS
CALL find_subject($id) YIELD subject
WITH subject, subject:meeting AND EXISTS { (subject)-[:seen_in]->(:frame) } AS on_screen
MATCH (subject)-[:seen_in|shown_in|captured]->(evidence)
WITH evidence.ts.epochMillis AS from, evidence:utterance AS spoken, evidence.source AS source,
  CASE WHEN on_screen AND evidence:utterance THEN 0 ELSE toInteger(round(coalesce(evidence.secs, 0) * 1000)) END AS millis
// Every local midnight falls on a quarter of an hour, so what lies within one quarter can be added up first.
WITH from / 900000 AS quarter, CASE WHEN from % 900000 + millis > 900000 THEN from END AS crossing, spoken,
  coalesce(source ENDS WITH '_history', false) AS estimated,
  min(from) AS from, max(from + millis) AS to, sum(millis) AS millis, count(*) AS count
WITH *, time.format(datetime({epochMillis: from}), '%F') AS first_day
WITH *, CASE WHEN crossing IS NULL OR time.format(datetime({epochMillis: to - 1}), '%F') = first_day
  THEN [{day: first_day, from: from, millis: millis}]
  ELSE COLLECT {
    UNWIND range(from, to - 1, 43200000) + (to - 1) AS moment
    WITH DISTINCT time.format(datetime({epochMillis: moment}), '%F') AS day
    CALL time.period(day, datetime({epochMillis: to + 172800000})) YIELD start, end
    WITH day, apoc.coll.max([from, start.epochMillis]) AS since, apoc.coll.min([to, end.epochMillis]) AS until
    RETURN {day: day, from: since, millis: (until - since) * count}
  }
END AS parts
UNWIND parts AS part
RETURN part.day AS day, sum(part.millis) / 1000.0 AS secs,
  sum(CASE WHEN estimated THEN part.millis ELSE 0 END) / 1000.0 AS estimated_secs,
  sum(CASE WHEN spoken THEN part.millis ELSE 0 END) / 1000.0 AS spoken_secs,
  datetime({epochMillis: min(part.from)}) AS first, sum(CASE part.day WHEN first_day THEN count ELSE 0 END) AS count
ORDER BY day DESC
