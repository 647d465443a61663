"""Loads a recording that `record.py` made, with each frame's job and the tasks to ask about it."""

import json
import re
import tomllib
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from itertools import accumulate
from pathlib import Path
from typing import Any

from desk import Stretch
from wording import shared_stems

TASKS = Path(__file__).resolve().parent / "tasks"
# A sample takes time, so a frame dated this near the end of a stretch may show the next window.
EDGE_SECS = 1.5


@dataclass(frozen=True)
class Task:
    ask: str
    jobs: list[str]
    facts: list[str]


@dataclass(frozen=True)
class Frame:
    job: str
    time: datetime
    window: str
    url: str
    text: str


@dataclass(frozen=True)
class Recording:
    folder: Path
    frames: list[Frame]
    tasks: list[Task]
    end: float


def bare(text: str) -> str:
    """Returns the text without case, spacing or punctuation."""
    return re.sub(r"[\W_]", "", text.casefold())


def jobs_of(records: list[dict[str, Any]], stretches: list[Stretch]) -> list[str]:
    """Returns each frame's job. During a switch, the nearest frame of the same window decides."""
    times = [datetime.fromisoformat(record["ts"]).timestamp() for record in records]
    sure = [
        (time, record["window"], stretch.job)
        for time, record in zip(times, records, strict=True)
        for stretch in stretches
        if stretch.start <= time <= stretch.end - EDGE_SECS
    ]
    jobs = []
    for time, record in zip(times, records, strict=True):
        alike = [(abs(at - time), job) for at, window, job in sure if window == record["window"]]
        near = [(max(each.start - time, time - each.end), each.job) for each in stretches]
        jobs.append(min(alike or near)[1])
    return jobs


def lines_holding(fact: str, text: str) -> Iterator[str]:
    """Yields the lines that hold the fact, or a part of it if it runs over a line break."""
    lines = text.splitlines()
    letters = [bare(line) for line in lines]
    ends = list(accumulate(map(len, letters)))
    for found in re.finditer(re.escape(bare(fact)), "".join(letters)):
        yield from lines[bisect_right(ends, found.start()) : bisect_left(ends, found.end()) + 1]


def check_reworded(tasks: list[Task], frames: list[Frame]) -> None:
    screens = {frame.text: bare(frame.text) for frame in frames}
    for task in tasks:
        lines = {
            line
            for fact in task.facts
            for text, letters in screens.items()
            if bare(fact) in letters
            for line in lines_holding(fact, text)
        }
        for line in sorted(lines):
            if shared := shared_stems(task.ask, line):
                raise ValueError(f"{task.ask!r} shares {sorted(shared)} with the line {line!r}")


def load(folder: Path, reworded: bool = False) -> Recording:
    log = json.loads((folder / "log.json").read_text())
    stretches = [Stretch(**stretch) for stretch in log["stretches"]]
    with (folder / "evidence.jsonl").open() as lines:
        records = [record for record in map(json.loads, lines) if record["type"] == "frame"]
    frames = [
        Frame(
            job,
            datetime.fromisoformat(record["ts"]),
            *(record[key] or "" for key in ("window", "url", "text")),
        )
        for record, job in zip(records, jobs_of(records, stretches), strict=True)
    ]
    name = f"reworded-{log['work']}" if reworded else log["work"]
    table = tomllib.loads((TASKS / f"{name}.toml").read_text(encoding="utf-8"))
    tasks = [Task(**task) for task in table["task"]]
    for task in tasks:
        if unknown := set(task.jobs) - {stretch.job for stretch in stretches}:
            raise ValueError(f"{task.ask!r} names jobs that were not recorded: {unknown}")
        if any(bare(fact) in bare(task.ask) for fact in task.facts):
            raise ValueError(f"{task.ask!r} gives away one of its facts")
    if reworded:
        check_reworded(tasks, frames)
    return Recording(folder, frames, tasks, stretches[-1].end)
