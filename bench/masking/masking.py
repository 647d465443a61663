#!/usr/bin/env python3
"""How many secrets does masking miss, and how much ordinary text does it mask?

    masking.py [--half tuning|held-out|both] [--show] [--seed 1] [--screens 2000]

Imports frames into a scratch home with the real binary, and reads them back. The secrets are
invented, and stand in the layouts of `layouts.txt`. The ordinary text is read in place from the
manuals and source code that this machine has installed. A hash splits both into a tuning half and
a held-out half. `--show` prints the mistakes, of the tuning half only. The binary under test is
$CHRONICLE_BIN (default `chronicle`).
"""

from __future__ import annotations

import argparse
import difflib
import gzip
import json
import os
import re
import subprocess
import sysconfig
import tempfile
import zlib
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from random import Random

from invented import KINDS

FILLINGS = 10
SCREEN_LINES = 50
SCREENS_PER_FILE = 4
# A secret counts as missed if this many of its letters and digits are stored in a row.
LEAK = 6
# Email addresses are left out, because those in ordinary text are real and meant to be masked.
MASK = re.compile(r"\[(?:key|token|password|private key|card|masked)\]")
CARGO = Path(os.environ.get("CARGO_HOME", Path.home() / ".cargo"))
SOURCES = {
    "manuals": (Path("/usr/share/man"), ("*.gz",)),
    "package docs": (Path("/usr/share/doc"), ("README*", "NEWS*", "*.md*", "*.txt*", "*.conf*")),
    "Python library": (Path(sysconfig.get_path("stdlib")), ("*.py",)),
    "Rust crates": (CARGO / "registry/src", ("*.rs", "*.md", "*.toml", "*.yml")),
}
# Most text names no secret at all, so the screens that do are also counted on their own.
TOPIC = re.compile(r"passw|secret|token|api.?key|credential|login", re.IGNORECASE)


def half_of(name: str) -> str:
    return ["tuning", "held-out"][zlib.crc32(name.encode()) % 2]


def stored(texts: list[str]) -> list[str]:
    """Imports one frame for each text, and returns the texts as the history holds them."""
    with tempfile.TemporaryDirectory() as folder:
        environment = {"PATH": os.environ["PATH"], "HOME": folder, "CHRONICLE_HOME": f"{folder}/h"}

        def run(*arguments: str, given: str = "") -> str:
            command = [os.environ.get("CHRONICLE_BIN", "chronicle"), *arguments]
            return subprocess.run(
                command, input=given.encode(), env=environment, capture_output=True, check=True
            ).stdout.decode()

        frame = {"type": "frame", "ts": "2026-03-02T09:00:00Z", "app": "Viewer"}
        lines = (json.dumps(frame | {"window": str(n), "text": it}) for n, it in enumerate(texts))
        run("import", "-", given="\n".join(lines))
        query = "MATCH (f:frame) RETURN f.text ORDER BY toInteger(f.title)"
        rows = json.loads(run("query", "--format", "json", query))["rows"]
    if len(rows) != len(texts):
        raise SystemExit(f"{len(texts)} frames were imported, but {len(rows)} came back")
    return [text for (text,) in rows]


def layouts(half: str) -> Iterator[tuple[str, str]]:
    group = ""
    for line in Path(__file__).with_name("layouts.txt").read_text("utf-8").splitlines():
        if "«" not in line:
            group = line.strip("[]") if line.startswith("[") else group
        elif not line.startswith("#") and half_of(line) == half:
            yield group, line


def fill(layout: str, random: Random) -> tuple[str, list[str]]:
    parts = re.split("[«»]", layout.replace("⏎", "\n").replace("⇥", "\t"))
    parts[1::2] = [KINDS[kind](random) for kind in parts[1::2]]
    return f"Notes for Monday\n{''.join(parts)}\nLast edited yesterday", parts[1::2]


def leaks(secret: str, text: str) -> bool:
    secret, text = (re.sub(r"[\W_]", "", it) for it in (secret, text))
    return any(secret[at : at + LEAK] in text for at in range(max(1, len(secret) - LEAK + 1)))


def score_secrets(half: str, seed: int, show: bool) -> None:
    cases = [
        (group, layout, *fill(layout, Random(f"{seed} {number} {layout}")))
        for group, layout in layouts(half)
        for number in range(FILLINGS)
    ]
    total, missed = Counter[str](), Counter[str]()
    for case, text in zip(cases, stored([case[2] for case in cases]), strict=True):
        group, _, _, secrets = case
        is_missed = any(leaks(secret, text) for secret in secrets)
        total.update([group, "all"])
        missed.update([group, "all"] * is_missed)
        if show and is_missed:
            print("  missed:", "⏎".join(text.splitlines()[1:-1]))
    for group in sorted(total, key="all".__eq__):
        share = missed[group] / total[group]
        print(f"{half:9}{group:18}{missed[group]:5} of {total[group]:5} missed {share:7.1%}")


def screens(source: str, half: str, seed: int) -> Iterator[str]:
    root, patterns = SOURCES[source]
    files = sorted({path for pattern in patterns for path in root.rglob(pattern)})
    random = Random(seed)
    random.shuffle(files)
    for path in files:
        if half_of(path.name) != half or not path.is_file() or path.is_symlink():
            continue
        try:
            data = path.read_bytes()
            lines = (gzip.decompress(data) if path.suffix == ".gz" else data).decode().splitlines()
        except (OSError, UnicodeDecodeError):
            continue
        starts = range(0, len(lines), SCREEN_LINES)
        for start in random.sample(starts, min(len(starts), SCREENS_PER_FILE)):
            yield "\n".join(line[:200] for line in lines[start : start + SCREEN_LINES])


def score_ordinary(half: str, seed: int, count: int, show: bool) -> None:
    samples: dict[str, list[str]] = {}
    on_topic: list[str] = []
    for source in SOURCES:
        sample, wanted = samples.setdefault(source, []), len(on_topic) + count // len(SOURCES)
        for screen in screens(source, half, seed):
            if len(sample) < count:
                sample.append(screen)
            elif len(on_topic) >= wanted:
                break
            if len(on_topic) < wanted and TOPIC.search(screen):
                on_topic.append(screen)
    for source, texts in (samples | {"about secrets": on_topic}).items():
        masks, lines = 0, sum(text.count("\n") + 1 for text in texts)
        for text, kept in zip(texts, stored(texts), strict=True):
            new = len(MASK.findall(kept)) - len(MASK.findall(text))
            masks += new
            if show and new:
                changes = difflib.unified_diff(text.splitlines(), kept.splitlines(), n=0)
                print(*(f"  {line}" for line in list(changes)[3:9]), sep="\n")
        rate = 10_000 * masks / max(lines, 1)
        print(f"{half:9}{source:18}{masks:5} masks in {lines:7} lines {rate:6.1f} in 10,000")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--half", choices=["tuning", "held-out", "both"], default="both")
    parser.add_argument("--show", action="store_true")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--screens", type=int, default=2000, help="of each source, in each half")
    options = parser.parse_args()
    for half in ["tuning", "held-out"] if options.half == "both" else [options.half]:
        show = options.show and half == "tuning"
        score_secrets(half, options.seed, show)
        if options.screens:
            score_ordinary(half, options.seed, options.screens, show)


if __name__ == "__main__":
    main()
