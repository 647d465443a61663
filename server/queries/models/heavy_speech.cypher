// The longest utterances come first, because short ones such as "yes" and "can you hear me" state no
// relations.
CREATE QUERY heavy_speech($scope :: MAP = null)
DESCRIPTION 'The longest things said in the hottest meetings'
AS
USE scope($scope)
MATCH (meeting:meeting) WHERE meeting.heat IS NOT NULL
WITH meeting ORDER BY meeting.heat DESC LIMIT 3
MATCH (meeting)-[:seen_in]->(said:utterance)
RETURN said.id AS id, said.speaker AS speaker, said.text AS text
ORDER BY size(text) DESC, id LIMIT 40
