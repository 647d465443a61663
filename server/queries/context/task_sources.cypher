// `fit` is the share of the task's words that the best match contains. It is 0 if the sources are just the
// latest work.
CREATE QUERY task_sources($words :: STRING, $latest :: BOOLEAN = false)
DESCRIPTION 'The screens and meetings of the thread of work that a task is about'
AS
CALL context_choice($words, null, $latest) YIELD covered, matches, sources
WITH covered, sources + reduce(all = [], match IN matches |
  all + [source IN match.sources | {source: source, weight: match.score}]) AS entries
UNWIND entries AS entry
RETURN entry.source AS source, max(entry.weight) AS weight, covered AS fit
ORDER BY weight DESC, source.id LIMIT 60
