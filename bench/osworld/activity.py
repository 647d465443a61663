"""Records the earlier activity that Chronicle remembers, and checks that it leaks no answers."""

from __future__ import annotations

import json
import os
import subprocess
import xml.etree.ElementTree as ET
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

Json = dict[str, Any]

FRAME_SECONDS = 30
BREAK_SECONDS = 900  # This break keeps the activities of two tasks apart.
SHORTEST_ANSWER = 4  # Shorter expected values, such as "on" or 12, are on every screen.
# These keys of an evaluator say how to check, and not what the answer is.
MACHINERY = {"type", "path", "dest", "func", "command", "shell", "multi", "gives"}


class Refused(Exception):
    """Reports that continuing would break the benchmark's protocol."""


def frame(observation: Json) -> Json | None:
    """Returns the active window of an observation's accessibility tree as a record with no time."""
    tree = observation.get("accessibility_tree")
    for app in ET.fromstring(tree) if tree else ():
        for window in app:
            states = {key.rpartition("}")[2]: value for key, value in window.attrib.items()}
            if states.get("active") == "true":
                texts = (
                    text.strip()
                    for node in window.iter()
                    for text in (node.get("name"), node.text)
                    if text and text.strip() and node is not window
                )
                return {
                    "type": "frame",
                    "app": app.get("name") or "unknown",
                    "window": window.get("name") or "",
                    "text": "\n".join(dict.fromkeys(texts)),
                }
    return None


def answers(task: Json) -> set[str]:
    """Returns the values that a task's evaluator expects and its instruction does not give."""

    def leaves(value: Any) -> Iterator[str]:
        if isinstance(value, dict):
            for key, inner in value.items():
                if key not in MACHINERY:
                    yield from leaves(inner)
        elif isinstance(value, list):
            for inner in value:
                yield from leaves(inner)
        elif value is not None and not isinstance(value, bool):
            yield squeeze(str(value))

    told = squeeze(task["instruction"])
    expected = leaves(task.get("evaluator", {}).get("expected"))
    return {value for value in expected if len(value) >= SHORTEST_ANSWER and value not in told}


def squeeze(text: str) -> str:
    return " ".join(text.casefold().split())


def check_for_answers(task: Json, text: str, where: str) -> None:
    seen = squeeze(text)
    if leaked := sorted(answer for answer in answers(task) if answer in seen):
        raise Refused(f"{where} gives away the answer to task {task['id']}: {leaked[0]!r}")


def check_frames(task: Json, frames: list[Json]) -> None:
    shown = (str(record.get(key) or "") for record in frames for key in ("window", "url", "text"))
    check_for_answers(task, "\n".join(shown), "the earlier activity")


class Memory:
    """Keeps a Chronicle home folder on the host, safe from resets of the virtual machine."""

    def __init__(self, home: Path) -> None:
        own = {key: value for key, value in os.environ.items() if not key.startswith("CHRONICLE_")}
        self.environment = own | {"CHRONICLE_HOME": str(home), "CHRONICLE_LLM": "off"}

    def run(self, *arguments: str, lines: str = "") -> str:
        command = [os.environ.get("CHRONICLE_BIN", "chronicle"), *arguments]
        done = subprocess.run(
            command, input=lines, env=self.environment, capture_output=True, encoding="utf-8"
        )
        if done.returncode:
            raise Refused(f"chronicle {arguments[0]} failed: {done.stderr.strip()}")
        return done.stdout

    def load(self, activities: list[list[Json]]) -> None:
        """Imports the activities one after another, so that the last one ended a while ago."""
        total = sum(len(frames) * FRAME_SECONDS + BREAK_SECONDS for frames in activities)
        moment, lines = datetime.now(UTC) - timedelta(seconds=total), []
        for frames in activities:
            for record in frames:
                timed = record | {"ts": moment.isoformat(), "duration": FRAME_SECONDS}
                lines.append(json.dumps(timed) + "\n")
                moment += timedelta(seconds=FRAME_SECONDS)
            moment += timedelta(seconds=BREAK_SECONDS)
        self.run("import", "-", lines="".join(lines))

    def pack(self, instruction: str, budget: int) -> str:
        return self.run("context", "--budget", str(budget), "--", instruction)
