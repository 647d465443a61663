// `chronicle graph undo` takes an edit's `id`. The `author` is `user` or `model`.
CREATE QUERY list_edits($limit :: INTEGER = 200)
DESCRIPTION 'The edits to the graph that are in force, newest first'
AS
CALL history.edits() YIELD id, text, author
RETURN id, text, author ORDER BY id DESC LIMIT $limit
