"""Runs each database in a pinned process of its own that answers lines of JSON."""

import json
import os
import select
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

CHRONICLE = os.environ.get("CHRONICLE_BIN", "chronicle")

Params = dict[str, Any]
Rows = list[list[Any]]


@dataclass
class Limits:
    threads: int
    clock: str
    timeout: float
    gigabytes: int = 4


class Failure(Exception):
    def __init__(self, status: str, detail: str = "") -> None:
        super().__init__(detail)
        self.status = status


class Engine:
    """Starts its process when first asked, and again after a limit has ended it."""

    def __init__(self, store: Path, limits: Limits) -> None:
        self.store, self.limits = store, limits
        self.process: subprocess.Popen[bytes] | None = None

    def command(self) -> list[str]:
        raise NotImplementedError

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, *_: object) -> None:
        self.close(kill=kind is not None)

    def close(self, kill: bool = False) -> None:
        if self.process:
            if kill:
                self.process.kill()
            self.process.communicate()
        self.process = None

    def start(self) -> subprocess.Popen[bytes]:
        allowed, pipe = os.sched_getaffinity(0), subprocess.PIPE
        os.sched_setaffinity(0, sorted(allowed)[-self.limits.threads :])  # The child inherits it.
        try:
            self.process = subprocess.Popen(self.command(), stdin=pipe, stdout=pipe)
        finally:
            os.sched_setaffinity(0, allowed)
        self.exchange(self.process, "RETURN 1", {}, timeout=600)
        return self.process

    def now(self, pid: int) -> float:
        if self.limits.clock == "wall":
            return time.perf_counter()
        return time.clock_gettime(~pid << 3 | 2)  # This is Linux's clock_getcpuclockid(pid).

    def settle(self, pid: int) -> None:
        """Waits until the process sleeps, as the CPU clock of a running thread lags by a tick."""
        deadline = time.monotonic() + 1
        while self.limits.clock == "cpu" and running(pid) and time.monotonic() < deadline:
            time.sleep(0.0002)

    def exchange(
        self, process: subprocess.Popen[bytes], query: str, params: Params, timeout: float
    ) -> tuple[Rows, float]:
        assert process.stdin and process.stdout
        request = json.dumps({"query": query, "params": params}).encode() + b"\n"
        started, deadline = self.now(process.pid), time.monotonic() + 20 * timeout
        process.stdin.write(request)
        process.stdin.flush()
        while not select.select([process.stdout], [], [], 0.1)[0]:
            if self.now(process.pid) - started > timeout or time.monotonic() > deadline:
                self.close(kill=True)
                raise Failure("TIMEOUT")
            # A query's own limit comes first. This one catches what it does not count.
            if resident(process.pid) > 2 * self.limits.gigabytes << 30:
                self.close(kill=True)
                raise Failure("ERROR", "out of memory")
        line = process.stdout.readline()
        if not line:
            self.close()
            raise Failure("ERROR", f"exited with status {process.returncode}")
        self.settle(process.pid)
        seconds = self.now(process.pid) - started
        answer = json.loads(line)
        if "error" in answer:
            raise Failure("ERROR", answer["error"]["message"])
        return answer["rows"], answer.get("clocks", {}).get(self.limits.clock, seconds)

    def ask(self, query: str, params: Params) -> tuple[Rows, float]:
        """Returns the rows and the seconds that they took."""
        return self.exchange(self.process or self.start(), query, params, self.limits.timeout)


class Chronicle(Engine):
    def command(self) -> list[str]:
        limits = ["--timeout", "0", "--memory", f"{self.limits.gigabytes}GB"]
        return [CHRONICLE, "query", "--db", str(self.store), "--batch", *limits]


class Ladybug(Engine):
    def command(self) -> list[str]:
        worker = Path(__file__).with_name("worker.py")
        arguments = (worker, self.store, self.limits.threads, self.limits.gigabytes)
        return [sys.executable, *map(str, arguments)]


def running(pid: int) -> bool:
    try:
        stats = [path.read_text() for path in Path(f"/proc/{pid}/task").glob("*/stat")]
    except OSError:  # A thread has just ended.
        return True
    return any(stat.rpartition(") ")[2].startswith("R") for stat in stats)


def resident(pid: int) -> int:
    return int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE")
