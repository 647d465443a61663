#!/usr/bin/env python3
"""What do many readers and a `forget` cost on a long history?

    readers.py [--days 60] [--readers 32] [--seconds 20] [--from FOLDER]

Imports synthetic workdays as `year.py` does, or copies those that `year.py --keep FOLDER` made.
Readers then call a real `chronicle serve` without pause, while one more client stores a frame every
second. The last ten minutes of the history are forgotten three times: before the readers start, by
a command while they read, and through the server while they read.

The exit status is 1 if a call fails or a goal is missed. It needs Linux. The binary under test is
$CHRONICLE_BIN.
"""

from __future__ import annotations

import argparse
import collections
import http.client
import json
import os
import random
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

from workdays import FRAMES_A_DAY, Worker
from year import BINARY, environment, grow, megabytes, questions, run, running

MAX_MEGABYTES, MAX_SECONDS = 300, 5
FORGOTTEN = timedelta(minutes=10)


def call(port: int, path: str, body: dict[str, Any] | None = None) -> tuple[int, bytes]:
    connection = http.client.HTTPConnection("127.0.0.1", port, timeout=120)
    try:
        sent = None if body is None else json.dumps(body)
        connection.request("GET" if body is None else "POST", path, sent)
        response = connection.getresponse()
        return response.status, response.read()
    finally:
        connection.close()


def rows(home: Path, query: str) -> list[list[Any]]:
    command = [BINARY, "query", "--format", "json", query]
    done = subprocess.run(command, env=environment(home), capture_output=True, check=True)
    return list(json.loads(done.stdout)["rows"])


class Load:
    """Runs the readers and the writer, and keeps their times and failures."""

    def __init__(self, port: int, asked: list[tuple[str, str]], frames: int, readers: int) -> None:
        self.port, self.asked, self.frames = port, asked, frames
        self.stop = threading.Event()
        self.times: list[float] = []
        self.failures: list[str] = []
        self.threads = [threading.Thread(target=self.read, args=(n,)) for n in range(readers)]
        self.threads.append(threading.Thread(target=self.write))

    def expect_ok(self, path: str, body: dict[str, Any] | None = None) -> None:
        try:
            status, reply = call(self.port, path, body)
        except OSError as error:
            status, reply = 0, str(error).encode()
        if status != 200:
            self.failures.append(f"{path.partition('?')[0]}: {status} {reply[:200]!r}")

    def read(self, seed: int) -> None:
        rng = random.Random(seed)
        while not self.stop.is_set():
            task, words = rng.choice(self.asked)
            context, search = f"/context?{urlencode({'task': task})}", {"query": words}
            others = [
                f"/frames/{rng.randint(1, self.frames - FRAMES_A_DAY)}",
                f"/graph/find?{urlencode(search)}",
                "/graph",
                "/graph/tasks",
                "/activity",
                "/status",
            ]
            start = time.perf_counter()
            self.expect_ok(
                rng.choice([context, f"/search?{urlencode(search)}", rng.choice(others)])
            )
            self.times.append(time.perf_counter() - start)

    def write(self) -> None:
        for line in Worker().day(0):
            frame = {key: value for key, value in json.loads(line).items() if key != "ts"}
            self.expect_ok("/add", frame | {"duration": 1})
            if self.stop.wait(1):
                return


class Forgetting:
    """Forgets the last ten minutes that are left of the imported history, again and again."""

    def __init__(self, home: Path) -> None:
        self.home = home
        last = rows(home, "MATCH (f:frame) RETURN max(f.ts)")[0][0]
        self.until = datetime.fromisoformat(last) + timedelta(seconds=1)

    def next(self, name: str, port: int | None = None) -> float:
        """Forgets by a command, or through the server on `port`. Returns the seconds it took."""
        since, until = (self.until - FORGOTTEN).isoformat(), self.until.isoformat()
        self.until -= FORGOTTEN
        count = (
            f"MATCH (f:frame) WHERE f.ts >= datetime('{since}') AND f.ts < datetime('{until}')"
            " RETURN count(f)"
        )
        frames, hidden = rows(self.home, count)[0][0], []
        assert frames, "there is nothing to forget"

        def watch() -> None:
            while rows(self.home, count)[0][0]:
                time.sleep(0.1)
            hidden.append(time.perf_counter() - start)

        start, cost = time.perf_counter(), ""
        watcher = threading.Thread(target=watch, daemon=True)
        watcher.start()
        if port:
            status, reply = call(port, "/forget", {"since": since, "until": until, "yes": True})
            assert status == 200, reply
        else:
            _, cpu, memory = run(self.home, "forget", "--since", since, "--until", until, "--yes")
            cost = f", {cpu:.1f} s of CPU, {memory:.0f} MB"
        seconds = time.perf_counter() - start
        watcher.join()
        print(
            f"{name}: {frames} frames hidden in {hidden[0]:.1f} s, erased in {seconds:.1f} s{cost}"
        )
        return seconds


def measure(home: Path, asked: list[tuple[str, str]], readers: int, seconds: float) -> bool:
    """Prints the figures, and returns whether they meet the goals."""
    frames, forgetting = rows(home, "MATCH (f:frame) RETURN count(f)")[0][0], Forgetting(home)
    print(f"{frames:,} frames")
    alone = forgetting.next("forget alone")
    wall, cpu, _ = run(home, "forget", "--until", "2001-01-01", "--yes")
    print(f"forget with no match: {wall:.2f} s, {cpu:.2f} s of CPU")

    with running(home, "serve", "--port", "0") as server:
        assert server.stderr
        ports = (re.search(r"http://127\.0\.0\.1:(\d+)", line) for line in server.stderr)
        load = Load(int(next(filter(None, ports))[1]), asked, frames, readers)

        def read_on() -> float:
            time.sleep(seconds)
            peak, files = (megabytes(server.pid, kind) for kind in ("VmHWM", "RssFile"))
            print(
                f"serve: at most {peak:.0f} MB so far; {files:.0f} MB of mapped files", flush=True
            )
            return peak

        for thread in load.threads:
            thread.start()
        try:
            read_on()
            forgetting.next(f"forget beside {readers} readers")
            read_on()
            forgetting.next(f"POST /forget beside {readers} readers", load.port)
            peak = read_on()
        finally:
            load.stop.set()
            for thread in load.threads:
                thread.join()
    median, p99 = statistics.median(load.times), statistics.quantiles(load.times, n=100)[-1]
    print(f"{len(load.times):,} reads: median {median:.2f} s, p99 {p99:.2f} s")
    for failure, count in collections.Counter(load.failures).most_common():
        print(f"failed {count} times: {failure}")
    return not load.failures and peak < MAX_MEGABYTES and alone < MAX_SECONDS


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--days", type=int, default=60, help="of 1,000 frames each")
    parser.add_argument("--readers", type=int, default=32)
    parser.add_argument("--seconds", type=float, default=20, help="of reading around each forget")
    parser.add_argument("--from", type=Path, dest="kept", help="a folder of `year.py --keep`")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="chronicle-readers-") as scratch:
        home = Path(scratch) / "year"
        if args.kept:
            shutil.copytree(args.kept / "year", home)
            asked = json.loads((args.kept / "questions.json").read_text())
        else:
            asked = questions(grow(Path(scratch), Worker(), args.days), 200)
        # Otherwise the first `forget` would wait for the disk to take the whole history.
        os.sync()
        sys.exit(0 if measure(home, asked, args.readers, args.seconds) else 1)


if __name__ == "__main__":
    main()
