// The index of names has only the present ones. This reads the edits instead, and looks the words up as an id,
// which finds what was merged automatically.
CREATE QUERY find_former_names($query :: STRING)
DESCRIPTION 'The entities that had a name with these words before a rename or a merge'
AS
WITH COLLECT {
  CALL () {
    WITH apoc.text.replace(apoc.text.replace($query, "['’]", ''), '[^\\p{L}\\p{N}\\p{M}]', ' ') AS words
    CALL history.edits() YIELD change WHERE change.kind IN ['rename', 'merge']
    // Most ids are made of the words of the first name, which rules out most edits without reading their names.
    WITH * WHERE change.entity =~ '(page|pr|screen|task):.*' OR text.holds(change.entity, words)
      OR text.holds(change.to, words) OR text.holds(change.to, $query)
    RETURN change.entity AS id
    UNION
    UNWIND ['person', 'topic', 'file', 'project', 'customer'] AS label
    RETURN label + ':' + $query AS id
  }
  CALL history.find(id) YIELD node
  RETURN DISTINCT node
} AS entities
CALL known_names(entities) YIELD entity, names
WITH entity, head([name IN names WHERE text.holds(name, $query)]) AS name
WHERE name <> entity.name
RETURN entity, name
