CREATE QUERY file_work($sources :: LIST<ANY>, $task :: STRING = '', $limit :: INTEGER = 8)
DESCRIPTION 'The latest 200 stretches of work by topic, each with the tickets, pull requests and files it had open'
AS
CALL () {
  MATCH (block:task) WHERE $task = '' AND block.last IS NOT NULL
  RETURN block ORDER BY block.last DESC LIMIT 200
  UNION ALL
  UNWIND CASE $task WHEN '' THEN [] ELSE $sources END AS source
  MATCH (block:task)-[spent:includes]->(source)
  WITH block, sum(spent.secs) AS secs WHERE secs >= 0.5 * block.secs
  RETURN block ORDER BY block.last DESC LIMIT 200
}
WITH block WHERE block.first <= datetime()
WITH collect(block) AS all
CALL work_topics(all) YIELD topic, blocks, secs
WITH * ORDER BY secs DESC, topic LIMIT $limit
WITH *, COLLECT {
  UNWIND blocks AS block
  MATCH (block)-[spent:includes]->(screen)
  WITH screen, sum(spent.secs) AS here
  // A screen that had only a small part of the time is not what the work was about.
  WHERE here >= 0.04 * secs
  RETURN screen ORDER BY here DESC LIMIT 20
} AS screens
RETURN {
  name: topic, secs: secs, meeting: all(block IN blocks WHERE block.kind = 'meeting'),
  spent: time.length(secs), frames: coalesce(blocks[0].frames, [])[..1],
  stretches: [block IN reverse(blocks[..6]) | {when: time.span(block.first, block.last), kind: block.kind}],
  earlier: size(blocks[6..]),
  things: COLLECT {
    CALL file_things(screens, ['ticket', 'pr', 'file'], 6) YIELD item
    WITH item WHERE item.spent IS NOT NULL RETURN item.name
  }
} AS item
