"""Generates workdays of 1,000 frames of about 9 KB each, as lines for `chronicle import`.

A worker moves among a dozen open windows, and opens new ones all year. The text is real (see
`material.py`); the people, the tickets and what is done with the text are made up.
"""

from __future__ import annotations

import itertools
import json
import random
import time
from collections.abc import Iterator
from dataclasses import dataclass

from material import Text, texts
from windows import Editor, Feed, Page, Window

FRAMES_A_DAY = 1000
FRAME_SECS = 30
OPEN_WINDOWS = 12
# At each frame, these are the chances of opening a window, of returning to one that was closed long
# ago, and of switching windows.
OPENING, RETURNING, SWITCHING = 0.04, 0.005, 0.25
# At the end of a page, this is the chance of following a link to a new one.
FOLLOWING = 0.4
# A window shows this many characters beside its sidebar, which gives frames of about 9 KB.
ROOM = (4_500, 13_000)
GIVEN_NAMES = ["Maya", "Tomas", "Priya", "Lena", "Diego", "Noor", "Felix", "Ingrid"]
SYLLABLES = [consonant + vowel for consonant in "bdfgklmnprstvz" for vowel in "aeiou"]
BROWSER = ["Back", "Forward", "Reload", "Bookmarks", "Search", "Contents", "Index", "Next"]
EDITOR = ["File Edit Selection View Go Run Terminal Help", "Explorer", "Open Editors", "Outline"]
CHAT = ["Home", "DMs", "Activity", "Later", "Threads", "Drafts & sent", "Channels"]


@dataclass
class Seen:
    """Holds a window's title and a line that it showed, which a question can then ask about."""

    title: str
    line: str


class Worker:
    def __init__(self) -> None:
        self.rng = random.Random(1)
        self.manuals = texts("manual", self.rng)
        self.sources = texts("source", self.rng)
        self.logs = itertools.chain.from_iterable(t.lines[:400] for t in texts("log", self.rng))
        self.sentences = (
            sentence
            for text in self.manuals
            for sentence in " ".join(" ".join(text.lines).split()).split(". ")
            if 20 < len(sentence) < 300
        )
        self.people = [self.person() for _ in range(20)]
        self.channels = [next(self.sources).name.partition(".")[0] for _ in range(25)]
        self.serial = 100
        self.open = [self.window() for _ in range(OPEN_WINDOWS)]
        self.closed: list[Window] = []
        self.seen: list[Seen] = []

    def person(self) -> str:
        family = "".join(self.rng.choices(SYLLABLES, k=3)).title()
        return f"{self.rng.choice(GIVEN_NAMES)} {family}"

    def window(self) -> Window:
        self.serial += 1
        kinds = [self.manual, self.ticket, self.editor, self.terminal, self.chat]
        return self.rng.choices(kinds, [7, 2, 6, 3, 2])[0](self.rng.randint(*ROOM))

    def manual(self, room: int) -> Window:
        text = next(self.manuals)
        title = f"{text.lines[0].strip()[:50]} — {text.name}"
        url = f"https://{text.package}.example/{self.serial}/{text.name}"
        return Page("Chromium", title, url, BROWSER + text.neighbours, text.lines, room)

    def ticket(self, room: int) -> Window:
        url = self.rng.choice(
            ["https://jira.example/browse/BILL-", "https://github.com/acme/billing/pull/"]
        )
        lines = [line for _ in range(80) for line in self.messages("09:15")]
        title = next(self.sentences)[:60]
        return Page("Chromium", title, f"{url}{self.serial}", BROWSER + self.channels, lines, room)

    def editor(self, room: int) -> Window:
        text = next(self.sources)
        title = f"{text.name} — {text.package}"
        return Editor("Code", title, None, EDITOR + text.neighbours, text.lines, room)

    def terminal(self, room: int) -> Window:
        text = next(self.sources)
        title = f"dana@host: ~/src/{text.package}"
        return Feed("iTerm2", title, [], lambda _: self.command(text), room)

    def chat(self, room: int) -> Window:
        name = self.rng.choice(
            [f"{self.rng.choice(self.people)} (DM)", f"{self.rng.choice(self.channels)} (Channel)"]
        )
        sidebar = CHAT + self.channels + self.people[-20:]
        return Feed("Slack", f"{name} - Slack", sidebar, self.messages, room)

    def command(self, text: Text) -> list[str]:
        """Returns a shell prompt with a command, followed by the command's output."""
        count, at = self.rng.randint(2, 30), self.rng.randrange(len(text.lines))
        quoted = list(enumerate(text.lines[at : at + count], at + 1))
        match self.rng.randrange(3):
            case 0:
                command, output = "git log", list(itertools.islice(self.logs, count))
            case 1:
                command = f"grep -n -A{count} {text.lines[at].split()[0]} {text.name}"
                output = [f"{number}-{line}" for number, line in quoted]
            case _:
                command, failed = "make check", self.rng.randrange(3)
                output = [f"{text.name}:{n}: error: {line.strip()}" for n, line in quoted[:failed]]
                output.append(f"{failed} failed, {at} passed in {self.rng.uniform(1, 60):.2f}s")
        return [f"dana@host:~/src/{text.package}$ {command}", *output]

    def messages(self, clock: str) -> list[str]:
        recent = self.serial - self.rng.randrange(60)
        mention = self.rng.choice([f" (BILL-{recent})", f" in PR #{recent}", "", "", "", ""])
        said = itertools.islice(self.sentences, self.rng.randint(1, 3))
        return [f"{self.rng.choice(self.people)} {clock}", f"{'. '.join(said)}{mention}."]

    def turn(self, window: Window) -> Window:
        """Returns the window that comes to the front after `window`."""
        chance = self.rng.random()
        if isinstance(window, Page) and window.top >= window.last_top() and chance < FOLLOWING:
            self.serial += 1
            self.open[self.open.index(window)] = following = self.manual(window.room)
            return following
        if chance < OPENING:
            window = self.window()
        elif chance < OPENING + RETURNING and self.closed:
            window = self.closed.pop(self.rng.randrange(len(self.closed)))
        else:
            return self.rng.choice(self.open) if self.rng.random() < SWITCHING else window
        self.open.append(window)
        self.closed = [*self.closed[-999:], self.open.pop(0)]
        return window

    def day(self, morning: float) -> Iterator[str]:
        self.people = [*self.people[-39:], self.person()]
        window = self.open[0]
        for step in range(FRAMES_A_DAY):
            moment = time.gmtime(morning + step * FRAME_SECS)
            window = self.turn(window)
            window.change(self.rng, time.strftime("%H:%M", moment))
            if step % 20 == 0:
                self.seen.append(Seen(window.title, max(window.in_view()[:20], key=len)))
            frame = {
                "type": "frame",
                "ts": time.strftime("%Y-%m-%dT%H:%M:%SZ", moment),
                "duration": FRAME_SECS,
                "app": window.app,
                "window": window.title,
                "url": window.url,
                "text": window.text(),
            }
            yield json.dumps(frame) + "\n"
