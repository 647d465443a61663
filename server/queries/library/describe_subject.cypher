CREATE QUERY describe_subject($id :: STRING)
DESCRIPTION 'The document or entity with this id; a short id such as pr:882 may give several'
AS
CALL find_subject($id) YIELD subject
CALL known_names([subject]) YIELD names
RETURN subject.id AS id, labels(subject)[0] AS label, coalesce(names[0], '') AS name, names[1..] AS former_names,
  subject.app AS app, subject.kind AS kind, subject.url AS url, subject.project AS project,
  coalesce(subject.secs, 0) AS secs, coalesce(subject.count, 0) AS count, coalesce(subject.first, subject.start) AS first,
  coalesce(subject.last, subject.end) AS last, subject.traits AS traits, subject.activity AS activity, subject.source AS source
ORDER BY id
