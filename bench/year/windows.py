"""Simulates a worker's windows. Each changes from frame to frame like a real one of its kind."""

from __future__ import annotations

import random
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator


class Window(ABC):
    """Shows `room` characters of its lines, from the line `top` on, beside a fixed sidebar."""

    def __init__(
        self, app: str, title: str, url: str | None, sidebar: list[str], lines: list[str], room: int
    ) -> None:
        self.app, self.title, self.url = app, title, url
        self.sidebar, self.lines, self.room = sidebar, lines, room
        self.top = 0

    @abstractmethod
    def change(self, rng: random.Random, clock: str) -> None:
        """Changes the window as the user would between one frame and the next."""

    def fitting(self, lines: Iterator[str]) -> int:
        count, left = 0, self.room
        for line in lines:
            count, left = count + 1, left - len(line) - 1
            if left <= 0:
                break
        return count

    def in_view(self) -> list[str]:
        return self.lines[self.top : self.top + self.fitting(iter(self.lines[self.top :]))]

    def last_top(self) -> int:
        return len(self.lines) - self.fitting(reversed(self.lines))

    def scroll(self, rng: random.Random) -> None:
        """Scrolls down part of a screen, or sometimes up. From the end it jumps anywhere."""
        last = self.last_top()
        if self.top >= last:
            self.top = rng.randint(0, last)
            return
        share = rng.uniform(0.05, 0.8) * (-1 if rng.random() < 0.15 else 1)
        self.top = max(0, min(last, self.top + (round(share * len(self.in_view())) or 1)))

    def text(self) -> str:
        return "\n".join(self.sidebar + self.in_view())


class Page(Window):
    """Simulates a long document that is read in overlapping screenfuls."""

    def change(self, rng: random.Random, clock: str) -> None:
        self.scroll(rng)


class Editor(Window):
    """Simulates a file that is edited line by line, with a status bar that follows the caret."""

    caret = 0

    def change(self, rng: random.Random, clock: str) -> None:
        if rng.random() < 0.3:
            self.scroll(rng)
            return
        self.caret = self.top + rng.randrange(len(self.in_view()))
        model, other = self.lines[self.caret], rng.choice(self.lines).strip()
        typed = model[: len(model) // 2] + other[len(other) // 2 :]
        self.lines[self.caret : self.caret + rng.randint(0, 1)] = [typed]

    def text(self) -> str:
        return f"{super().text()}\nLn {self.caret + 1}, Col {len(self.lines[self.caret]) + 1}"


class Feed(Window):
    """Simulates a terminal or a chat.

    `more` returns new lines, which push older ones out of view.
    """

    def __init__(
        self, app: str, title: str, sidebar: list[str], more: Callable[[str], list[str]], room: int
    ) -> None:
        super().__init__(app, title, None, sidebar, [], room)
        self.more = more
        while sum(map(len, self.lines)) < room // 2:
            self.lines += more("08:30")

    def change(self, rng: random.Random, clock: str) -> None:
        self.lines += self.more(clock)
        del self.lines[: self.last_top()]
