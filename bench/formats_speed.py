#!/usr/bin/env python3
"""Does ten times the input take about ten times as long, in about the same memory?

    formats_speed.py [--records 10000]

Imports synthetic ActivityWatch, screenpipe, WebVTT, Chromium and zsh files of N and 10 N records
into scratch homes, exports the ActivityWatch history in each format, and prints each run's CPU time
and peak memory. Linux only. The binary under test is $CHRONICLE_BIN (default `chronicle`).
"""

from __future__ import annotations

import argparse
import json
import os
import sqlite3
import subprocess
import tempfile
import time
from pathlib import Path

FIRST_MORNING = 1_735_722_000  # 2025-01-01T09:00:00Z
A_DAY = 1000
SECS = 20


def moment(number: int) -> str:
    start = FIRST_MORNING + number // A_DAY * 86400 + number % A_DAY * SECS
    return time.strftime("%Y-%m-%dT%H:%M:%S+00:00", time.gmtime(start))


def window(number: int) -> tuple[str, str]:
    """Returns an app and a title from a few documents, which change from day to day."""
    document = number // A_DAY * 5 + number * 7 % 13
    if number % 2:
        return "Code", f"module{document}.ts - billing - Visual Studio Code"
    return "Firefox", f"Page {document}"


def activitywatch(path: Path, count: int) -> None:
    def data(kind: str, number: int) -> dict[str, str]:
        app, title = window(number)
        if kind == "web.tab.current":
            return {"title": title, "url": f"https://docs.example/{title[5:]}"}
        return {"app": app, "title": title} if kind == "currentwindow" else {"status": "not-afk"}

    # Events are written one at a time, because a child's peak memory starts from this process's.
    with path.open("w") as file:
        file.write('{"buckets": {')
        for kind, step in (("currentwindow", 1), ("web.tab.current", 2), ("afkstatus", 10)):
            file.write(f'"{kind}": {{"type": "{kind}", "hostname": "desk", "events": [')
            for number in reversed(range(0, count, step)):
                event = {"timestamp": moment(number), "duration": SECS * step}
                file.write(json.dumps({**event, "data": data(kind, number)}) + "," * bool(number))
            file.write("]}}}" if kind == "afkstatus" else "]},")


def screenpipe(path: Path, count: int) -> None:
    database = sqlite3.connect(path)
    columns = "id INTEGER PRIMARY KEY, timestamp, app_name, window_name, full_text"
    database.execute(f"CREATE TABLE frames ({columns})")
    rows = (
        (number, moment(number), *window(number), f"the total of row {number} was checked")
        for number in range(count)
    )
    database.executemany("INSERT INTO frames VALUES (?, ?, ?, ?, ?)", rows)
    database.commit()
    database.close()


def webvtt(path: Path, count: int) -> None:
    with path.open("w") as file:
        file.write("WEBVTT\n")
        for number in range(count):
            start, end = (
                f"{s // 3600:02}:{s // 60 % 60:02}:{s % 60:02}.000"
                for s in (3 * number, 3 * number + 2)
            )
            file.write(f"\n{start} --> {end}\nMaya Chen: the total of row {number} was checked\n")


def chromium(path: Path, count: int) -> None:
    """Writes 300 visits a day. A third are to 200 favourite pages, and the rest to a new page."""
    database = sqlite3.connect(path)
    database.execute("CREATE TABLE urls (id INTEGER PRIMARY KEY, url, title)")
    database.execute("CREATE TABLE visits (id INTEGER PRIMARY KEY, url, visit_time, transition)")
    for number in range(count):
        page = number % 200 if number % 3 == 0 else 200 + number
        url = f"https://site{page % 900}.example/articles/{page}"
        title = f"Checking the totals of ledger {page} - Site {page % 900}"
        database.execute("INSERT OR IGNORE INTO urls VALUES (?, ?, ?)", (page, url, title))
        start = FIRST_MORNING + number // 300 * 86400 + number % 300 * 90 + 11_644_473_600
        database.execute("INSERT INTO visits VALUES (?, ?, ?, 0)", (number, page, start * 10**6))
    database.commit()
    database.close()


def zsh(path: Path, count: int) -> None:
    with path.open("w") as file:
        for number in range(count):
            start = FIRST_MORNING + number // 300 * 86400 + number % 300 * 90 + 40
            command = ("git status", "cargo test", f"vim src/module{number // 100}.rs")[number % 3]
            file.write(f": {start}:0;{command}\n")


def measure(home: Path, *arguments: str) -> tuple[float, float]:
    """Runs a command, and returns its CPU seconds and peak megabytes."""
    command = [os.environ.get("CHRONICLE_BIN", "chronicle"), *arguments]
    environment = {"PATH": os.environ["PATH"], "CHRONICLE_HOME": str(home)}
    child = subprocess.Popen(command, env=environment, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    if status:
        raise SystemExit(f"{command} failed")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def report(name: str, runs: list[tuple[float, float]]) -> None:
    cells = "".join(f"{secs:8.2f} s {megabytes:5.0f} MB" for secs, megabytes in runs)
    print(f"{name:22}{cells}{runs[1][0] / runs[0][0]:8.1f} times as long", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--records", type=int, default=10_000)
    records = parser.parse_args().records
    sizes = [records, 10 * records]
    print(f"{'records':22}{sizes[0]:19}{sizes[1]:19}")
    with tempfile.TemporaryDirectory() as scratch:
        for write in (activitywatch, screenpipe, webvtt, chromium, zsh):
            runs = []
            for size in sizes:
                home = Path(scratch, f"{write.__name__}-{size}")
                write(home.with_suffix(".in"), size)
                runs.append(measure(home, "import", str(home.with_suffix(".in"))))
            report(f"import {write.__name__}", runs)
        homes = [Path(scratch, f"activitywatch-{size}") for size in sizes]
        for name in ("md", "json", "graphml", "cypher"):
            arguments = ("graph", "export", "--format", name)
            report(f"export {name}", [measure(home, *arguments) for home in homes])


if __name__ == "__main__":
    main()
