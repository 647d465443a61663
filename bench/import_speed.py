#!/usr/bin/env python3
"""How fast does `chronicle import` take a long history, and does it slow down?

    import_speed.py [--days 250] [--parts 5] [--keep FOLDER]

Generates synthetic workdays of 1,000 frames, imports them in equal parts into one scratch
home, and prints each part's rate and the store's size. Every frame's text differs from the
one before it, and new tickets, files, pages and people keep appearing. The binary under
test is $CHRONICLE_BIN (default `chronicle`).
"""

from __future__ import annotations

import argparse
import itertools
import json
import os
import random
import resource
import subprocess
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

FRAMES_A_DAY = 1000
VISIBLE_LINES = 20
DAY = 86400
FIRST_MORNING = 1_735_722_000  # 2025-01-01T09:00:00Z
FUNCTION_WORDS = ["the", "of", "and", "to", "in", "is", "for", "with", "that", "on"]
GIVEN_NAMES = ["Maya", "Tomas", "Priya", "Lena", "Diego", "Noor", "Felix", "Ingrid"]


@dataclass
class Document:
    app: str
    title: str
    url: str | None
    chrome: str
    lines: list[str]


class Worker:
    """Moves among a few documents of the current project, scrolling and typing."""

    def __init__(self) -> None:
        self.rng = random.Random(1)
        syllables = [c + v for c in "bdfgklmnprstvz" for v in "aeiou"]
        self.vocabulary = [
            "".join(self.rng.choices(syllables, k=self.rng.randint(2, 4))) for _ in range(20_000)
        ]
        zipf = (1 / (rank + 10) for rank in range(len(self.vocabulary)))
        self.weights = list(itertools.accumulate(zipf))
        self.people = [self.person() for _ in range(20)]
        self.serial = 100
        self.chrome = {
            app: "\n".join(self.words(2).title() for _ in range(40))
            for app in ("code", "jira", "github", "docs", "slack", "terminal", "web")
        }
        self.open = [self.document() for _ in range(12)]

    def words(self, count: int) -> str:
        return " ".join(self.rng.choices(self.vocabulary, cum_weights=self.weights, k=count))

    def person(self) -> str:
        return f"{self.rng.choice(GIVEN_NAMES)} {self.words(1).title()}"

    def line(self) -> str:
        parts = [
            f"{self.words(self.rng.randint(1, 3))} {self.rng.choice(FUNCTION_WORDS)}"
            for _ in range(3)
        ]
        recent = self.serial - self.rng.randrange(60)
        mentions = [
            f"BILL-{recent}",
            f"PR #{recent}",
            f"{self.words(1)}.ts",
            self.rng.choice(self.people),
            self.words(2).replace(" ", "_"),
        ]
        last = self.rng.choice(mentions) if self.rng.random() < 0.3 else self.words(1)
        return f"{' '.join(parts).capitalize()} {last}."

    def document(self) -> Document:
        self.serial += 1
        n, subject, word = self.serial, self.words(3).capitalize(), self.words(1)
        kind = self.rng.choice(list(self.chrome))
        app, title, url = {
            "code": ("Code", f"{word}.ts — billing", None),
            "jira": ("Safari", subject, f"https://jira.example/browse/BILL-{n}"),
            "github": ("Safari", subject, f"https://github.com/acme/billing/pull/{n}"),
            "docs": ("Safari", subject, f"https://docs.google.com/document/d/{n}"),
            "slack": ("Slack", f"{self.rng.choice(self.people)} (DM) - Slack", None),
            "terminal": ("iTerm2", "dana@host: ~/src/billing", None),
            "web": ("Safari", subject, f"https://{word}.example/{n}"),
        }[kind]
        lines = [self.line() for _ in range(VISIBLE_LINES)]
        return Document(app, title, url, self.chrome[kind], lines)

    def day(self, number: int) -> Iterator[str]:
        self.people = [*self.people[-39:], self.person()]
        document = self.open[0]
        for step in range(FRAMES_A_DAY):
            if self.rng.random() < 0.04:
                self.open = [*self.open[1:], self.document()]
            if self.rng.random() < 0.3:
                document = self.rng.choice(self.open)
            document.lines = [*document.lines[1:], self.line()]
            moment = time.gmtime(FIRST_MORNING + number * DAY + step * 30)
            frame = {
                "type": "frame",
                "ts": time.strftime("%Y-%m-%dT%H:%M:%SZ", moment),
                "duration": 30,
                "app": document.app,
                "window": document.title,
                "url": document.url,
                "text": "\n".join([document.chrome, *document.lines]),
            }
            yield json.dumps(frame) + "\n"


def children_cpu() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def measure(folder: Path, days: int, parts: int) -> None:
    home, worker = folder / "home", Worker()
    env = os.environ | {"CHRONICLE_HOME": str(home), "CHRONICLE_LLM": "off"}
    print("frames stored   frames/s   frames/CPU s   store MB")
    for part in range(parts):
        numbers = range(days * part // parts, days * (part + 1) // parts)
        records = folder / f"part-{part}.jsonl"
        with records.open("w", encoding="utf-8") as out:
            for number in numbers:
                out.writelines(worker.day(number))
        command = [env.get("CHRONICLE_BIN", "chronicle"), "import", str(records)]
        wall, cpu = time.perf_counter(), children_cpu()
        subprocess.run(command, env=env, check=True, stdout=subprocess.DEVNULL)
        wall, cpu = time.perf_counter() - wall, children_cpu() - cpu
        frames, stored = len(numbers) * FRAMES_A_DAY, numbers.stop * FRAMES_A_DAY
        blocks = sum(path.stat().st_blocks for path in home.rglob("*"))
        size = blocks * 512 / 1e6
        row = f"{stored:>13,} {frames / wall:>10,.0f} {frames / cpu:>14,.0f} {size:>10,.0f}"
        print(row, flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--days", type=int, default=250)
    parser.add_argument("--parts", type=int, default=5)
    parser.add_argument("--keep", type=Path, help="a new folder for the files and the home")
    args = parser.parse_args()
    if not 0 < args.parts <= args.days:
        parser.error("--parts must be from 1 to --days")
    if args.keep:
        args.keep.mkdir()
        measure(args.keep, args.days, args.parts)
        return
    with tempfile.TemporaryDirectory(prefix="chronicle-import-") as folder:
        measure(Path(folder), args.days, args.parts)


if __name__ == "__main__":
    main()
