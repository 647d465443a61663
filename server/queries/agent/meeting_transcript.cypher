CREATE QUERY meeting_transcript($id :: STRING)
DESCRIPTION 'What was said in a meeting, in order'
AS
CALL history.find($id) YIELD node
MATCH (node:meeting)-[:seen_in]->(said:utterance)
WITH said ORDER BY said.ts, said.id
RETURN time.local(said.ts) AS time, 'speech' AS kind, said.speaker AS source, text.plain(said.text, 1000) AS text
