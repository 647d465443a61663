#!/usr/bin/env python3
"""What does Chronicle cost after a year?

    year.py [--days 250] [--calls 200] [--keep FOLDER]

Imports synthetic workdays that end now, a tenth at a time, and prints each tenth's rate and the
store's size. Then it times `chronicle context "what I did last month"`, and an agent's calls to a
real `chronicle mcp`, on the last tenth alone and on the whole, while another process stores a
frame every second. Last comes that server's memory once it has been left alone.

The text comes from installed packages, so this needs Debian or a system built on it. The binary
under test is $CHRONICLE_BIN.
"""

from __future__ import annotations

import argparse
import contextlib
import json
import os
import random
import re
import statistics
import subprocess
import tempfile
import threading
import time
import urllib.request
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from workdays import FRAME_SECS, FRAMES_A_DAY, Seen, Worker

BINARY = os.environ.get("CHRONICLE_BIN", "chronicle")
DAY = 86400
PARTS = 10
IDLE_SECS = 45
MONTH_TASK = "what I did last month"
MONTH_RUNS = 5


def environment(home: Path) -> dict[str, str]:
    own = {name: value for name, value in os.environ.items() if not name.startswith("CHRONICLE_")}
    switches = {"CHRONICLE_LLM": "off", "CHRONICLE_DISABLE_CAPTURE": "1"}
    return own | switches | {"CHRONICLE_HOME": str(home)}


def run(home: Path, *words: str) -> tuple[float, float, float]:
    """Runs a command, and returns its elapsed seconds, CPU seconds and peak megabytes."""
    start = time.perf_counter()
    process = subprocess.Popen([BINARY, *words], env=environment(home), stdout=subprocess.DEVNULL)
    peak = 0.0
    # Memory is polled, because the kernel's figure for a child's peak starts from this process's
    # size.
    while not (ended := os.wait4(process.pid, os.WNOHANG))[0]:
        peak = max(peak, megabytes(process.pid, "VmHWM"))
        time.sleep(0.005)
    _, status, usage = ended
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, process.args)
    return time.perf_counter() - start, usage.ru_utime + usage.ru_stime, peak


def megabytes(pid: int, measure: str) -> float:
    """Returns one measure of a process's memory, or 0 once the process has ended."""
    found = re.search(rf"{measure}:\s*(\d+) kB", Path(f"/proc/{pid}/status").read_text())
    return int(found[1]) * 1024 / 1e6 if found else 0


def grow(folder: Path, worker: Worker, days: int) -> list[Seen]:
    """Fills the homes `year` and `tenth`, and returns some of what both have seen."""
    first_morning = time.time() - (days - 1) * DAY - FRAMES_A_DAY * FRAME_SECS
    records, total = folder / "tenth.jsonl", 0.0
    print("frames stored   KB a frame   frames/s   frames/CPU s   store MB")
    for part in range(PARTS):
        numbers = range(days * part // PARTS, days * (part + 1) // PARTS)
        worker.seen.clear()
        with records.open("w", encoding="utf-8") as out:
            for number in numbers:
                out.writelines(worker.day(first_morning + number * DAY))
        wall, cpu, _ = run(folder / "year", "import", str(records))
        frames, stored = len(numbers) * FRAMES_A_DAY, numbers.stop * FRAMES_A_DAY
        size = sum(path.stat().st_blocks for path in (folder / "year").rglob("*")) * 512 / 1e6
        print(
            f"{stored:>13,} {records.stat().st_size / frames / 1e3:>12.1f} {frames / wall:>10,.0f}"
            f" {frames / cpu:>14,.0f} {size:>10,.0f}",
            flush=True,
        )
        total += wall
    print(f"import: {days * FRAMES_A_DAY / total:,.0f} frames/s in all", flush=True)
    run(folder / "tenth", "import", str(records))
    return worker.seen


def look_back(home: Path) -> None:
    runs = [run(home, "context", MONTH_TASK) for _ in range(MONTH_RUNS)]
    wall, cpu, memory = map(statistics.median, zip(*runs, strict=True))
    print(f'"{MONTH_TASK}": {wall:.2f} s, {cpu:.2f} s of CPU, {memory:.0f} MB', flush=True)


@contextlib.contextmanager
def running(home: Path, *words: str) -> Iterator[subprocess.Popen[str]]:
    pipe, env = subprocess.PIPE, environment(home)
    with subprocess.Popen(
        [BINARY, *words], env=env, stdin=pipe, stdout=pipe, stderr=pipe, text=True
    ) as process:
        try:
            yield process
        finally:
            process.terminate()


@contextlib.contextmanager
def recording(home: Path, worker: Worker) -> Iterator[None]:
    """Stores one frame a second from another process, five times the recorder's usual rate."""
    done, failures = threading.Event(), []
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))

    def write(url: str) -> None:
        for line in worker.day(0):
            frame = {key: value for key, value in json.loads(line).items() if key != "ts"}
            body = json.dumps(frame | {"duration": 1}).encode()
            request = urllib.request.Request(
                f"{url}/add", body, {"Content-Type": "application/json"}
            )
            try:
                direct.open(request).close()
            except OSError as error:
                failures.append(error)
            if done.wait(1):
                return

    with running(home, "serve", "--port", "0") as server:
        assert server.stderr
        urls = (re.search(r"http://127\.0\.0\.1:\d+", line) for line in server.stderr)
        writer = threading.Thread(target=write, args=(next(filter(None, urls))[0],))
        writer.start()
        try:
            yield
        finally:
            done.set()
            writer.join()
    assert not failures, failures


class Agent:
    """Talks MCP to a server over its stdin and stdout."""

    def __init__(self, server: subprocess.Popen[str]) -> None:
        self.server = server
        client = {"name": "year", "version": "1"}
        hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client}
        self.ask("initialize", hello)
        self.send({"method": "notifications/initialized"})

    def send(self, message: dict[str, Any]) -> None:
        print(json.dumps({"jsonrpc": "2.0"} | message), file=self.server.stdin, flush=True)

    def ask(self, method: str, params: dict[str, Any]) -> float:
        """Sends a request, and returns the milliseconds until the answer."""
        assert self.server.stdout
        start = time.perf_counter()
        self.send({"id": time.monotonic_ns(), "method": method, "params": params})
        reply = json.loads(self.server.stdout.readline())
        elapsed = time.perf_counter() - start
        assert "result" in reply and not reply["result"].get("isError"), reply
        return elapsed * 1000

    def megabytes(self) -> float:
        return megabytes(self.server.pid, "VmRSS")


def questions(seen: list[Seen], count: int) -> list[tuple[str, str]]:
    """Returns a task and a search for each of some windows, based on title, text or time."""
    rng, found = random.Random(2), []
    for window in rng.choices(seen, k=count):
        words = re.findall(r"\w[\w.-]*\w", window.line) or window.title.split()
        title, said = window.title.split(" — ")[0], " ".join(words[:5])
        tasks = [f"finish {title}", f"fix the problem with {said}", f"reply about {words[-1]}"]
        tasks += [rng.choice(["where I left off", "what I did yesterday afternoon"])]
        found.append((rng.choice(tasks), rng.choice([title, words[-1], " ".join(words[:2])])))
    return found


def use(home: Path, worker: Worker, asked: list[tuple[str, str]], idle: bool) -> None:
    with running(home, "mcp", "--no-record") as server:
        agent, packs, searches = Agent(server), [], []
        fresh = agent.megabytes()
        with recording(home, worker):
            for task, words in asked:
                pack = {"name": "get_context", "arguments": {"task": task}}
                search = {"name": "search_history", "arguments": {"query": words}}
                packs.append(agent.ask("tools/call", pack))
                searches.append(agent.ask("tools/call", search))
                time.sleep(0.1)
        for tool, times in (("get_context", packs), ("search_history", searches)):
            median, p95 = statistics.median(times), statistics.quantiles(times, n=20)[-1]
            print(
                f"{home.name:>5} {tool:<14} median {median:5.1f} ms, p95 {p95:5.1f} ms", flush=True
            )
        if idle:
            busy = agent.megabytes()
            time.sleep(IDLE_SECS)
            print(
                f"mcp: {fresh:.0f} MB at its start, {busy:.0f} MB after these calls,"
                f" {agent.megabytes():.0f} MB {IDLE_SECS} s later"
            )


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--days", type=int, default=250, help="of 1,000 frames each")
    parser.add_argument("--calls", type=int, default=200, help="of each tool on each history")
    parser.add_argument("--keep", type=Path, help="a new folder for the homes and the questions")
    args = parser.parse_args()
    if args.days < PARTS or args.calls < 2:
        parser.error(f"it takes at least {PARTS} days and 2 calls")
    with tempfile.TemporaryDirectory(prefix="chronicle-year-") as scratch:
        folder, worker = args.keep or Path(scratch), Worker()
        folder.mkdir(exist_ok=not args.keep)
        asked = questions(grow(folder, worker, args.days), args.calls)
        (folder / "questions.json").write_text(json.dumps(asked))
        look_back(folder / "year")
        use(folder / "tenth", worker, asked, idle=False)
        use(folder / "year", worker, asked, idle=True)


if __name__ == "__main__":
    main()
