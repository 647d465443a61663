// Follow-ups are found by their wording, and each kind of source has its own patterns: "should" states a
// rule in a spec, but makes a request in a chat. The patterns cover English and the commonest German,
// Spanish and Chinese forms.
CREATE QUERY file_follow_ups($sources :: LIST<ANY>, $limit :: INTEGER = 12)
DESCRIPTION 'Lines that leave something to do: TODO marks, waits for a review, promises and requests'
AS
WITH '\\b(todo|fixme|tbd|action items?|next steps?)\\b\\W{1,3}\\w{2,}\\W+\\w|^\\W*next:'
    + '|\\b(still to (write|do|add)|to be (added|written|confirmed))\\b|\\[ \\]|待办|待定' AS marks,
  '\\b(waiting (for|on)|awaiting|(changes requested|requested changes)|please|blocked (by|on)|overdue|due (on|by|before|date)|deadline'
    + '|needs?\\b.*\\b(by|before)|wartet auf|frist|pendiente|plazo)\\b|等待|截止' AS waits,
  '\\b((i|we)([\'’]ll| will| can| need to| have to| should)|(can|could|would|will) you|please|let[\'’]s'
    + '|needs? to|send (her|him|them|me|us)|we send|follow up|remember to|don[\'’]t forget'
    + '|(is|are) left|by (mon|tues|wednes|thurs|fri)day|by (tomorrow|tonight|eod)'
    + '|bitte|kannst du|k..?nnen sie|ich (schicke|mache|k..?mmere)|bis (montag|dienstag|mittwoch|donnerstag|freitag|morgen)'
    + '|por favor|puedes|hay que|tenemos que|necesit\\w+)\\b|请|麻烦|记得|需要|我来|我会|我去|我改|跟进|务必|之前' AS requests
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
