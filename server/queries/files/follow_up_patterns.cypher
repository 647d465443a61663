// The patterns cover English and the commonest German, Spanish and Chinese forms.
CREATE QUERY follow_up_patterns()
DESCRIPTION 'The regular expressions for TODO marks, for waits, and for requests and promises'
AS
RETURN '\\b(todo|fixme|tbd|action items?|next steps?)\\b\\W{1,3}\\w{2,}\\W+\\w|^\\W*next:'
    + '|\\b(still to (write|do|add|ask|check|fix|send|test)|to be (added|written|confirmed))\\b|\\[ \\]|待办|待定' AS marks,
  '\\b(waiting (for|on)|awaiting|(changes requested|requested changes)|please|blocked (by|on)|overdue|due (on|by|before|date)|deadline'
    + '|needs?\\b.*\\b(by|before)|wartet auf|frist|pendiente|plazo)\\b|等待|截止' AS waits,
  '\\b((i|we)([\'’]ll| will| can| need to| have to| should)|(can|could|would|will) you|please|let[\'’]s'
    + '|needs? to|send (her|him|them|me|us)|we send|follow up|remember to|don[\'’]t forget'
    + '|(is|are) left|by (mon|tues|wednes|thurs|fri)day|by (tomorrow|tonight|eod)'
    + '|bitte|kannst du|k..?nnen sie|ich (schicke|mache|k..?mmere)|bis (montag|dienstag|mittwoch|donnerstag|freitag|morgen)'
    + '|por favor|puedes|hay que|tenemos que|necesit\\w+)\\b|请|麻烦|记得|需要|我来|我会|我去|我改|跟进|务必|之前' AS requests
