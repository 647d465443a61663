CREATE QUERY job_application_file($scope :: MAP = null, $task :: STRING = '', $excerpts :: INTEGER = 0)
DESCRIPTION 'The job-application context file: postings, requirements, documents, contacts and dates'
AS
USE scope($scope)
CALL file_sources($task) YIELD sources, extent
WITH *, '(?i).*((?-u:\\b)(cv|r[eé]sum[eé]|cover.?letter|portfolio|lebenslauf|anschreiben|curr[ií]cul)|简历|求职信).*' AS documents,
  '(?is).*((?-u:\\b)(jobs?/|/jobs|careers?|greenhouse\\.io|lever\\.co|ashbyhq|myworkdayjobs|indeed\\.|glassdoor|stepstone'
    + '|job (description|posting|offer|application)|your application|apply (now|for)|we.re hiring|recruiter|hiring manager'
    + '|interview|years of experience|bewerbung|stellenan|vacante|entrevista)|招聘|职位|面试).*' AS hiring
// A job search is a small part of most weeks, so the query also searches screens that are not among the
// main sources.
WITH *, COLLECT {
  CALL (sources) {
    UNWIND sources AS source RETURN source
    UNION
    UNWIND CASE $task WHEN '' THEN ['careers', 'jobs', 'interview', 'recruiter', 'resume', 'cover letter'] ELSE [] END AS word
    CALL text.search('screens', word, {limit: 15}) YIELD node RETURN node AS source
  }
  WITH source WHERE NOT coalesce(source.kind, '') IN ['coding', 'terminal', 'review', 'tickets', 'dashboard', 'media']
    AND (source.name =~ documents
      OR source.name + ' ' + coalesce(source.url, '') + ' ' + left(coalesce(source.text, ''), 3000) =~ hiring)
  RETURN source ORDER BY source.heat DESC
} AS hunt
WITH *, [s IN hunt WHERE s.url IS NOT NULL AND NOT s.kind IN ['mail', 'chat', 'search', 'calendar', 'meeting']
  AND NOT s.name =~ documents] AS postings
RETURN extent,
  COLLECT { CALL file_places(postings, null, 8, 1) YIELD item RETURN item } AS postings,
  COLLECT {
    CALL file_lines(postings, null, '\\b(experience|requir\\w+|must|you (will|have|are)|proficien\\w+|degree|skills?|familiar\\w*'
      + '|nice to have|salary|remote|hybrid|erfahrung|kenntnisse|experiencia)\\b|经验|要求|熟悉|薪', 12, 5) YIELD item
    RETURN item
  } AS requirements,
  COLLECT { CALL file_places([s IN hunt WHERE s.name =~ documents], null, 4, 4) YIELD item RETURN item } AS documents,
  COLLECT { CALL file_things(hunt, ['person'], 6) YIELD item RETURN item } AS contacts,
  COLLECT {
    CALL file_lines(hunt, null, '\\b(interview|deadline|apply by|closes|offer|submitted|received your|gespr..?ch|entrevista)\\b|面试|截止') YIELD item
    RETURN item
  } AS dates,
  COLLECT {
    CALL file_work(sources, $task) YIELD item
    WITH item WHERE NOT item.meeting AND item.secs >= 600 RETURN item LIMIT 5
  } AS work,
  COLLECT { CALL file_follow_ups(hunt) YIELD item RETURN item } AS follow_ups,
  COLLECT { CALL file_places(hunt, null, $excerpts, 12) YIELD item RETURN item } AS excerpts
