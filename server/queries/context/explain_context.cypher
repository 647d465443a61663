// This query returns the lines of `get_context` unchanged. It ranks nothing itself: each reason is read from
// what `context_choice` noted while it scored the line. `reasons` is a list of {signal, words}, strongest first,
// and `docs/context.md` says what each signal means. `evidence` is the {type, id, quote} that the line quotes.
CREATE QUERY explain_context($task :: STRING = '', $budget :: INTEGER = 2000, $now :: ZONED DATETIME = datetime())
DESCRIPTION 'The lines of the context pack for a task, each with its evidence and the reasons why it was chosen'
AS
CALL get_context($task, null, null, $budget, $now, true) YIELD text, frames, basis
WITH collect({text: text, frames: frames, item: basis.item}) AS lines, head(collect(basis.choice)) AS choice
WITH *, head([line IN lines WHERE line.item.key = 'visible' | line.frames[0]]) AS visible
UNWIND lines AS line
WITH choice, visible, line, line.item AS item, line.item.about AS node
WITH *, head([match IN choice.matches WHERE match.node = node]) AS match,
  head([entry IN choice.passages + choice.actions WHERE coalesce(entry.passage, entry.action) = node]) AS entry,
  CASE
    WHEN node:document THEN node.id WHEN node:passage THEN node.document
    WHEN node:action THEN head(COLLECT { MATCH (node)-[:done_in]->(document) RETURN document.id })
  END AS document
WITH *, [source IN choice.sources WHERE source.document.id = document] AS sources
WITH *, CASE
  WHEN entry IS NOT NULL THEN entry.signals
  // A window without quotes is scored as a match or as a source. Any other heading is there for its quotes.
  WHEN node:document AND item.score IS NOT NULL THEN [['match', match.score]]
    + [source IN sources WHERE coalesce(source.source.text, '') = '' | ['source', source.weight]]
  ELSE []
END AS signals
WITH *, COLLECT {
  UNWIND signals AS signal
  WITH signal[0] AS name, max(signal[1]) AS amount WHERE amount > 0
  RETURN name ORDER BY amount DESC, name
} AS signals, text.cover(CASE
  WHEN node:passage THEN text.join([node.speaker, node.text], ' ')
  WHEN node:action THEN text.join([node.text, node.output], ' ')
  ELSE ''
END, coalesce(match.words, [])) AS own

WITH *, reduce(all = CASE item.parent WHEN 'visible' THEN [{signal: 'on_screen'}] ELSE [] END, name IN signals |
  all + CASE name
    WHEN 'match' THEN [reason IN [
      {signal: 'words', words: own},
      {signal: 'title', words: [word IN match.titled WHERE NOT word IN own]},
      {signal: 'sense', words: [word IN match.words WHERE NOT word IN own + match.titled]}
    ] WHERE reason.words <> [] | {signal: reason.signal, words: [word IN reason.words | word.word]}]
    + [signal IN [
      CASE WHEN match.meaning > 0 AND NOT 'closest' IN signals THEN 'meaning' END,
      CASE WHEN coalesce(node.first, node.ts) < choice.period.to AND coalesce(node.last, node.ts) >= choice.period.from
        THEN 'in_period' END
    ] WHERE signal IS NOT NULL | {signal: signal}]
    WHEN 'closest' THEN [{signal: 'meaning'}]
    WHEN 'source' THEN [{signal: CASE
      WHEN choice.verdict = 'period' THEN 'overview'
      WHEN sources <> [] AND all(source IN sources WHERE source.chosen IS NULL) THEN 'similar_title'
      WHEN choice.verdict IN ['latest', 'unmatched'] THEN 'latest'
      ELSE 'thread'
    END}]
    ELSE [{signal: name}]
  END
) + CASE
  WHEN item.parent = 'open' THEN [{signal: 'still_open'}]
  // A memory is found by stems, which are given as it spells them.
  WHEN node:memory THEN [{signal: 'note', words: [stem IN item.words | coalesce(head([
    word IN split(replace(node.text, '\n', ' '), ' ') WHERE word =~ '\\p{L}{1,24}[.,;:!?]*' AND toLower(word) STARTS WITH stem
    | rtrim(word, '.,;:!?')
  ]), stem)]}]
  ELSE []
END AS reasons, CASE
  WHEN item.parent = 'visible' THEN ['frame', visible]
  WHEN node:passage AND node.utterance IS NOT NULL THEN ['utterance', node.utterance]
  WHEN node:passage OR node:action THEN ['frame', node.frame]
  WHEN node:memory OR node:event THEN [labels(node)[0], node.id]
END AS evidence
RETURN line.text AS text, line.frames AS frames, choice.verdict AS verdict,
  CASE WHEN item.parent = 'pack' THEN item.key END AS section,
  CASE WHEN evidence[1] IS NOT NULL THEN {type: evidence[0], id: evidence[1], quote: coalesce(node.text, '')} END AS evidence,
  CASE WHEN evidence IS NULL THEN node.id END AS subject,
  [reason IN reasons | {signal: reason.signal, words: coalesce(reason.words, [])}] AS reasons
