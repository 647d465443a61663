// Each source gets a heading and offers its lines. A line's score is its source's weight times
// how much it seems to say, so a tight budget cuts filler from every screen before it drops one.
CREATE QUERY context_quotes(
  $sources :: LIST<MAP>,
  $visible :: MAP = null,
  $words :: STRING = '',
  $scope :: MAP = null
)
DESCRIPTION 'Lines of the pack: the text of the sources and of the frame that is on screen'
AS
USE scope($scope)
WITH COLLECT {
  UNWIND $sources AS entry
  WITH entry, entry.source AS source
  WITH *, CASE WHEN source:meeting THEN text.join(COLLECT {
    MATCH (source)-[:seen_in]->(cue:utterance)
    RETURN CASE coalesce(cue.speaker, '') WHEN '' THEN '' ELSE cue.speaker + ': ' END + cue.text
    ORDER BY cue.ts, cue.id LIMIT 2000
  }, '\n') ELSE coalesce(source.text, '') END AS text
  RETURN {
    key: source.id,
    text: text,
    name: source.name,
    // People tell each other what no document says.
    weight: entry.weight * CASE WHEN source:meeting OR source.kind IN ['chat', 'mail', 'review'] THEN 1.1 ELSE 1 END,
    glanced: source:screen AND source.secs < 300,
    // A window with nothing to read is still worth naming.
    blank: text = '' AND source:screen AND source.id <> coalesce($visible.screen, ''),
    frames: [id IN [source.frame] WHERE id IS NOT NULL],
    url: CASE WHEN source.kind <> 'search' THEN source.url END,
    heading: '### ' + CASE WHEN source:meeting
      THEN 'Said in ' + text.code(source.name, 100) + ' · ' + time.span(source.first, source.last)
      ELSE text.code(source.name, 110) + ' · ' + text.code(source.app, 30)
        + time.format(source.last, ' · %d %b %H:%M') + coalesce(' · frame ' + toString(source.frame), '')
        + CASE WHEN entry.outdated THEN ' · older version' ELSE '' END
    END
  }
  ORDER BY entry.weight * CASE WHEN source.secs < 300 THEN 0.8 ELSE 1 END DESC
} AS documents
WITH [{
  key: 'visible', text: $visible.content, name: $visible.title,
  weight: coalesce(head([d IN documents WHERE d.key = $visible.screen | d.weight]), 0.3)
}] + documents AS documents

CALL (documents) {
  UNWIND documents[1..] AS d
  RETURN {key: d.key, parent: 'frames', text: d.heading, frames: d.frames,
    score: CASE WHEN d.blank THEN 0.6 * d.weight END} AS item
  UNION ALL
  UNWIND documents[1..] AS d
  RETURN {parent: d.key, text: text.code(d.url, 200), score: CASE WHEN d.glanced THEN 0.25 ELSE 0.45 END * d.weight} AS item
  UNION ALL
  CALL text.lines([d IN documents | d.text], [k IN text.keywords($words) WHERE NOT k.weak | k.stem])
  YIELD document, position, line, words, matches, echoes, figures, byline, menu
  WITH *, CASE
    WHEN byline = position THEN 0
    // The heading says it already.
    WHEN documents[document].name CONTAINS line THEN 0.1
    WHEN matches = 0 AND (menu OR words < 2 AND figures = 0) THEN 0.15
    ELSE 0.55
      + CASE WHEN matches > 0 THEN 0.12 ELSE 0 END
      + 0.15 * figures / (figures + 1.0)
      + 0.15 * echoes / (echoes + 1.0)
      // What is unfinished or broken is what the next step is about.
      + CASE WHEN line =~ '(?i).*(todo|fixme|error|fail|fatal|blocked|must|never|deadline|错误|失败|必须|不能|待).*'
        THEN 0.12 ELSE 0 END
  END AS says
  ORDER BY says DESC, position DESC
  WITH document, documents[document] AS d,
    collect({position: position, line: line, byline: byline, menu: menu, says: says}) AS lines,
    (sum(echoes) + 3.0 * sum(matches)) / (sum(words) + 1) AS echo
  // A glance in the middle of a task may be a look-up or a diversion. A look-up shares words with
  // the task or with the other sources.
  WITH *, d.weight * CASE WHEN d.glanced AND echo < 0.16 THEN 0.6 + 2.5 * echo ELSE 1 END AS weight
  UNWIND range(0, size(lines) - 1) AS rank
  WITH document, d, weight, rank, lines[rank] AS l
  // Labels and repeats of the title are quoted only if there is little else.
  WHERE l.says = 0 OR l.says > 0.15 OR rank < CASE WHEN l.says = 0.1 THEN 1 WHEN l.menu THEN 6 ELSE 40 END
  RETURN {
    key: d.key + '/' + toString(l.position),
    parent: d.key + CASE WHEN l.byline < l.position THEN '/' + toString(l.byline) ELSE '' END,
    text: text.quote(l.line, 400),
    score: CASE
      WHEN l.says = 0 THEN null
      // The best line of each source goes in before the rest of any.
      WHEN document = 0 AND rank < 2 THEN 0.6 + 0.4 * weight - 0.1 * rank
      WHEN rank = 0 THEN weight * (l.says + 0.3)
      // Each further line is worth a little less, so that a long page cannot take all the room.
      ELSE weight * l.says / (1 + rank / 40.0)
    END
  } AS item
  ORDER BY document, l.position
}
RETURN item
