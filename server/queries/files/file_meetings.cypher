CREATE QUERY file_meetings($sources :: LIST<ANY>, $limit :: INTEGER = 5, $cues :: INTEGER = 0)
DESCRIPTION 'The latest meetings: who spoke, what about, and up to $cues of the longest remarks'
AS
UNWIND [source IN $sources WHERE source:meeting] AS meeting
WITH meeting ORDER BY meeting.last DESC LIMIT $limit
RETURN {
  name: meeting.name, when: time.span(meeting.first, meeting.last), frames: coalesce(meeting.frames, [])[..2],
  speakers: COLLECT {
    MATCH (person:person)-[spoke:spoke_in]->(meeting) RETURN person.name ORDER BY spoke.secs DESC, person.id LIMIT 12
  },
  subjects: COLLECT {
    MATCH (meeting)-[talk:discussed]->(subject) WHERE NOT subject:person
    RETURN subject.name ORDER BY subject:topic, talk.count DESC, subject.id LIMIT 6
  },
  remarks: COUNT { (meeting)-[:seen_in]->(:utterance) },
  said: COLLECT {
    MATCH (meeting)-[:seen_in]->(cue:utterance) WHERE $cues > 0
    WITH cue ORDER BY size(cue.text) DESC, cue.id LIMIT $cues
    RETURN {when: time.format(cue.ts, '%H:%M'), by: cue.speaker, text: cue.text, utterance: cue.id}
    ORDER BY cue.ts, cue.id
  }
} AS item
