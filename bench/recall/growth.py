#!/usr/bin/env python3
"""Does a context pack cost more as history grows?

    growth.py [--frames N...] HISTORY.toml

Imports the history, then ever more earlier fortnights of other work with the same interruptions.
At each size it asks every task of the history, and prints the median time of `get_context` in a
running process, that of a whole `chronicle context` command, and the recall. The binary under
test is $CHRONICLE_BIN (default `chronicle`).
"""

from __future__ import annotations

import argparse
import dataclasses
import json
import os
import re
import subprocess
import tempfile
import time
import zlib
from pathlib import Path
from statistics import fmean, median

import recall

BUDGET = 1500
FORTNIGHT = 15 * recall.DAY


def disguise(text: str, copy: int) -> str:
    """Turns text into other work of the same kind, by replacing four words in five."""

    def word(match: re.Match[str]) -> str:
        key = zlib.crc32(f"{copy} {match[0].lower()}".encode())
        if key % 5 == 0:
            return match[0]
        if match[0].isdigit():
            return str(int(match[0]) + 1000 * copy)
        return "".join(chr(97 + (key >> i) % 26) for i in range(len(match[0])))

    return re.sub(r"[A-Za-z]{4,}|\d{2,}", word, text)


def earlier(history: recall.History, copy: int, now: int) -> recall.Timeline:
    def other(screen: recall.Screen) -> recall.Screen:
        if not screen.thread:
            return screen
        return dataclasses.replace(
            screen,
            window=f"{disguise(screen.window[:30], copy)} {copy}{screen.window[30:]}",
            url=screen.url and f"{screen.url.split('?')[0]}/{copy}",
            text=disguise(screen.text, copy),
            copy="",
            said=[disguise(line, copy) for line in screen.said],
        )

    screens = [other(screen) for screen in history.screens]
    renamed = dataclasses.replace(history, name=f"{history.name} {copy}", screens=screens)
    return recall.Timeline(renamed, now - copy * FORTNIGHT)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--frames", type=int, nargs="+", default=[2000, 25_000, 250_000])
    parser.add_argument("history", type=Path)
    args = parser.parse_args()
    history, now = recall.load(args.history), int(time.time())
    latest = recall.Timeline(history, now)

    with tempfile.TemporaryDirectory(prefix="chronicle-growth-") as folder:
        records = Path(folder, "records.jsonl")
        env = os.environ | {"CHRONICLE_HOME": f"{folder}/home", "CHRONICLE_LLM": "off", "TZ": "UTC"}

        def chronicle(*words: str, stdin: str = "") -> str:
            command = [env.get("CHRONICLE_BIN", "chronicle"), *words]
            return subprocess.check_output(command, env=env, input=stdin, text=True)

        query = f"CALL get_context($task, null, null, {BUDGET}, datetime({{epochSeconds: {now}}}))"
        asks = [json.dumps({"query": query, "params": {"task": t.ask}}) for t in history.tasks]
        frames = copies = 0
        for size in sorted(args.frames):
            while frames < size:
                timeline = earlier(history, copies, now) if copies else latest
                timeline.write(records)
                chronicle("import", str(records))
                frames, copies = frames + len(timeline.visits), copies + 1

            # The first round warms the process up.
            lines = chronicle("query", "--batch", stdin="\n".join(asks * 2)).splitlines()
            replies = [json.loads(line) for line in lines[len(asks) :]]
            packs = ["\n".join(row[0] for row in reply["rows"]) for reply in replies]
            score = recall.grade(history, latest, (packs, {}), BUDGET)
            commands = []
            for task in history.tasks:
                start = time.perf_counter()
                chronicle("context", task.ask, "--budget", str(BUDGET))
                commands.append(1000 * (time.perf_counter() - start))
            times = [reply["elapsed_ms"] for reply in replies]
            print(
                f"{frames} frames: query {median(times):.0f} ms (slowest {max(times):.0f}),"
                f" command {median(commands):.0f} ms, recall {fmean(score.recall):.3f},"
                f" distractors {fmean(score.distracted):.3f}",
                flush=True,
            )


if __name__ == "__main__":
    main()
