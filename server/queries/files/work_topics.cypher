// A stretch of work that is too short to have a topic is named after its window. If another stretch in that
// window has a topic, the short one is counted under that topic.
CREATE QUERY work_topics($blocks :: LIST<ANY>)
DESCRIPTION 'Stretches of work grouped by topic, each group in the order given'
AS
WITH [block IN $blocks WHERE block.name <> block.subject] AS named
UNWIND $blocks AS block
RETURN CASE WHEN block.name = block.subject
  THEN coalesce(head([other IN named WHERE other.subject = block.subject | other.name]), block.name)
  ELSE block.name
END AS topic, collect(block) AS blocks, sum(block.secs) AS secs
