// A pack cites speech only by its time. `utterance` is the id of what a line quotes, so that an answer can cite it.
CREATE QUERY ask_evidence($task :: STRING, $minutes :: INTEGER = null, $session :: INTEGER = null, $budget :: INTEGER = 2000)
DESCRIPTION 'The lines of the context pack for a question, each with the frames or the utterance that it cites'
AS
CALL get_context($task, $minutes, $session, $budget, datetime(), true) YIELD text, frames, basis
RETURN text, frames, basis.item.about.utterance AS utterance
