#!/usr/bin/env python3
"""Measures what recording costs, on the private test desktop, at 1920 x 1080.

    tests/desktop.sh python3 bench/recorder.py SCENE [OPTIONS]

Scenes:
    still     an editor that nobody touches
    exposed   typing in an editor and reading in Chromium, which expose their text
    ocr       the same work in two terminals, which expose none

The work repeats every 12 steps: six of typing a line of eight words, a switch to a new page, four
of scrolling five lines, and a switch back. One step is taken after each sample, unless --act-every
says otherwise. CPU time is that of the recorder and its children, so other load changes it little.
Exits with 1 if a figure is over its budget.
"""

import argparse
import json
import os
import random
import re
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import ExitStack, suppress
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
CHRONICLE = os.environ.get("CHRONICLE_BIN", str(ROOT / "target/release/chronicle"))
DEFAULT_INTERVAL = 5
SAMPLES_A_DAY = 8 * 3600 // DEFAULT_INTERVAL
CYCLE = 12
CPU_BUDGET = {"still": 0.5, "exposed": 3.0, "ocr": 10.0}
MEMORY_BUDGET_MB = 80
GROWTH_BUDGET_MB = 5
DISK_BUDGET_MB = 100
CHROMIUM = [
    *(
        "chromium",
        "--disable-gpu",
        "--disable-quic",
        "--no-first-run",
        "--disable-background-networking",
    ),
    *("--disable-component-update", "--disable-sync", "--disable-smooth-scrolling"),
    "--host-resolver-rules=MAP * ~NOTFOUND",
]
# This script shows a file. A space scrolls one line, and any other key reloads the file.
PAGER = """while mapfile -t lines <"$0"; do
  clear; printf '%s\\n' "${lines[@]:0:55}"; at=55
  while IFS= read -rsn1 key && [ "$key" = ' ' ]; do echo "${lines[at++]}"; done
done"""


def run(*command: str) -> str:
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


def focus(title: str) -> None:
    while (
        title
        not in subprocess.run(["wmctrl", "-l"], capture_output=True, text=True, check=False).stdout
    ):
        time.sleep(0.2)
    run("wmctrl", "-a", title)


class Work:
    """Drives two maximised windows, one to write in and one to read."""

    def __init__(self, scene: str, folder: Path, stack: ExitStack) -> None:
        self.scene, self.folder, self.stack = scene, folder, stack
        self.random = random.Random(1)
        prose = "".join(
            file.read_text() for file in sorted((ROOT / "capture/src/recorder").glob("*.rs"))
        )
        self.words = sorted(set(re.findall(r"\b[a-z]{3,10}\b", prose)))
        self.typed: list[str] = []
        self.steps = 0
        notes = folder / "notes.txt"
        notes.write_text("\n".join(self.line(10) for _ in range(30)) + "\n")
        self.write_page()
        if scene == "ocr":
            xterm = ["xterm", "-fa", "DejaVu Sans Mono", "-fs", "11"]
            self.open(
                "Reading",
                *xterm,
                "-T",
                "Reading",
                "-e",
                "bash",
                "-c",
                PAGER,
                str(folder / "page.txt"),
            )
            shell = 'cat "$0"; exec cat >/dev/null'
            self.open(
                "notes.txt",
                *xterm,
                "-bg",
                "black",
                "-fg",
                "gray",
                "-T",
                "notes.txt",
                "-e",
                "sh",
                "-c",
                shell,
                str(notes),
            )
            return
        if scene == "exposed":
            as_root = ["--no-sandbox"] if os.geteuid() == 0 else []
            self.open(
                "Reading",
                *CHROMIUM,
                *as_root,
                f"--user-data-dir={folder}/chromium",
                (folder / "page.html").as_uri(),
            )
        self.open("notes.txt", "mousepad", "--disable-server", str(notes))
        run("xdotool", "key", "ctrl+End")

    def open(self, title: str, *command: str) -> None:
        environment = {**os.environ, "ACCESSIBILITY_ENABLED": "1"}
        app = subprocess.Popen(
            command, env=environment, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
        )
        self.stack.enter_context(app)
        self.stack.callback(app.terminate)
        focus(title)
        run("wmctrl", "-r", title, "-b", "add,maximized_vert,maximized_horz")

    def line(self, length: int) -> str:
        return " ".join(self.random.choices(self.words, k=length))

    def write_page(self) -> None:
        lines = [self.line(12) for _ in range(120)]
        (self.folder / "page.txt").write_text("\n".join(lines) + "\n")
        body = "".join(f"<p>{line} <a href=#>{self.line(1)}</a></p>" for line in lines)
        start = "<script>history.scrollRestoration = 'manual'</script>"
        (self.folder / "page.html").write_text(
            f"<title>Reading</title>{start}<body style='font: 16px sans-serif'>{body}"
        )

    def step(self) -> None:
        at, self.steps = self.steps % CYCLE, self.steps + 1
        if self.scene == "still":
            return
        if at < 6:
            self.typed.append(self.line(8))
            run("xdotool", "type", "--delay", "1", self.typed[-1] + "\r")
        elif at == 6:
            self.write_page()
            focus("Reading")
            run("xdotool", "sleep", "0.1", "key", "n" if self.scene == "ocr" else "F5")
        elif at < 11:
            run("xdotool", "key", *["space" if self.scene == "ocr" else "Down"] * 5)
        else:
            focus("notes.txt")


def cpu_seconds(pid: int) -> float:
    """Returns the user and system time of a process and the children that it has waited for."""
    fields = Path(f"/proc/{pid}/stat").read_text().rsplit(")", 1)[1].split()
    return sum(map(int, fields[11:15])) / os.sysconf("SC_CLK_TCK")


def memory_mb(pid: int | str) -> float:
    """Returns the proportional set size, which divides each page among the processes using it."""
    with suppress(OSError):
        if found := re.search(
            r"^Pss: +(\d+)", Path(f"/proc/{pid}/smaps_rollup").read_text(), re.MULTILINE
        ):
            return int(found[1]) * 1024 / 1e6
    return 0.0


def watch_memory(recorder: subprocess.Popen[str], totals: list[float]) -> None:
    while recorder.poll() is None:
        with suppress(OSError):
            lists = Path(f"/proc/{recorder.pid}/task").glob("*/children")
            children = [child for file in lists for child in file.read_text().split()]
            # Until a child has started its own program, it reports its parent's memory.
            others = [
                child
                for child in children
                if Path(f"/proc/{child}/comm").read_text() == "tesseract\n"
            ]
            totals.append(memory_mb(recorder.pid) + sum(map(memory_mb, others)))
        time.sleep(0.02)


def disk_mb(folder: Path) -> float:
    return sum(file.stat().st_blocks for file in folder.rglob("*") if file.is_file()) * 512 / 1e6


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("scene", choices=list(CPU_BUDGET))
    parser.add_argument("--samples", type=int, default=120)
    parser.add_argument("--interval", type=float, default=DEFAULT_INTERVAL)
    parser.add_argument("--act-every", type=int, default=1)
    options = parser.parse_args()
    if "DESK_DIR" not in os.environ:
        parser.error("run this under tests/desktop.sh: it types into whatever has the focus")

    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(ignore_cleanup_errors=True)))
        home = folder / "home"
        os.environ.update(
            HOME=str(folder), CHRONICLE_HOME=str(home), CHRONICLE_LOG="debug", LANG="C.UTF-8"
        )
        work = Work(options.scene, folder, stack)
        run(CHRONICLE, "config", "idle_threshold", "0")
        command = [CHRONICLE, "record", "--interval", str(options.interval)]
        recorder = stack.enter_context(
            subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)
        )
        stack.callback(recorder.terminate)
        assert recorder.stderr is not None
        totals: list[float] = []
        own: list[float] = []
        threading.Thread(target=watch_memory, args=(recorder, totals), daemon=True).start()

        # Starting up is left out: the first cycle of work is not measured.
        samples = (line for line in recorder.stderr if "sampled in" in line)
        for count, _ in enumerate(samples, start=-CYCLE):
            if count == 0:
                began, cpu, store, steps = (
                    time.monotonic(),
                    cpu_seconds(recorder.pid),
                    disk_mb(home / "store"),
                    work.steps,
                )
            if count == options.samples:
                break
            own.append(memory_mb(recorder.pid))
            if count % options.act_every == 0:
                work.step()
        else:
            sys.exit("the recorder ended early")
        elapsed, cpu = time.monotonic() - began, cpu_seconds(recorder.pid) - cpu
        run(CHRONICLE, "stop")

        query = "MATCH (f:frame) RETURN f.text, f.source, f.image"
        frames = json.loads(run(CHRONICLE, "query", query, "--format", "json"))["rows"]
        stored = {line.strip() for text, _, _ in frames for line in (text or "").splitlines()}
        tenth = max(len(own) // 10, 1)
        days = (options.samples if options.scene == "still" else work.steps - steps) / SAMPLES_A_DAY
        figures = {
            "samples": options.samples,
            "frames": len(frames),
            "frames_by_ocr": sum(source == "ocr" for _, source, _ in frames),
            "screenshots": sum(image is not None for _, _, image in frames),
            "typed_lines": len(work.typed),
            "typed_lines_stored_exactly": sum(line in stored for line in work.typed),
            "cpu_percent": round(100 * cpu / elapsed, 2),
            "peak_mb_with_children": round(max(totals), 1),
            "own_mb_by_tenth": [
                round(max(own[at : at + tenth]))
                for at in range(0, 10 * tenth, tenth)
                if at < len(own)
            ],
            "store_mb_a_day": round(max(disk_mb(home / "store") - store, 0) / days, 1),
            # The first megabyte of screenshots is allowed once. Only the rest grows with each
            # sample, so only the rest is scaled to a day.
            "screenshots_mb_a_day": round(
                1 + max(disk_mb(home / "screenshots") - 1, 0) * SAMPLES_A_DAY / len(own), 1
            ),
        }
    print(json.dumps(figures))
    values = {name: value for name, value in figures.items() if isinstance(value, int | float)}
    over = {
        "CPU": options.interval == DEFAULT_INTERVAL
        and values["cpu_percent"] >= CPU_BUDGET[options.scene],
        "memory": values["peak_mb_with_children"] >= MEMORY_BUDGET_MB,
        "growth": options.samples >= 10_000
        and max(own[-tenth:]) > max(own[: 2 * tenth]) + GROWTH_BUDGET_MB,
        "disk": values["store_mb_a_day"] + values["screenshots_mb_a_day"] >= DISK_BUDGET_MB,
    }
    for name in (name for name, is_over in over.items() if is_over):
        print(f"over budget: {name}", file=sys.stderr)
    return int(any(over.values()))


if __name__ == "__main__":
    sys.exit(main())
