// Each source gets a heading and offers its lines. A line's score is its source's weight times
// how much it seems to say, so a tight budget cuts filler from every screen before it drops one.
CREATE QUERY context_quotes(
  $sources :: LIST<MAP>,
  $visible :: NODE = null,
  $words :: STRING = '',
  $scope :: MAP = null
)
DESCRIPTION 'Lines of the pack: the text of the sources and of the frame that is on screen'
AS
USE scope($scope)
WITH COLLECT {
  UNWIND $sources AS entry
  WITH entry, entry.source AS source
  RETURN {
    key: source.id,
    // People tell each other what no document says; a page of search results is mostly padding.
    weight: entry.weight * CASE
      WHEN source:meeting OR source.kind IN ['chat', 'mail', 'review'] THEN 1.1
      WHEN source.kind IN ['search', 'media'] THEN 0.9
      ELSE 1
    END,
    frames: [id IN [source.frame] WHERE id IS NOT NULL],
    // A window with nothing to read is still worth naming; a call with no transcript has its window.
    named: source:screen AND NOT entry.outdated AND source.id <> coalesce($visible.screen, ''),
    heading: '### ' + CASE WHEN source:meeting
      THEN 'Said in ' + text.code(source.name, 100) + ' · ' + time.span(source.first, source.last)
      ELSE text.code(source.name, 110) + ' · ' + text.code(source.app, 30)
        + time.format(source.last, ' · %d %b %H:%M') + coalesce(' · frame ' + toString(source.frame), '')
        + CASE WHEN entry.outdated THEN ' · older version' ELSE '' END
    END,
    url: CASE WHEN source.kind <> 'search' THEN source.url END,
    text: CASE WHEN source:meeting THEN text.join(COLLECT {
      MATCH (source)-[:seen_in]->(cue:utterance)
      RETURN CASE coalesce(cue.speaker, '') WHEN '' THEN '' ELSE cue.speaker + ': ' END + cue.text
      ORDER BY cue.ts, cue.id LIMIT 2000
    }, '\n') ELSE source.text END
  }
} AS documents
WITH [{
  key: 'visible', text: $visible.content,
  weight: coalesce(head([d IN documents WHERE d.key = $visible.screen | d.weight]), 0.3)
}] + documents AS documents

CALL (documents) {
  UNWIND documents[1..] AS document
  UNWIND [
    {key: document.key, parent: 'frames', text: document.heading, frames: document.frames,
     score: CASE WHEN document.named THEN 0.6 * document.weight END},
    {parent: document.key, text: text.code(document.url, 200), score: 0.4 * document.weight}
  ] AS item
  RETURN item
  UNION ALL
  CALL text.lines([d IN documents | d.text], [k IN text.keywords($words) WHERE NOT k.weak | k.stem])
  YIELD document, position, line, words, matches, echoes, figures, byline, menu
  WITH document, position, line, byline, menu, CASE
    WHEN byline = position THEN 0
    WHEN matches = 0 AND (menu OR words < 2 AND figures = 0) THEN 0.15
    ELSE 0.5
      + CASE WHEN matches > 0 THEN 0.15 ELSE 0 END
      + 0.15 * figures / (figures + 1.0)
      + 0.2 * echoes / (echoes + 1.0)
      // What is unfinished or broken is what the next step is about.
      + CASE WHEN line =~ '(?i).*(todo|fixme|error|fail|fatal|blocked|must|never|due|deadline|错误|失败|必须|不能|待).*'
        THEN 0.15 ELSE 0 END
  END AS says
  ORDER BY says DESC, position DESC
  WITH document, collect({position: position, line: line, byline: byline, menu: menu, says: says}) AS lines
  UNWIND range(0, size(lines) - 1) AS rank
  WITH document, documents[document] AS of, rank, lines[rank] AS l
  // A menu is quoted only if there is little else.
  WHERE NOT l.menu OR l.says > 0.15 OR rank < 6
  RETURN {
    key: of.key + '/' + toString(l.position),
    parent: of.key + CASE WHEN l.byline < l.position THEN '/' + toString(l.byline) ELSE '' END,
    text: text.quote(l.line, 400),
    // Each further line of one source is worth a little less, so that a long page cannot take all.
    score: CASE
      WHEN l.says = 0 THEN null
      WHEN document = 0 AND rank < 2 THEN 1
      ELSE of.weight * l.says / (1 + rank / 25.0)
    END
  } AS item
  ORDER BY document, l.position
}
RETURN item
