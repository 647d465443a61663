CREATE QUERY find_speakers($labels :: LIST<STRING>)
DESCRIPTION 'The person whom each of these speakers of messages or speech stands for'
AS
UNWIND $labels AS label
CALL history.speaker(label) YIELD node
RETURN label, node.id AS id, node.name AS name
