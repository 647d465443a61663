// The present name comes first. The others are those that were extracted for the entity or for one that was
// merged into it, and those that earlier renames gave. A profile is given no extracted names, so the words of
// a merged id stand in for them.
CREATE QUERY known_names($entities :: LIST<NODE>)
DESCRIPTION 'Every name that each of these entities has had'
AS
WITH COLLECT { CALL history.edits() YIELD change WHERE change.kind = 'rename' RETURN change } AS renames
WITH renames, [rename IN renames | rename.entity] AS renamed
UNWIND $entities AS entity
RETURN entity, [name IN [toStringOrNull(entity.name)] WHERE name IS NOT NULL] + CASE
  WHEN entity.aliases IS NULL AND NOT entity.id IN renamed THEN []
  ELSE COLLECT {
    UNWIND [entity.id] + coalesce(entity.aliases, []) AS id
    UNWIND [rename IN renames WHERE rename.entity = id | rename.to] + coalesce(
      head(COLLECT { CALL history.extracted_name(id) YIELD name RETURN name }),
      CASE WHEN id <> entity.id THEN apoc.text.replace(last(split(substring(id, size(split(id, ':')[0]) + 1), '/')), '[-+]', ' ') END,
      entity.name
    ) AS name
    WITH toLower(name) AS plain, min(name) AS name WHERE plain <> toLower(entity.name)
    RETURN name ORDER BY size(name) DESC, name
  }
END AS names
