"""Loads Chronicle's Cypher exports into FalkorDB.

    pip install falkordb
    python falkordb_load.py redis://localhost:6379 team maya.cypher tom.cypher

The exports are written for Neo4j. FalkorDB makes its index another way, does not know `\\uXXXX`,
and has no times with an offset, so times are stored as ISO 8601 strings.
"""

import re
import sys
from collections.abc import Iterable
from typing import Any

from falkordb import FalkorDB

STRING = r"'[^'\\]*(?:\\.[^'\\]*)*'"
# Names and strings are matched whole, so that nothing inside one is mistaken for a time.
TOKEN = re.compile(rf"`[^`]*`|\b(?:(?:local)?(?:date)?time|date|duration)\(({STRING})\)|({STRING})")
ESCAPE = re.compile(r"\\u([0-9a-f]{4})|\\.")


def unescape(found: re.Match[str]) -> str:
    """Decodes an escape. A query cannot hold NUL, so that becomes the replacement character."""
    return chr(int(found[1], 16) or 0xFFFD) if found[1] else found[0]


def translate(found: re.Match[str]) -> str:
    string = found[1] or found[2]
    return ESCAPE.sub(unescape, string) if string else found[0]


def load(graph: Any, script: Iterable[str]) -> None:
    graph.query("RETURN 1")  # This creates the graph.
    if not graph.query(
        "CALL db.indexes() YIELD label WHERE label = 'Chronicle' RETURN 1"
    ).result_set:
        graph.query("CREATE INDEX FOR (n:Chronicle) ON (n.chronicle_key)")
    for statement in script:
        if statement.startswith("UNWIND"):
            graph.query(TOKEN.sub(translate, statement))


def main() -> None:
    if len(sys.argv) < 4:
        sys.exit(__doc__)
    url, name, *paths = sys.argv[1:]
    graph = FalkorDB.from_url(url).select_graph(name)
    for path in paths:
        with open(path, encoding="utf-8-sig") as script:
            load(graph, script)


if __name__ == "__main__":
    main()
