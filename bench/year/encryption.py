#!/usr/bin/env python3
"""What does encryption cost?

    year.py --days 60 --keep FOLDER && encryption.py FOLDER

Copies the history in FOLDER twice and encrypts one copy with a key file. It then times the same
work on both, in turns: packs and searches from a real `chronicle mcp` while another process stores
a frame every second, packs from the command line, and the import of a tenth of the history into an
empty home. The binary under test is $CHRONICLE_BIN.
"""

from __future__ import annotations

import argparse
import contextlib
import json
import shutil
import statistics
import tempfile
from pathlib import Path

from workdays import Worker
from year import Agent, recording, run, running

IMPORTS = 3
COMMANDS = 20
Pair = tuple[list[float], list[float]]


def report(name: str, times: Pair, unit: str) -> None:
    plain, encrypted = map(statistics.median, times)
    print(
        f"{name:<28} {plain:8.1f} {encrypted:10.1f} {unit:<3} {encrypted / plain - 1:+5.0%}",
        flush=True,
    )


def encrypt(home: Path) -> float:
    return run(home, "encryption", "on", "--key-file", str(home.with_suffix(".key")))[0]


def serve(homes: list[Path], asked: list[list[str]]) -> None:
    packs: Pair = [], []
    searches: Pair = [], []
    with contextlib.ExitStack() as stack:
        agents = [Agent(stack.enter_context(running(it, "mcp", "--no-record"))) for it in homes]
        for home in homes:
            stack.enter_context(recording(home, Worker()))
        for number, (task, words) in enumerate(asked):
            for side in (0, 1) if number % 2 else (1, 0):
                pack = {"name": "get_context", "arguments": {"task": task}}
                search = {"name": "search_history", "arguments": {"query": words}}
                packs[side].append(agents[side].ask("tools/call", pack))
                searches[side].append(agents[side].ask("tools/call", search))
        memory = [agents[0].megabytes()], [agents[1].megabytes()]
    report("get_context", packs, "ms")
    report("search_history", searches, "ms")
    report("memory of mcp", memory, "MB")


def start_cold(homes: list[Path], asked: list[list[str]]) -> None:
    times: Pair = [], []
    for task, _ in asked[:COMMANDS]:
        for side, home in enumerate(homes):
            times[side].append(run(home, "context", task)[0] * 1000)
    report("chronicle context", times, "ms")


def load(scratch: Path, records: Path) -> None:
    wall: Pair = [], []
    cpu: Pair = [], []
    for number in range(IMPORTS):
        for side in (0, 1):
            home = scratch / f"import-{number}-{side}"
            if side:
                encrypt(home)
            seconds, cpu_seconds, _ = run(home, "import", str(records))
            wall[side].append(seconds)
            cpu[side].append(cpu_seconds)
    report("import", wall, "s")
    report("import, CPU", cpu, "s")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("folder", type=Path, help="what `year.py --keep` left")
    folder = parser.parse_args().folder
    asked = json.loads((folder / "questions.json").read_text())
    with tempfile.TemporaryDirectory(prefix="chronicle-encryption-") as scratch:
        homes = [Path(scratch) / name for name in ("plain", "encrypted")]
        for home in homes:
            shutil.copytree(folder / "year", home)
        # Encrypting also compacts the store, so the plain copy goes there and back.
        encrypt(homes[0])
        run(homes[0], "encryption", "off")
        print(f"encryption on: {encrypt(homes[1]):.1f} s\nmedian{'plain':>31}{'encrypted':>11}")
        start_cold(homes, asked)
        serve(homes, asked)
        load(Path(scratch), folder / "tenth.jsonl")


if __name__ == "__main__":
    main()
