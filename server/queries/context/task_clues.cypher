// `worth` is the word's share of the task, and `strength` is the score of the source's best match.
CREATE QUERY task_clues($words :: STRING)
DESCRIPTION 'The screens and meetings that hold each keyword of a task'
AS
CALL context_settings() YIELD k
CALL text.weigh($words, ['history_passages', 'history_documents'], k.weak_word) YIELD words
CALL task_matches(words) YIELD match
UNWIND match.sources AS source UNWIND match.words AS word
RETURN source, text.keywords(word.word)[0].stem AS word, word.share AS worth, max(match.score) AS strength
