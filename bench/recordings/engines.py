"""Defines the engines that answer a task with a pack: Chronicle and the BM25 baseline."""

import os
import re
import shutil
import sqlite3
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from recording import Recording

ROOT = Path(__file__).resolve().parents[2]
BUDGET_BYTES = 2000 * 4
PASSAGE_LINES = 4
ASKED_AFTER_SECS = 600
NAMES = ["chronicle", "meaning", "bm25"]

Engine = Callable[[str], str]


def chronicle(
    recording: Recording, scratch: Path, by_import: bool, meaning: bool = False
) -> Engine:
    """Packs depend on the time, so Chronicle's clock is set to soon after the recording."""
    binary = os.environ.get("CHRONICLE_BIN", str(ROOT / "target/release/chronicle"))
    home, clock, offset = scratch / "home", scratch / "clock.so", scratch / "offset"
    source = ROOT / "tests/recording/clock.c"
    subprocess.run(["cc", "-shared", "-fPIC", "-o", clock, source], check=True)
    env = {
        **os.environ,
        "CHRONICLE_HOME": str(home),
        "CHRONICLE_LLM": "off",
        "CHRONICLE_DISABLE_CAPTURE": "1",
        "TZ": "UTC",
    }
    if not meaning:
        (scratch / "no-models").mkdir()
        env["CHRONICLE_MODELS"] = str(scratch / "no-models")
    shifted = {**env, "LD_PRELOAD": str(clock), "CLOCK_OFFSET": str(offset)}

    def run(*args: str | Path) -> str:
        offset.write_text(str(round(recording.end + ASKED_AFTER_SECS - time.time())))
        return subprocess.check_output([binary, *args], env=shifted, text=True)

    if by_import:
        run("import", recording.folder / "evidence.jsonl")
    else:
        shutil.copytree(recording.folder / "home", home)
    if meaning:
        # A download checks certificates, so it needs the real clock.
        subprocess.check_output([binary, "models", "pull", "meaning"], env=env)
        run("models", "index")
    return lambda task: run("context", "--", task)


def bm25(recording: Recording) -> Engine:
    """Fills the budget with the best distinct passages, each indexed with its window's title."""
    passages: dict[tuple[str, str], str] = {}
    for frame in recording.frames:
        lines = [line.strip() for line in frame.text.splitlines() if line.strip()]
        for at in range(0, len(lines), PASSAGE_LINES):
            text = "\n".join(lines[at : at + PASSAGE_LINES])
            passages[frame.window, text] = f"[{frame.time:%H:%M} {frame.window}]\n{text}\n"
    db = sqlite3.connect(":memory:")
    db.execute(
        "CREATE VIRTUAL TABLE passage USING "
        "fts5(window, text, shown UNINDEXED, tokenize='porter unicode61')"
    )
    rows = [(*key, shown) for key, shown in passages.items()]
    db.executemany("INSERT INTO passage VALUES (?, ?, ?)", rows)

    def pack(task: str) -> str:
        query = " OR ".join(f'"{word}"' for word in re.findall(r"\w+", task))
        best = "SELECT shown FROM passage WHERE passage MATCH ? ORDER BY rank LIMIT 200"
        kept = ""
        for (shown,) in db.execute(best, [query]):
            if len((kept + shown).encode()) <= BUDGET_BYTES:
                kept += shown
        return kept

    return pack


@contextmanager
def start(name: str, recording: Recording, by_import: bool) -> Iterator[Engine]:
    if name == "bm25":
        yield bm25(recording)
        return
    with tempfile.TemporaryDirectory() as scratch:
        yield chronicle(recording, Path(scratch), by_import, meaning=name == "meaning")
