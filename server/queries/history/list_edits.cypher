// `chronicle graph undo` takes an edit's `id`. The `author` is `user` or `model`. `change` is that of
// `history.edits`. `names` pairs each id in `text` with the name that it had before any edit.
CREATE QUERY list_edits($limit :: INTEGER = 200)
DESCRIPTION 'The edits to the graph that are in force, newest first'
AS
CALL history.edits() YIELD id, text, author, change
WITH * ORDER BY id DESC LIMIT $limit
RETURN id, text, author, change, COLLECT {
  UNWIND [word IN split(text, ' ') WHERE word =~ '[a-z]+:.+'] AS entity
  WITH entity, coalesce(
    head(COLLECT { CALL history.extracted_name(entity) YIELD name RETURN name }),
    head(COLLECT { CALL history.find(entity) YIELD node RETURN node.name })
  ) AS name
  WHERE name IS NOT NULL
  RETURN [entity, name]
} AS names
