CREATE QUERY cited_frames($ids :: LIST<INTEGER>)
DESCRIPTION 'When and where each of these frames was seen'
AS
UNWIND $ids AS id
MATCH (frame:frame {id: id})
RETURN id AS frame, time.local(frame.ts) AS time, frame.app AS app, frame.title AS title
