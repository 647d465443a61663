#!/usr/bin/env python3
"""Checks that nothing which a release offered to other programs has been removed.

    surface.py record BINARY > tests/fixtures/surface/VERSION.txt
    surface.py check BINARY RECORD...

A record has one fact a line. A later binary must have every fact but those that begin with
`requires`; of these it may have fewer, and no more for a subject that the record knows.
"""

import argparse
import sys
from pathlib import Path

import declared
import replies
from declared import Fact
from program import Refused, serving

SEPARATOR = " | "


def survey(binary: Path) -> set[Fact]:
    with serving(binary.resolve()) as program:
        return set(declared.facts(program)) | replies.facts(program)


def never_called(facts: set[Fact]) -> set[str]:
    """Returns the commands and routes with JSON output that `replies.py` has not called."""
    give_json = {
        it for it, fact in facts if fact in ("--json is a switch", "gives application/json")
    }
    groups = {it for it, fact in facts if fact == "requires a command"}
    return give_json - groups - {it for it, fact in facts if fact == "reply"}


def record(facts: set[Fact]) -> None:
    if missed := never_called(facts):
        sys.exit(f"add a call to replies.py for: {', '.join(sorted(missed))}")
    # A field with a type needs no second line to say that it is there.
    implied = {(subject, fact.rpartition(": ")[0]) for subject, fact in facts}
    print(*map(SEPARATOR.join, sorted(facts - implied)), sep="\n")


def breaks(released: set[Fact], now: set[Fact]) -> list[str]:
    subjects = {subject for subject, _ in released}
    gone = [it for it in released - now if not it[1].startswith("requires ")]
    demanded = [it for it in now - released if it[1].startswith("requires ") and it[0] in subjects]
    return [
        f"{what}: {SEPARATOR.join(fact)}"
        for what, facts in [("gone", gone), ("new", demanded)]
        for fact in sorted(facts)
    ]


def check(facts: set[Fact], records: list[Path]) -> None:
    found = []
    for path in records:
        lines = (line.partition(SEPARATOR) for line in path.read_text("utf-8").splitlines())
        released = {(subject, fact) for subject, _, fact in lines}
        found += [f"{path.name}: {line}" for line in breaks(released, facts)]
    if found:
        sys.exit("\n".join(found))


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    commands = parser.add_subparsers(dest="command", required=True)
    commands.add_parser("record").add_argument("binary", type=Path)
    checking = commands.add_parser("check")
    checking.add_argument("binary", type=Path)
    checking.add_argument("records", type=Path, nargs="+")
    arguments = parser.parse_args()
    try:
        facts = survey(arguments.binary)
    except Refused as error:
        sys.exit(f"a call that a release answered now fails: {error}")
    if arguments.command == "record":
        record(facts)
    else:
        check(facts, arguments.records)


if __name__ == "__main__":
    main()
