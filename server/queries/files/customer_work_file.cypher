CREATE QUERY customer_work_file($scope :: MAP = null, $task :: STRING = '', $excerpts :: INTEGER = 0)
DESCRIPTION 'The customer context file: for each customer the work, people and messages, then dates'
AS
USE scope($scope)
CALL file_sources($task) YIELD sources, extent
WITH *, COLLECT {
  UNWIND sources AS source
  MATCH (source)-[:holds|discussed]->(customer:customer)
  WITH customer, sum(source.secs) AS secs
  WITH * ORDER BY secs DESC, customer.id LIMIT 4
  // A customer is recognised only after a word such as "Customer", but is usually mentioned without it. So
  // the sources are searched for the bare name.
  WITH customer, toLower(customer.name) AS name
  RETURN {name: customer.name, sources: [s IN sources WHERE CASE WHEN s:meeting
    THEN EXISTS { MATCH (s)-[:seen_in]->(cue:utterance) WHERE toLower(cue.text) CONTAINS name }
    ELSE toLower(s.name + ' ' + left(coalesce(s.text, ''), 6000)) CONTAINS name END]}
} AS customers
// If no customer is known by name, the file uses the tickets and messages that talk about a customer.
WITH *, [s IN sources WHERE CASE size(customers)
  WHEN 0 THEN s.kind IN ['tickets', 'mail', 'chat'] AND s.name + ' ' + left(coalesce(s.text, ''), 6000) =~
    '(?is).*(customer|client|their (team|account|finance)|contract|kunde|angebot|客户|合同).*'
  ELSE any(c IN customers WHERE s IN c.sources) END] AS theirs
WITH *, [s IN sources WHERE s IN theirs OR s.kind = 'chat' AND EXISTS {
  UNWIND theirs AS ticket
  WITH ticket WHERE ticket.kind = 'tickets'
  MATCH (ticket)-[:holds]->(person:person)
  CALL known_names([person]) YIELD names
  WITH names WHERE any(name IN names WHERE s.name CONTAINS name)
  RETURN names
}] AS theirs
RETURN extent,
  [c IN customers | {
    name: c.name,
    spent: time.length(reduce(secs = 0.0, s IN c.sources | secs + CASE WHEN s:screen THEN s.secs ELSE 0 END)),
    asked: COLLECT { CALL file_places(c.sources, ['tickets', 'mail', 'dashboard'], 3, 3) YIELD item RETURN item },
    work: COLLECT { CALL file_places(c.sources, ['writing', 'spreadsheet', 'slides', 'design', 'review', 'coding'], 5, 0) YIELD item RETURN item },
    people: COLLECT { CALL file_things(c.sources, ['person'], 6) YIELD item RETURN item },
    meetings: COLLECT { CALL file_meetings(c.sources, 3) YIELD item RETURN item }
  }] AS customers,
  COLLECT { CALL file_places(theirs, ['tickets'], CASE size(customers) WHEN 0 THEN 5 ELSE 0 END, 2) YIELD item RETURN item } AS tickets,
  COLLECT { CALL file_lines(theirs, ['chat', 'mail'], '', 8, 4) YIELD item RETURN item } AS messages,
  COLLECT {
    CALL file_lines(theirs, ['tickets', 'mail', 'chat', 'calendar', 'writing', 'speech'],
      '\\b((mon|tues|wednes|thurs|fri)day|tomorrow|deadline|due|renewal|[0-9]{1,2}(st|nd|rd|th)|[0-9]{4}-[0-9]{2}-[0-9]{2}'
        + '|montag|dienstag|mittwoch|donnerstag|freitag|frist|lunes|martes|jueves|viernes|plazo)\\b|周[一二三四五]|明天|截止') YIELD item
    RETURN item
  } AS dates,
  COLLECT { CALL file_follow_ups(theirs) YIELD item RETURN item } AS follow_ups,
  COLLECT { CALL file_places(theirs, null, $excerpts, 12) YIELD item RETURN item } AS excerpts
