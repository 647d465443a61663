// Entities are related if they were on the same screen or in the same speech, or if the user or a model linked
// them. One screen can serve many calls, so a meeting is related only by its own frames and utterances.
// Meetings are ordered by time, and the others by the time that they shared.
CREATE QUERY subject_related($id :: STRING, $labels :: LIST<STRING>, $offset :: INTEGER = 0, $limit :: INTEGER = 8)
DESCRIPTION 'The entities with each of these labels that go with a document or an entity'
AS
CALL find_subject($id) YIELD subject
CALL (subject) {
  CALL (subject) {
    MATCH (subject)-[shown:holds|has_screen|includes]-(screen:screen) WHERE NOT subject:meeting
    RETURN screen, shown.secs AS shared
    UNION ALL
    MATCH (subject:document|screen)-[:shown_in|seen_in]->(frame:frame)
    WITH frame.screen AS id, sum(frame.secs) AS shared
    MATCH (screen:screen {id: id})
    RETURN screen, shared
  }
  MATCH (screen)-[held:holds]->(other) WHERE labels(other)[0] IN $labels AND NOT other:meeting
  RETURN other, CASE WHEN held.secs < shared THEN held.secs ELSE shared END AS secs
  UNION ALL
  MATCH (subject:!app)-[:seen_in|shown_in]->(evidence) WHERE evidence:utterance OR evidence.kind = 'meeting' OR subject:meeting
  MATCH (evidence)<-[:seen_in]-(other) WHERE evidence:utterance OR subject:meeting OR other:meeting
  RETURN other, evidence.secs AS secs
  UNION ALL
  MATCH (subject)-[:is_a|part_of|works_on|competes_with|located_in|researching|mentions|listed_in|uses|related_to]-(other)
  RETURN other, 0 AS secs
}
WITH subject, other, sum(secs) AS secs
WITH other, secs, labels(other)[0] AS label WHERE other <> subject AND label IN $labels AND other.id IS :: STRING NOT NULL
WITH label, other, secs ORDER BY CASE label WHEN 'meeting' THEN other.last.epochMillis ELSE secs END DESC, other.id
WITH label, collect(other) AS all
RETURN label, size(all) AS total, [other IN all[$offset..$offset + $limit] | other {
  .id, label: label, name: coalesce(other.name, other.id), .project, .first, .last
}] AS rows
