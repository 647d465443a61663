"""Provides real text for screens: the manuals, sources and change logs of Debian packages.

A year shows more text than a machine has installed. So whenever a kind of text runs out, it starts
again in a new edition whose long words are spelled differently, and its lines are new to the store.
"""

from __future__ import annotations

import functools
import gzip
import html
import itertools
import random
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

Kind = Literal["manual", "source", "log"]

PACKAGE_LISTS = Path("/var/lib/dpkg/info")
PATHS: dict[Kind, re.Pattern[str]] = {
    "manual": re.compile(r"/usr/share/man/man.*\.gz|/usr/share/.*\.(html|txt|md|rst|pod)(\.gz)?"),
    "source": re.compile(r".*\.(c|h|hpp|tcc|py|pm|pl|js|tcl|vim)"),
    "log": re.compile(r"/usr/share/doc/.*/changelog[^/]*\.gz"),
}
# This limit keeps one package, such as a generated client library, from filling most of the year.
PACKAGE_BYTES = 20 << 20
# Neighbouring files of a package are read together, as the files of one project would be.
RUN_FILES = 8
# A file longer than CHAPTER_BYTES is read as several chapters. One shorter than LEAST_BYTES would
# not fill a screen.
CHAPTER_BYTES = 60_000
LEAST_BYTES = 4_000
CHAPTERS_A_FILE = 4
LONGEST_LINE = 2_000

HIDDEN = re.compile(r"<(script|style|head|nav)\b.*?</\1>", re.DOTALL)
PREFORMATTED = re.compile(r"(<pre\b.*?</pre>)", re.DOTALL)
BLOCK = re.compile(r"</?(?:p|div|li|dt|dd|tr|h[1-6]|br|pre)\b[^>]*>")
TAG = re.compile(r"<[^>]*>")
ROFF_FONT = re.compile(r"^\.(?:[BIR]{1,2}|S[HS]) ", re.MULTILINE)
ROFF_REQUEST = re.compile(r"^[.'].*\n?", re.MULTILINE)
ROFF_ESCAPE = re.compile(r"\\(?:[f*]\(..|[f*]?\[\w*\]|f.|\(..|s[-+]?\d|[&|^%:/,])|\\")
LONG_WORD = re.compile(r"[a-z]{7,}")


@dataclass
class Text:
    package: str
    name: str
    # These are the names of the neighbouring files, as a sidebar would list them.
    neighbours: list[str]
    lines: list[str]


def from_html(markup: str) -> str:
    """Converts HTML to text, with each paragraph on one line as a browser exposes it."""
    parts = PREFORMATTED.split(HIDDEN.sub("", markup))
    parts[::2] = [" ".join(part.split()) for part in parts[::2]]
    return html.unescape(TAG.sub("", BLOCK.sub("\n", "".join(parts))))


def from_roff(markup: str) -> str:
    return ROFF_ESCAPE.sub("", ROFF_REQUEST.sub("", ROFF_FONT.sub("", markup)))


def read(path: Path) -> str:
    opener = gzip.open if path.suffix == ".gz" else open
    with opener(path, "rt", encoding="utf-8", errors="replace") as file:
        text = file.read(CHAPTERS_A_FILE * CHAPTER_BYTES)
    if ".html" in path.suffixes:
        return from_html(text)
    return from_roff(text) if path.is_relative_to("/usr/share/man") else text


@functools.cache
def respelled(word: str, edition: int) -> str:
    """Changes two letters, so that the word keeps its length and its frequency."""
    vowel, consonant = "aeiou"[edition % 5], "lnrstmdkpb"[edition // 5 % 10]
    return f"{word[:3]}{consonant}{vowel}{word[5:]}"


def in_edition(text: str, edition: int) -> str:
    return LONG_WORD.sub(lambda word: respelled(word[0], edition), text) if edition else text


def installed(kind: Kind) -> Iterator[tuple[str, list[Path]]]:
    """Yields each package with its files of one kind. Packages of one source share a change log."""
    seen: set[tuple[str, int]] = set()
    for listing in sorted(PACKAGE_LISTS.glob("*.list")):
        files, room = [], PACKAGE_BYTES
        for path in map(Path, filter(PATHS[kind].fullmatch, listing.read_text().splitlines())):
            if room > 0 and path.is_file() and not path.is_symlink():
                size = path.stat().st_size
                if (path.name, size) not in seen:
                    seen.add((path.name, size))
                    files.append(path)
                    room -= size
        yield listing.stem.partition(":")[0], files


def texts(kind: Kind, rng: random.Random) -> Iterator[Text]:
    """Yields texts of one kind endlessly, and never the same one twice."""
    runs = [
        (package, files, start)
        for package, files in installed(kind)
        for start in range(0, len(files), RUN_FILES)
    ]
    for edition in itertools.count():
        rng.shuffle(runs)
        found = False
        for package, files, start in runs:
            neighbours = [path.name.removesuffix(".gz") for path in files[:90]]
            for path in files[start : start + RUN_FILES]:
                text = in_edition(read(path), edition)
                for at in range(0, len(text) - LEAST_BYTES, CHAPTER_BYTES):
                    lines = (line.rstrip() for line in text[at : at + CHAPTER_BYTES].splitlines())
                    kept = [line for line in lines if 0 < len(line) <= LONGEST_LINE]
                    if sum(map(len, kept)) >= LEAST_BYTES:
                        found = True
                        name = in_edition(path.name.removesuffix(".gz"), edition)
                        yield Text(package, name, neighbours, kept)
        if not found:
            raise SystemExit(f"found no {kind} text: this needs the files of Debian packages")
