// Each document gets a heading. Under it, each frame or each minute of speech gets a line that cites it,
// followed by its passages. The passages in `$shown` are on screen, and go under the line that has the key
// 'visible' instead.
CREATE QUERY context_text($passages :: LIST<MAP>, $matches :: LIST<MAP>, $sources :: LIST<MAP>, $shown :: LIST<NODE> = [])
DESCRIPTION 'Lines of the pack: passages under their documents, in reading order'
AS
CALL context_settings() YIELD k
CALL (k) {
  UNWIND range(0, size($shown) - 1) AS rank
  WITH k, rank, $shown[rank] AS passage
  RETURN {
    parent: 'visible', about: passage,
    score: k.outside_floor / (rank + 1) + coalesce([entry IN $passages WHERE entry.passage = passage][0].score, 0),
    text: text.block(coalesce(passage.speaker + ': ', '') + passage.text) + CASE passage.source WHEN 'ocr' THEN '\n(OCR)' ELSE '' END
  } AS item
  UNION ALL
  CALL () {
    UNWIND $passages AS entry
    WITH entry WHERE NOT entry.passage IN $shown
    MATCH (document:document {id: entry.passage.document})
    RETURN document, entry.passage AS passage, entry.score AS score, entry.earlier AS earlier
    UNION ALL
    // A window that has no text to quote still gets a heading.
    UNWIND $matches AS match
    WITH match WHERE match.node:document
    RETURN match.document AS document, null AS passage, match.score AS score, null AS earlier
    UNION ALL
    UNWIND $sources AS entry
    WITH entry WHERE entry.document IS NOT NULL AND coalesce(entry.source.text, '') = ''
    RETURN entry.document AS document, null AS passage, entry.weight AS score, null AS earlier
  }
  WITH * ORDER BY passage.position, id(passage)
  WITH k, document, max(score) AS best,
    collect(CASE WHEN passage IS NOT NULL THEN {passage: passage, score: score, earlier: earlier} END) AS entries
  ORDER BY best DESC, document.last DESC
  CALL (k, document, best, entries) {
    WITH *, CASE WHEN entries = [] THEN document.frames[0] END AS frame
    RETURN {
      key: document.id, parent: 'frames', about: document,
      score: CASE WHEN entries = [] THEN best END, frames: [id IN [frame] WHERE id IS NOT NULL],
      text: '### ' + text.join([
        CASE WHEN document.app IS NULL THEN 'Said in ' ELSE '' END + text.code(document.name, 110), text.code(document.app, 30),
        document.id, CASE WHEN entries = [] THEN time.stamp(document.last) END, 'frame ' + toString(frame)
      ], ' · ')
    } AS item
    UNION ALL
    RETURN {parent: document.id, score: best * k.thread, text: CASE WHEN document.kind <> 'search' THEN text.code(document.url, 200) END} AS item
    UNION ALL
    UNWIND entries AS entry
    WITH entry, entry.passage AS passage
    WITH passage.frame AS frame, text.join([
      time.stamp(passage.first), 'frame ' + toString(passage.frame), CASE passage.source WHEN 'ocr' THEN 'OCR' END,
      CASE WHEN passage.replaced IS NOT NULL THEN 'since replaced' WHEN entry.earlier THEN 'an earlier run' END
    ], ' · ') AS citation, collect(entry) AS entries
    UNWIND [{key: document.id + citation, parent: document.id, text: citation, frames: [id IN [frame] WHERE id IS NOT NULL]}]
      + [entry IN entries | {
        parent: document.id + citation, score: entry.score, about: entry.passage,
        text: text.block(coalesce(entry.passage.speaker + ': ', '') + entry.passage.text)
      }] AS item
    RETURN item
  }
  RETURN item
}
RETURN item
