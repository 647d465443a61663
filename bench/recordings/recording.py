"""Loads a recording that `record.py` made, with each frame's job and the tasks to ask about it."""

import json
import re
import tomllib
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

from desk import Stretch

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


def load(folder: Path) -> Recording:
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
    table = tomllib.loads((TASKS / f"{log['work']}.toml").read_text())
    tasks = [Task(**task) for task in table["task"]]
    for task in tasks:
        if unknown := set(task.jobs) - {stretch.job for stretch in stretches}:
            raise ValueError(f"{task.ask!r} names jobs that were not recorded: {unknown}")
        if any(bare(fact) in bare(task.ask) for fact in task.facts):
            raise ValueError(f"{task.ask!r} gives away one of its facts")
    return Recording(folder, frames, tasks, stretches[-1].end)
