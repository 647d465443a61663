#!/usr/bin/env python3
"""Draws a seeded sample of each label's entities from some homes, to be judged for junk.

    sample.py --seed 7 [--size 50] [--label topic]... HOME...

Prints one entity a line, with whether it was touched and a place where it was seen. An id that
several homes have counts once. The binary is $CHRONICLE_BIN (default `chronicle`).
"""

from __future__ import annotations

import argparse
import json
import os
import random
import subprocess
import sys
from pathlib import Path

LABELS = ["person", "file", "project", "topic"]
OTHER_LABELS = ["symbol", "customer", "ticket"]
QUERY = """
MATCH (n:LABEL)
RETURN n.id, n.name,
  CASE n.touched WHEN true THEN 'touched' WHEN false THEN 'mentioned' ELSE '-' END,
  coalesce(head(COLLECT {
    MATCH (n)-[:seen_in]->(seen) RETURN coalesce(seen.title, seen.meeting) ORDER BY seen.ts LIMIT 1
  }), '')
"""


def entities(home: Path, label: str) -> list[list[str]]:
    """Returns the id, name, touched state and first window of each entity with this label."""
    binary = os.environ.get("CHRONICLE_BIN", "chronicle")
    reply = subprocess.run(
        [binary, "query", "--format", "json", QUERY.replace("LABEL", label)],
        env={**os.environ, "CHRONICLE_HOME": str(home), "CHRONICLE_LLM": "off"},
        check=True,
        stdout=subprocess.PIPE,
    )
    rows: list[list[str]] = json.loads(reply.stdout)["rows"]
    return rows


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--seed", type=int, required=True)
    parser.add_argument("--size", type=int, default=50)
    parser.add_argument("--label", action="append", choices=LABELS + OTHER_LABELS)
    parser.add_argument("homes", nargs="+", type=Path, metavar="HOME")
    args = parser.parse_args()
    for home in args.homes:
        if not home.is_dir():
            parser.error(f"{home} is no folder")
    for label in args.label or LABELS:
        rows = {row[0]: row[1:] for home in args.homes for row in entities(home, label)}
        drawn = random.Random(args.seed).sample(sorted(rows), min(args.size, len(rows)))
        print(f"# {label}: {len(drawn)} of {len(rows)}")
        for key in drawn:
            print(*rows[key], sep="\t")


if __name__ == "__main__":
    try:
        main()
    except (OSError, subprocess.CalledProcessError) as error:
        sys.exit(f"sample.py: {error}")
