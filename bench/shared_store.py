"""Runs four stdio servers, `serve` and a recorder on one store, with 32 concurrent HTTP clients.

    tests/desktop.sh python3 bench/shared_store.py target/release/chronicle [--seconds 300]

It needs xterm, and talks only to the server that it starts on loopback. A window shows a new
numbered title every few seconds and one client pushes numbered frames; at the end the store must
hold every number. The exit status is 1 after any error or lost frame.
"""

import argparse
import contextlib
import http.client
import json
import os
import random
import re
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from typing import Any

HTTP_CLIENTS, STDIO_SERVERS = 32, 4
TITLE_SECONDS = 4
COUNT = "MATCH (f:frame) RETURN count(f)"
TOOLS: list[tuple[str, dict[str, Any]]] = [
    ("get_context", {"task": "finish the Acme export"}),
    ("search_history", {"query": "amount_usd"}),
    ("query_graph", {"query": "Maya"}),
    ("get_frame", {"id": 3}),
    ("list_tasks", {}),
    ("cypher", {"query": COUNT}),
]
PATHS = ["/context?task=Acme", "/search?query=export", "/graph", "/status", "/activity"]
HEADERS = {"Content-Type": "application/json", "Accept": "application/json, text/event-stream"}


def message(method: str, params: dict[str, Any]) -> str:
    return json.dumps({"jsonrpc": "2.0", "id": 1, "method": method, "params": params})


def tool_call(dice: random.Random) -> str:
    name, arguments = dice.choice(TOOLS)
    return message("tools/call", {"name": name, "arguments": arguments})


def check_tool(answer: str) -> None:
    if json.loads(answer).get("result", {}).get("isError") is not False:
        raise RuntimeError(answer[:300])


def request(connection: http.client.HTTPConnection, path: str, body: str | None = None) -> str:
    connection.request("POST" if body else "GET", path, body, HEADERS)
    response = connection.getresponse()
    text = response.read().decode()
    if response.status != 200:
        raise RuntimeError(f"{path}: {response.status} {text[:300]}")
    return text


class Run:
    def __init__(self, binary: str, stack: contextlib.ExitStack) -> None:
        self.binary, self.stack = binary, stack
        self.folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        self.env = {k: v for k, v in os.environ.items() if not re.match("CHRONICLE_|OPENAI_", k)}
        self.env["CHRONICLE_HOME"] = str(self.folder / "home")
        self.latencies: dict[str, list[float]] = defaultdict(list)
        self.errors: list[str] = []
        self.pushed = 0
        self.done = threading.Event()

    def chronicle(self, *arguments: str) -> str:
        return subprocess.check_output([self.binary, *arguments], env=self.env, text=True)

    def start(self, *command: str, **pipes: Any) -> "subprocess.Popen[str]":
        process = subprocess.Popen(command, env=self.env, text=True, **pipes)
        self.stack.callback(process.wait)
        self.stack.callback(process.terminate)
        return process

    def repeat(self, kind: str, action: Callable[[], object], pause: float = 0) -> None:
        while not self.done.wait(pause):
            started = time.perf_counter()
            try:
                action()
            except Exception as error:
                self.errors.append(f"{kind}: {error!r}")
                return
            self.latencies[kind].append(time.perf_counter() - started)

    def http_client(self, port: int, seed: int) -> None:
        dice, link = random.Random(seed), http.client.HTTPConnection("127.0.0.1", port, timeout=60)

        def push() -> None:
            frame = {"type": "frame", "app": "Push", "window": f"pushed {self.pushed}", "text": "x"}
            request(link, "/add", json.dumps(frame))
            self.pushed += 1

        if seed == 0:
            self.repeat("REST write", push, pause=0.2)
        elif seed % 2:
            self.repeat("MCP over HTTP", lambda: check_tool(request(link, "/mcp", tool_call(dice))))
        else:
            self.repeat("REST read", lambda: request(link, dice.choice(PATHS)))

    def stdio_client(self, server: "subprocess.Popen[str]", seed: int) -> None:
        def exchange(line: str) -> str:
            assert server.stdin and server.stdout
            print(line, file=server.stdin, flush=True)
            return str(server.stdout.readline())

        client = {"name": "bench", "version": "1"}
        hello = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": client}
        exchange(message("initialize", hello))
        ready = {"jsonrpc": "2.0", "method": "notifications/initialized"}
        print(json.dumps(ready), file=server.stdin, flush=True)
        dice = random.Random(seed)
        self.repeat("MCP over stdio", lambda: check_tool(exchange(tool_call(dice))), pause=0.05)

    def titles(self, prefix: str) -> set[int]:
        query = f"MATCH (f:frame) WHERE f.title STARTS WITH '{prefix} ' RETURN f.title"
        rows = json.loads(self.chronicle("query", "--format", "json", query))["rows"]
        return {int(title.split()[1]) for (title,) in rows}


def measure(run: Run, seconds: int) -> bool:
    run.chronicle("demo")
    run.start(run.binary, "record", "--interval", "1", stdout=subprocess.DEVNULL)
    while not any(
        each["running"] for each in json.loads(run.chronicle("sessions", "--json"))["rows"]
    ):
        time.sleep(0.2)
    log = run.folder / "serve.log"
    serve = run.start(run.binary, "serve", "--port", "0", stderr=log.open("w"))
    while not (found := re.search(r"127\.0\.0\.1:(\d+) ", log.read_text())):
        if serve.poll() is not None:
            sys.exit(log.read_text())
        time.sleep(0.1)

    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    threads = [
        threading.Thread(target=run.http_client, args=(int(found[1]), seed))
        for seed in range(HTTP_CLIENTS)
    ] + [
        threading.Thread(
            target=run.stdio_client, args=(run.start(run.binary, "mcp", **pipes), seed)
        )
        for seed in range(STDIO_SERVERS)
    ]
    for thread in threads:
        thread.start()
    shown = seconds // TITLE_SECONDS
    retitle = r'printf "\033]0;shown $n\007$n\n"'
    script = f"for n in $(seq {shown}); do {retitle}; sleep {TITLE_SECONDS}; done"
    run.start("xterm", "-e", "sh", "-c", script).wait()
    run.done.set()
    for thread in threads:
        thread.join()
    peak = re.search(r"VmHWM:\s+(\d+)", Path(f"/proc/{serve.pid}/status").read_text())
    run.chronicle("stop")

    for kind, times in sorted(run.latencies.items()):
        cuts = [round(cut * 1000) for cut in statistics.quantiles(times, n=100)]
        print(f"{kind}: {len(times)} calls, median {cuts[49]} ms, p99 {cuts[98]} ms")
    unseen = set(range(1, shown + 1)) - run.titles("shown")
    dropped = set(range(run.pushed)) - run.titles("pushed")
    print(f"serve's peak memory: {int(peak[1]) // 1024 if peak else '?'} MB")
    print(f"titles shown: {shown}, lost: {sorted(unseen)}")
    print(f"frames pushed: {run.pushed}, lost: {sorted(dropped)}")
    gaps = "MATCH (e:event {kind: 'gap_start'}) RETURN e.text"
    print("gaps in capture:", json.loads(run.chronicle("query", "--format", "json", gaps))["rows"])
    print(f"machine load at the end: {os.getloadavg()[0]:.0f}")
    print(f"errors: {len(run.errors)}", *run.errors[:10], sep="\n")
    return not (run.errors or unseen or dropped)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary")
    parser.add_argument("--seconds", type=int, default=300)
    options = parser.parse_args()
    with contextlib.ExitStack() as cleanup:
        passed = measure(Run(options.binary, cleanup), options.seconds)
    sys.exit(0 if passed else 1)
