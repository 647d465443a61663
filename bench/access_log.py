"""Measures what the access log adds to a read, on the demo history.

    python3 bench/access_log.py target/release/chronicle [--calls 2000]

It talks only to the server that it starts on loopback. Each request is sent in alternating rounds
as a program, which is logged, and with the web UI's header, which is not. The server's CPU time
comes from /proc, so this runs only on Linux.
"""

import argparse
import http.client
import json
import os
import re
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

ROUNDS = 4
REQUESTS = {
    "frame": ("/frames/3", None),
    "search": ("/search?query=export", None),
    "cypher": ("/query", json.dumps({"query": "MATCH (f:frame) RETURN f.title"})),
}


def cpu_seconds(pid: int) -> float:
    fields = Path(f"/proc/{pid}/stat").read_text().rsplit(")", 1)[1].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def measure(pid: int, port: int, name: str, calls: int) -> None:
    path, body = REQUESTS[name]
    link = http.client.HTTPConnection("127.0.0.1", port, timeout=60)
    seconds: dict[bool, list[float]] = {False: [], True: []}
    cpu = {False: 0.0, True: 0.0}
    for logged in [False, True] * ROUNDS:
        headers = {} if logged else {"X-Chronicle-UI": "1"}
        before = cpu_seconds(pid)
        for _ in range(calls // ROUNDS):
            started = time.perf_counter()
            link.request("POST" if body else "GET", path, body, headers)
            response = link.getresponse()
            text = response.read()
            if response.status != 200:
                raise RuntimeError(text[:300])
            seconds[logged].append(time.perf_counter() - started)
        # The last batch is written after its calls have been answered.
        time.sleep(0.5)
        cpu[logged] += cpu_seconds(pid) - before
    for logged, times in seconds.items():
        median, each = statistics.median(times) * 1000, cpu[logged] / len(times) * 1000
        print(f"{name:7} logged={logged!s:6} median {median:.2f} ms, server CPU {each:.2f} ms")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary")
    parser.add_argument("--calls", type=int, default=2000)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        env = {"HOME": folder, "CHRONICLE_HOME": f"{folder}/home", "CHRONICLE_DEMO": "1"}
        command = [options.binary, "serve", "--port", "0"]
        with subprocess.Popen(command, env=env, stderr=subprocess.PIPE, text=True) as server:
            try:
                found = (re.search(r"127\.0\.0\.1:(\d+) ", line) for line in server.stderr or [])
                port = int(next(match for match in found if match)[1])
                for name in REQUESTS:
                    measure(server.pid, port, name, options.calls)
            finally:
                server.terminate()


if __name__ == "__main__":
    main()
