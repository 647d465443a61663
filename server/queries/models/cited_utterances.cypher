CREATE QUERY cited_utterances($ids :: LIST<INTEGER>)
DESCRIPTION 'When, by whom and in which meeting each of these utterances was spoken'
AS
UNWIND $ids AS id
MATCH (utterance:utterance {id: id})
RETURN id AS utterance, time.local(utterance.ts) AS time, utterance.speaker AS speaker, utterance.meeting AS meeting
