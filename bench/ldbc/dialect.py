"""Turns Neo4j's Cypher into Ladybug's by textual rules, which apply in order."""

import json
import re

from engines import Params

RULES = [
    (r"/\*.*?\*/|//[^\n]*", ""),
    (r"\s+", " "),
    # Posts and comments share a table.
    (r":(Post|Comment)\)", r":Message {kind: '\1'})"),
    # Shortest paths are a kind of relationship pattern. With its ends described in that pattern,
    # Ladybug searches from one node and not from all.
    (r"shortestPath\((\(\w+\)-\[:\w+)\*([\d.]*)(\]-\(\w+\))\)", r"\1* SHORTEST \2\3"),
    (
        r"MATCH (\((\w+):[^)]*\)), (\((\w+):[^)]*\))(?:,|( WHERE [^,]*) WITH \2, \4 MATCH) "
        r"(\w+) = \(\2\)-\[(.*?)\]-\(\4\)",
        r"MATCH \1-[\6\7]-\3\5",
    ),
    # It climbs a tree far faster as an acyclic path, and if no filter tempts it to start on top.
    (
        r"(\*0\.\.\]->\((\w+):Message) \{kind: ('\w+')\}\)(,.*?) RETURN",
        r"\1)\4 WITH * LIMIT 1000000 WHERE \2.kind = \3 RETURN",
    ),
    (r"\*0\.\.\]->", "* ACYCLIC 0..30]->"),
    # Conversions have other names, and an integer needs none.
    (r"toInteger\(([\w.]+)\)", r"\1"),
    (r"toFloat\(", "to_double("),
    (r"toInteger\((.*?)\) AS", r"to_int64(floor(\1)) AS"),
    (r"datetime\(\{epochMillis: ([\w.]+)\}\)", r"epoch_ms(\1)"),
    (r"\b(\w+)\.(month|day)\b", r"date_part('\2', \1)"),
    # Comparisons do not chain.
    (r"(\$\w+ [<>]=? )([\w.]+)( [<>]=? \$\w+)", r"\1\2 AND \2\3"),
    # Ladybug's WHEN null matches null, and Cypher's matches nothing.
    (r"CASE [\w.]+ WHEN null THEN \w+ ELSE (.*?) END", r"\1"),
    # A list has one type.
    (r"\[(\w+\.\w+), (\w+\.\w+), (\w+\.\w+)\]", r"[\1, to_string(\2), \3]"),
    # A pattern cannot start at a node out of a list.
    (r"WITH ([\w, ]*)collect\(distinct (\w+)\) as (\w+) UNWIND \3 as \2\b", r"WITH DISTINCT \1\2"),
    (
        r"WITH ([\w, ]*)collect\(distinct (\w+)\) as (\w+) UNWIND \3 as (\w+)",
        r"WITH DISTINCT \1\2 AS \4",
    ),
    (
        r"collect\((\w+)\) AS (\w+)(, \w+) WITH [\w, ]+ size\(\2\) AS (\w+), "
        r"size\(\[(\w+) IN \2 WHERE \(\5\)(.*?)\]\) AS (\w+)",
        r"\1\3 OPTIONAL MATCH (\1)<<\6>> <<\4 \7>>",
    ),
    (
        r"WITH ([\w, ]+), (\w+), \w+ OPTIONAL MATCH \(\2\)<<(.*?)\(\)(.*?)>> <<(\w+) (\w+)>>",
        r"OPTIONAL MATCH (\2)\3(via)\4 WITH \1, \2, count(via) AS ways "
        r"WITH \1, count(\2) AS \5, sum(CASE WHEN ways > 0 THEN 1 ELSE 0 END) AS \6",
    ),
    # Nodes in lists are compared by their keys, which spares reading every property.
    (r"(\w+) IN \[(\w+), (\w+)\]", r"(\1.id = \2.id OR \1.id = \3.id)"),
    (r"collect\((\w+)\) AS (\w+)(.*?) (\w+) IN \2\b", r"collect(\1.id) AS \2\3 \4.id IN \2"),
    # WITH sorts only under a LIMIT.
    (r"(ORDER BY (?:(?!LIMIT).)*? ASC) WITH", r"\1 LIMIT 1000000 WITH"),
    (r"head\((collect\(.*?\))\)", r"\1[1]"),
    (r"not\((\(\w+\)-\[:\w+\]-\(\w+\))\)", r"NOT EXISTS { MATCH \1 }"),
    (r"COUNT \{ \(", "COUNT { MATCH ("),
]


def adapt(query: str) -> str:
    for pattern, replacement in RULES:
        query = re.sub(pattern, replacement, query, flags=re.DOTALL)
    return query.strip()


def inline(query: str, params: Params) -> str:
    return re.sub(r"\$(\w+)", lambda m: json.dumps(params[m[1]], ensure_ascii=False), query)
