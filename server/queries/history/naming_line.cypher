// A name of one word must stand alone, so `Sam` is not found in `sample`. A line that is little more than the
// name, such as the heading of a message, takes the next line along.
CREATE QUERY naming_line($text :: STRING, $names :: LIST<STRING>)
DESCRIPTION 'The first line of a text that shows one of these names, if there is one'
AS
WITH split($text, '\n') AS lines
UNWIND $names AS name
WITH lines, name, '"' + replace(name, '"', ' ') + '"' AS phrase
WHERE text.holds($text, phrase)
UNWIND range(0, size(lines) - 1) AS at
WITH * WHERE text.holds(lines[at], phrase)
WITH * WHERE all(word IN text.matches(lines[at], name) WHERE word.found IS NOT NULL)
WITH * LIMIT 1
WITH phrase, lines[at] + CASE
  WHEN size(trim(lines[at])) <= size(name) + 10 THEN coalesce(' · ' + lines[at + 1], '') ELSE ''
END AS line
RETURN text.snippet(line, phrase, 200) AS line
