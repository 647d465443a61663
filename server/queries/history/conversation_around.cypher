// `earlier` and `later` count the utterances of the conversation that are left out on each side.
CREATE QUERY conversation_around($id :: INTEGER, $before :: INTEGER = 20, $after :: INTEGER = 20)
DESCRIPTION 'An utterance with those before and after it in its conversation, in order'
AS
MATCH (utterance:utterance {id: $id})
WITH utterance, COLLECT {
  MATCH (utterance)<-[:shown_in]-(:document)-[:shown_in]->(other:utterance) WHERE other <> utterance
  RETURN other ORDER BY other.ts, other.id
} AS others
WITH utterance, others, size([other IN others WHERE other.ts < utterance.ts OR other.ts = utterance.ts AND other.id < $id]) AS at
WITH *, CASE WHEN at > $before THEN at - $before ELSE 0 END AS earlier
UNWIND others[earlier..at] + [utterance] + others[at..at + $after] AS said
RETURN said.id AS id, said.ts AS start, said.speaker AS speaker, said.text AS text,
  earlier, size(others[at + $after..]) AS later
