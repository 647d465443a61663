// Follow-ups are found by their wording, and each kind of source has its own patterns: "should" states a
// rule in a spec, but makes a request in a chat.
CREATE QUERY file_follow_ups($sources :: LIST<ANY>, $limit :: INTEGER = 12)
DESCRIPTION 'Lines that leave something to do: TODO marks, waits for a review, promises and requests'
AS
CALL follow_up_patterns() YIELD marks, waits, requests
CALL (marks, waits, requests) {
  CALL file_lines($sources, ['coding', 'writing', 'spreadsheet', 'slides', 'design'], marks, $limit) YIELD item
  RETURN collect(item) AS items
  UNION ALL
  CALL file_lines($sources, ['review', 'tickets'], waits, $limit, 2) YIELD item
  RETURN collect(item) AS items
  UNION ALL
  CALL file_lines($sources, ['speech'], requests + '|' + marks, $limit) YIELD item
  RETURN collect(item) AS items
  UNION ALL
  CALL file_lines($sources, ['chat', 'mail'], requests + '|' + waits, $limit, 2) YIELD item
  RETURN collect(item) AS items
}
WITH collect([item IN items WHERE NOT coalesce(item.old, false) AND NOT item.text =~
  '(?i).*(consider the environment|do not reply|unsubscribe|intended recipient|please note|bitte beachten).*']) AS groups
// The groups take turns, so that no single group fills the list.
UNWIND range(0, size(groups) - 1) AS group
UNWIND range(0, size(groups[group]) - 1) AS rank
WITH group, rank, groups[group][rank] AS item
ORDER BY rank, group LIMIT $limit
RETURN item ORDER BY group, rank
