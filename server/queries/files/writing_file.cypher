CREATE QUERY writing_file($scope :: MAP = null, $task :: STRING = '', $excerpts :: INTEGER = 0)
DESCRIPTION 'The writing context file: drafts as last seen, what others said, references and spellings'
AS
USE scope($scope)
CALL file_sources($task) YIELD sources, extent
// A wiki is read far more often than it is written, so it counts as a reference and not as a draft.
WITH *, [s IN sources WHERE s.kind = 'writing' AND s.url =~ '(?i).*(wiki|confluence).*'] AS wikis
WITH *, [s IN sources WHERE s.kind IN ['writing', 'slides'] AND NOT s IN wikis
  OR s.kind = 'coding' AND s.name =~ '(?i).*\\.(md|rst|tex|txt|adoc)(\\s.*)?'] AS drafts,
  [s IN sources WHERE s.kind IN ['chat', 'mail']] AS talk
RETURN extent,
  COLLECT { CALL file_places(drafts, null, 4, 10) YIELD item RETURN item } AS drafts,
  COLLECT {
    CALL file_lines(sources, ['chat', 'mail', 'review', 'speech'],
      '\\b(drafts?|wording|tone|typos?|re(word|write|phrase)|paragraphs?|sections?|headline|intro|shorter|too long|feedback|proofread'
        + '|entwurf|absatz|formulierung|borrador|p..?rrafo)\\b|措辞|草稿|文案|修改') YIELD item
    RETURN item
  } AS feedback,
  COLLECT {
    CALL file_places([s IN sources WHERE s.kind = 'reading'] + wikis + [s IN sources WHERE s.kind IN ['browsing', 'tickets']], null, 5, 1)
    YIELD item RETURN item
  } AS references,
  COLLECT { CALL file_things(drafts + talk, ['person', 'customer', 'project'], 10) YIELD item RETURN item } AS names,
  COLLECT { CALL file_things(drafts, ['topic', 'symbol'], 10) YIELD item RETURN item } AS terms,
  COLLECT { CALL file_copies(sources, $task, '\\S+\\s+\\S.*|\\P{ASCII}.*') YIELD item RETURN item } AS copies,
  COLLECT { CALL file_follow_ups(drafts + talk) YIELD item RETURN item } AS follow_ups,
  COLLECT { CALL file_places(drafts + talk, null, $excerpts, 12) YIELD item RETURN item } AS excerpts
