"""Manages the windows of the test desktop, and logs which job was in front at each time."""

import os
import subprocess
import time
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

T = TypeVar("T")
PATIENCE_SECS = 120
# Both pauses last several samples, so that the recorder sees whatever the user stops at.
GLANCE_SECS = 3.0
READ_SECS = 5.0
KEY_MILLISECS = 25


@dataclass
class Stretch:
    """Records when one window of one job had the focus, in seconds since the Unix epoch."""

    job: str
    start: float
    end: float


def run(*command: str | Path, cwd: Path | None = None) -> str:
    return subprocess.run(command, cwd=cwd, stdout=subprocess.PIPE, text=True, check=True).stdout


def wait_for(what: str, look: Callable[[], T | None]) -> T:
    deadline = time.monotonic() + PATIENCE_SECS
    while not (seen := look()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"gave up waiting for {what}; the windows are {titles()}")
        time.sleep(0.1)
    return seen


def ask(*command: str) -> str:
    """Returns a tool's output, ignoring the failures that a missing or closing window causes."""
    return subprocess.run(command, capture_output=True, text=True, check=False).stdout


def titles() -> dict[int, str]:
    rows = (row.split(None, 3) for row in ask("wmctrl", "-l").splitlines())
    return {int(row[0], 16): "".join(row[3:]) for row in rows}


class Desk:
    def __init__(self, home: Path, stack: ExitStack) -> None:
        self.home, self.stack = home, stack
        self.stretches: list[Stretch] = []
        self.front: Window | None = None

    def start(self, *command: str | Path, cwd: Path | None = None) -> None:
        app = subprocess.Popen(
            command,
            cwd=cwd or self.home,
            env={**os.environ, "ACCESSIBILITY_ENABLED": "1"},
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )
        self.stack.callback(app.wait)
        self.stack.callback(app.terminate)

    def focus(self, window: "Window") -> None:
        if window is self.front:
            return
        self.leave()
        run("wmctrl", "-i", "-a", hex(window.id))
        wait_for("the focus", lambda: ask("xdotool", "getactivewindow").strip() == str(window.id))
        self.front = window
        self.stretches.append(Stretch(window.job, time.time(), time.time()))
        time.sleep(1)

    def leave(self) -> None:
        if self.front:
            self.stretches[-1].end = time.time()
        self.front = None


class Window:
    """Represents a maximised window for one job. Every action first brings it to the front."""

    def __init__(
        self, desk: Desk, job: str, title: str, *command: str | Path, cwd: Path | None = None
    ) -> None:
        self.desk, self.job = desk, job
        known = titles()
        desk.start(*command, cwd=cwd)
        self.id: int = wait_for(
            f"a window called {title}",
            lambda: next((n for n, t in titles().items() if n not in known and title in t), None),
        )
        run("wmctrl", "-i", "-r", hex(self.id), "-b", "add,maximized_vert,maximized_horz")

    def press(self, *keys: str) -> None:
        self.desk.focus(self)
        run("xdotool", "key", "--delay", str(KEY_MILLISECS), *keys)

    def type(self, text: str) -> None:
        self.desk.focus(self)
        run("xdotool", "type", "--delay", str(KEY_MILLISECS), "--", text.replace("\n", "\r"))

    def look(self, secs: float = GLANCE_SECS) -> None:
        self.desk.focus(self)
        time.sleep(secs)

    def scroll(self, screens: int) -> None:
        for _ in range(screens):
            self.press("Next")
            self.look(READ_SECS)

    def wait_for_title(self, part: str) -> None:
        wait_for(f"the title {part}", lambda: part in titles().get(self.id, ""))
