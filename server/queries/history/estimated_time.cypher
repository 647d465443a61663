// `estimated_secs` is null if none of the time is estimated. Frames that have expired do not count.
CREATE QUERY estimated_time($entity :: NODE)
DESCRIPTION 'How much of the time spent on an entity is estimated from the history of a browser or a shell'
AS
WITH $entity AS entity
MATCH (entity)-[:seen_in|shown_in]->(frame:frame) WHERE frame.source ENDS WITH '_history'
WITH toFloat(sum(frame.secs)) AS secs
RETURN CASE WHEN secs > 0 THEN secs END AS estimated_secs
