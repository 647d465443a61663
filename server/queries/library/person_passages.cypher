// With `$said`, these are the person's messages and speech. Without it, they are the other passages, events and
// memories that name the person. A line of the same words counts only if the person was recognised there.
CREATE QUERY person_passages($id :: STRING, $said :: BOOLEAN = true, $offset :: INTEGER = 0, $limit :: INTEGER = 30)
DESCRIPTION 'What a person said and wrote, or where they were mentioned, newest first'
AS
CALL history.find($id) YIELD node AS person
CALL known_names([person]) YIELD names
CALL (person, names) {
  CALL (names) {
    UNWIND names AS name
    CALL text.search('history_passages', name, {limit: 1000000}) YIELD node
    RETURN DISTINCT node AS passage
  }
  WITH passage WHERE passage.replaced IS NULL AND passage.pinned IS NULL
  WITH passage.speaker AS label, collect(passage) AS passages
  WHERE (label IS NOT NULL AND EXISTS { CALL history.speaker(label) YIELD node WHERE node = person RETURN node }) = $said
  UNWIND passages AS passage
  WITH passage WHERE $said
    OR EXISTS { MATCH (frame:frame {id: passage.frame}) MATCH (person)-[:seen_in]->(frame) }
    OR passage.utterance IS NOT NULL AND any(name IN names WHERE text.holds(passage.text, name))
  RETURN passage AS item, passage.first AS time
  UNION ALL
  MATCH (person)-[:seen_in]->(note:event|memory) WHERE NOT $said
  RETURN note AS item, note.ts AS time
}
WITH names, item, time ORDER BY time DESC, item.position DESC
WITH names, collect({item: item, time: time}) AS all
RETURN size(all) AS total, COLLECT {
  UNWIND all[$offset..$offset + $limit] AS row
  WITH row.item AS item, row.time AS time
  RETURN {
    type: CASE WHEN NOT item:passage THEN labels(item)[0] WHEN item.utterance IS NULL THEN 'frame' ELSE 'utterance' END,
    id: CASE WHEN item:passage THEN coalesce(item.utterance, item.frame) ELSE item.id END,
    time: time, speaker: item.speaker, text: item.text,
    line: CASE WHEN NOT $said THEN head(COLLECT { CALL naming_line(item.text, names) YIELD line RETURN line }) END,
    document: head([(document)-[:has_passage]->(item) | document {.id, .name}])
  }
} AS rows
