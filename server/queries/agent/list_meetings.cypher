CREATE QUERY list_meetings($scope :: MAP = null)
DESCRIPTION 'The latest 1,000 meetings, newest first, with who spoke and what was discussed'
AS
USE scope($scope)
MATCH (meeting:meeting) WHERE meeting.last IS NOT NULL
WITH meeting ORDER BY meeting.last DESC LIMIT 1000
WITH meeting ORDER BY meeting.first > datetime(), meeting.last DESC
RETURN meeting.id AS id, meeting.name AS name, time.local(meeting.first) AS start, time.local(meeting.last) AS end,
  COLLECT {
    MATCH (person:person)-[spoke:spoke_in]->(meeting)
    RETURN person.id ORDER BY spoke.secs DESC, person.id LIMIT 8
  } AS speakers,
  COLLECT {
    MATCH (meeting)-[talk:discussed]->(subject)
    RETURN subject.id ORDER BY subject:topic, talk.count DESC, subject.id LIMIT 6
  } AS discussed,
  meeting.frames[..3] AS frames
