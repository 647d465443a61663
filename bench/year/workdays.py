"""Synthetic workdays of 1,000 frames, as lines for `chronicle import`.

Every frame's text differs from the one before it, and new tickets, files, pages and people keep
appearing. The words are made up and follow Zipf's law.
"""

from __future__ import annotations

import itertools
import json
import random
import time
from collections.abc import Iterator
from dataclasses import dataclass

FRAMES_A_DAY = 1000
VISIBLE_LINES = 20
FRAME_SECS = 30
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
        self.seen = list(self.open)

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

    def day(self, morning: float) -> Iterator[str]:
        self.people = [*self.people[-39:], self.person()]
        document = self.open[0]
        for step in range(FRAMES_A_DAY):
            if self.rng.random() < 0.04:
                self.open = [*self.open[1:], self.document()]
                self.seen.append(self.open[-1])
            if self.rng.random() < 0.3:
                document = self.rng.choice(self.open)
            document.lines = [*document.lines[1:], self.line()]
            moment = time.gmtime(morning + step * FRAME_SECS)
            frame = {
                "type": "frame",
                "ts": time.strftime("%Y-%m-%dT%H:%M:%SZ", moment),
                "duration": FRAME_SECS,
                "app": document.app,
                "window": document.title,
                "url": document.url,
                "text": "\n".join([document.chrome, *document.lines]),
            }
            yield json.dumps(frame) + "\n"
