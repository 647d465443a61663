// A frame has one app and one window or page, so each of the first two groups adds up to the time recorded.
// A frame may have several topics, so topics do not add up. A project gets the time for which it was open,
// and not the time for which it was only mentioned.
CREATE QUERY activity_summary($scope :: MAP = null, $limit :: INTEGER = 8)
DESCRIPTION 'Time spent by app, kind of work, site, topic and project: the largest of each, and how many others'
AS
USE scope($scope)
CALL () {
  MATCH (n:app) RETURN 0 AS place, 'app' AS group, n.name AS name, n.id AS id, n.secs AS secs
  UNION ALL
  MATCH (n:window|page)
  RETURN 1 AS place, 'kind of work' AS group, coalesce(n.kind, 'other') AS name, null AS id, sum(n.secs) AS secs
  UNION ALL
  MATCH (n:site) RETURN 2 AS place, 'site' AS group, n.name AS name, n.id AS id, n.secs AS secs
  UNION ALL
  MATCH (n:topic) RETURN 3 AS place, 'topic' AS group, n.name AS name, n.id AS id, n.secs AS secs
  UNION ALL
  CALL known_names(COLLECT { MATCH (n:project) RETURN n }) YIELD entity AS n, names
  MATCH (n)<-[shown:shows]-(where:window|page)
  WHERE where.kind IN ['coding', 'terminal', 'review', 'tickets', 'files']
    AND any(name IN names WHERE text.holds(text.join([where.name, where.url], ' '), name))
  RETURN 4 AS place, 'project' AS group, n.name AS name, n.id AS id, sum(shown.secs) AS secs
}
WITH * WHERE secs > 0
WITH * ORDER BY secs DESC, name
WITH place, group, sum(secs) AS total, collect({name: name, id: id, secs: secs}) AS entries
RETURN group, CASE WHEN place < 3 THEN total END AS secs, entries[..$limit] AS top,
  size(entries[$limit..]) AS left_out,
  CASE place WHEN 0 THEN head(COLLECT {
    MATCH (frame:frame) WHERE frame.source ENDS WITH '_history' RETURN toFloat(sum(frame.secs))
  }) END AS estimated_secs
ORDER BY place
