#!/usr/bin/env python3
"""What does a profile cost on a long history?

    profiles.py FOLDER [--calls 100]

FOLDER is one that `year.py --keep` has filled. This adds two profiles and some frames to its
history. For no profile and for each of those, it times an agent's calls to a new `chronicle mcp`
while another process stores a frame every second, and prints that server's memory.

It needs Linux. The binary under test is $CHRONICLE_BIN.
"""

from __future__ import annotations

import argparse
import json
import os
import statistics
import time
from pathlib import Path

from workdays import Worker
from year import Agent, megabytes, recording, run, running

PROFILES = {"none": [], "week": ["--days", "7"], "no-slack": ["--except-apps", "Slack"]}


def cpu_seconds(pid: int) -> float:
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def measure(home: Path, worker: Worker, asked: list[list[str]], profile: str) -> None:
    flags = ["--profile", profile] if PROFILES[profile] else []
    with running(home, "mcp", "--no-record", *flags) as server, recording(home, worker):
        agent = Agent(server)
        first = agent.ask("tools/call", {"name": "list_sessions", "arguments": {}})
        print(f"{profile}: first call {first / 1000:.2f} s, {cpu_seconds(server.pid):.2f} s of CPU")
        times: dict[str, list[float]] = {"get_context": [], "search_history": []}
        cpu = dict.fromkeys(times, 0.0)
        for task, words in asked:
            for tool, arguments in zip(times, [{"task": task}, {"query": words}], strict=True):
                before = cpu_seconds(server.pid)
                times[tool].append(agent.ask("tools/call", {"name": tool, "arguments": arguments}))
                cpu[tool] += cpu_seconds(server.pid) - before
            time.sleep(0.1)
        for tool, own in times.items():
            median, p95 = statistics.median(own), statistics.quantiles(own, n=20)[-1]
            print(
                f"  {tool:<14} median {median:5.0f} ms, p95 {p95:5.0f} ms,"
                f" mean CPU {cpu[tool] / len(own) * 1000:5.0f} ms"
            )
        peak = megabytes(server.pid, "VmHWM")
        print(f"  memory {agent.megabytes():.0f} MB at the end, {peak:.0f} MB at most", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("folder", type=Path)
    parser.add_argument("--calls", type=int, default=100, help="of each tool with each profile")
    args = parser.parse_args()
    if args.calls < 2:
        parser.error("it takes at least 2 calls")
    home, worker = args.folder / "year", Worker()
    asked = json.loads((args.folder / "questions.json").read_text())[: args.calls]
    for profile, limits in PROFILES.items():
        if limits:
            run(home, "profile", "set", profile, *limits)
        measure(home, worker, asked, profile)


if __name__ == "__main__":
    main()
