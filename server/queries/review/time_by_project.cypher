// A screen's time goes to the one project that its title or address names, so the rows add up to the time
// recorded. A project that is only mentioned in the text gets none. A project's ids still match after it
// has been renamed or merged. The rest has no `project`, and has one row for each `kind` of work.
CREATE QUERY time_by_project($since :: STRING | ZONED DATETIME, $until :: STRING | ZONED DATETIME)
DESCRIPTION 'The time spent on each project in a range of time, and the rest by kind of work, with the main windows of each'
AS
CALL time_by_screen($since, $until) YIELD screen AS id, secs, estimated_secs, last, frame
OPTIONAL MATCH (screen:screen {id: id})
WITH *, head(COLLECT {
  MATCH (screen)-[held:holds]->(project:project)
  WITH held, project, text.join([screen.name, screen.url], ' ') AS heading
  WHERE any(name IN [project.name] + [id IN [project.id] + coalesce(project.aliases, []) | substring(id, 8)]
    WHERE text.holds(heading, name))
  RETURN project ORDER BY held.secs DESC, size(project.id) DESC, project.id LIMIT 1
}) AS project
WITH collect({screen: screen, project: project, secs: secs, estimated_secs: estimated_secs, seen: [last, frame]}) AS rows,
  collect(DISTINCT project) AS projects
UNWIND rows AS row
// Only some folders make a project. Once one is known, a file in any folder of its name belongs to it.
WITH row.screen AS screen, row.secs AS secs, row.estimated_secs AS estimated_secs, row.seen AS seen, coalesce(row.project,
  CASE WHEN row.screen.kind IN ['coding', 'terminal'] AND row.screen.name CONTAINS '/' THEN head(COLLECT {
    WITH split(replace(replace(toLower(row.screen.name), ')', '/'), ' - ', '/'), '/')[1..] AS folders
    UNWIND projects AS project
    WITH * WHERE toLower(project.name) IN folders OR substring(project.id, 8) IN folders
    RETURN project ORDER BY size(project.id) DESC, project.id LIMIT 1
  }) END) AS project
WITH project, CASE WHEN project IS NULL THEN coalesce(screen.kind, 'other') END AS kind,
  coalesce(screen.name, '') AS place, sum(secs) AS secs, sum(estimated_secs) AS estimated_secs, max(seen) AS seen
ORDER BY secs DESC, place
WITH project, kind, sum(secs) AS secs, sum(estimated_secs) AS estimated_secs,
  collect({name: place, secs: secs, last: seen[0], frame: seen[1]}) AS places
RETURN project.id AS project, project.name AS name, kind, secs, estimated_secs, places[..5] AS places,
  size(places[5..]) AS other_places
ORDER BY project IS NULL, secs DESC, name, kind
