#!/usr/bin/env python3
"""Does the pack hold the answer, on text and questions that nobody here wrote?

    questions.py --engine chronicle|meaning|bm25 [-v] [--budget TOKENS] [--keep DIR] FILE...
    questions.py --engine chronicle|meaning|bm25 --ask PARALLEL FILE

All files are played into one history: pages are scrolled, chats scroll away, meetings are spoken.
Each question is then the task of one `chronicle context` ($CHRONICLE_BIN). A fact counts as found
when most of it is in the pack, whatever the spacing and punctuation. The baseline fills the same
budget with the best BM25 passages of the clean documents. `meaning` is Chronicle with its embedding
model, and `chronicle` is Chronicle without it. The last line is the mean over the files.
"""

from __future__ import annotations

import argparse
import json
import os
import re
import sqlite3
import subprocess
import tempfile
import textwrap
from collections.abc import Callable, Iterator
from datetime import datetime, timedelta
from functools import partial
from pathlib import Path
from statistics import fmean
from typing import Any

Json = dict[str, Any]
TOKEN_BYTES = 4
PIECE_BYTES = 16
FOUND_SHARE = 0.6
PASSAGE_BYTES = 400
SCREEN_BYTES = 1500
CJK_RUN = re.compile("[\u4e00-\u9fff]+")
PAGE_MENU = ["Main page", "Contents", "Random article", "Search", "Log in", "Tools"]
CHAT_MENU = ["Home", "DMs", "Activity", "Channels", "general", "random", "Apps"]


def size(lines: list[str]) -> int:
    return sum(len(line.encode()) for line in lines)


def scrolled(lines: list[str]) -> Iterator[list[str]]:
    """Yields the screenfuls that a reader sees. Each overlaps the previous one by about a third."""
    top = 0
    while True:
        end = top + 1
        while end < len(lines) and size(lines[top:end]) < SCREEN_BYTES:
            end += 1
        yield lines[top:end]
        if end >= len(lines):
            return
        top += max(1, (end - top) * 2 // 3)


def page(document: Json, number: int) -> Iterator[Json]:
    """Shows a page. Every second one is in a PDF viewer, whose lines wrap in mid-sentence."""
    title, lines = document["title"], document["lines"]
    if number % 2:
        wrapped = [
            part
            for line in lines
            for part in textwrap.wrap(line, 40 if CJK_RUN.search(line) else 95)
        ]
        for view in scrolled(wrapped):
            yield {
                "type": "frame",
                "duration": 45,
                "app": "Preview",
                "window": f"{title}.pdf",
                "text": "\n".join(view),
            }
        return
    url = f"https://{document['language']}.encyclopedia.example/wiki/{title.replace(' ', '_')}"
    for view in scrolled(lines):
        text = "\n".join(PAGE_MENU + view)
        yield {
            "type": "frame",
            "duration": 45,
            "app": "Google Chrome",
            "window": title,
            "url": url,
            "text": text,
        }


def chat(document: Json, _: int) -> Iterator[Json]:
    """Shows the last eight messages of a chat, taking a frame after every second message."""
    turns = list(zip(document["speakers"], document["lines"], strict=True))
    start = datetime.fromisoformat(document["start"])
    shown = [
        f"{who} {start + timedelta(seconds=20 * i):%H:%M}\n{said}"
        for i, (who, said) in enumerate(turns)
    ]
    for end in range(2, len(shown) + 2, 2):
        text = "\n".join(CHAT_MENU + shown[max(0, end - 8) : end])
        yield {
            "type": "frame",
            "duration": 40,
            "app": "Slack",
            "window": f"{document['title']} - Slack",
            "text": text,
        }


def meeting(document: Json, _: int) -> Iterator[Json]:
    for who, said in zip(document["speakers"], document["lines"], strict=True):
        seconds = max(1, len(said) // 18)
        yield {
            "type": "transcript",
            "duration": seconds,
            "speaker": who,
            "meeting": document["title"],
            "text": said,
        }


PLAYERS: dict[str, Callable[[Json, int], Iterator[Json]]] = {
    "page": page,
    "chat": chat,
    "meeting": meeting,
}


def records(documents: list[Json]) -> list[Json]:
    played = []
    for number, document in enumerate(documents):
        moment = datetime.fromisoformat(document["start"])
        for record in PLAYERS[document["kind"]](document, number):
            played.append({"ts": f"{moment:%Y-%m-%dT%H:%M:%SZ}", **record})
            moment += timedelta(seconds=record["duration"])
    return sorted(played, key=lambda record: record["ts"])


def chronicle(
    documents: list[Json], budget: int, folder: Path, meaning: bool = False
) -> Callable[[str], str]:
    binary = os.environ.get("CHRONICLE_BIN", "chronicle")
    env = {
        **os.environ,
        "CHRONICLE_HOME": str(folder / "home"),
        "CHRONICLE_LLM": "off",
        "TZ": "UTC",
    }
    if not meaning:
        (folder / "no-models").mkdir()
        env["CHRONICLE_MODELS"] = str(folder / "no-models")

    def run(*args: str) -> str:
        return subprocess.run(
            [binary, *args], env=env, check=True, stdout=subprocess.PIPE, text=True
        ).stdout

    history = folder / "history.jsonl"
    history.write_text(
        "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records(documents))
    )
    run("import", str(history))
    if meaning:
        run("models", "pull", "meaning")
        run("models", "index")
    return lambda task: run("context", "--budget", str(budget), "--", task)


def terms(text: str) -> list[str]:
    """Splits text into words, and Chinese into overlapping pairs of characters."""
    paired = CJK_RUN.sub(
        lambda run: " " + " ".join(run[0][i : i + 2] for i in range(max(1, len(run[0]) - 1))) + " ",
        text,
    )
    return re.findall(r"\w+", paired)


def passages(document: Json) -> Iterator[str]:
    for who, line in zip(
        document.get("speakers") or [""] * len(document["lines"]), document["lines"], strict=True
    ):
        passage = who
        for sentence in re.split(r"(?<=[.!?]) +|(?<=[。！？])", line):
            passage += " " + sentence
            if len(passage.encode()) >= PASSAGE_BYTES:
                yield passage
                passage = who
        if passage.strip() != who:
            yield passage


def bm25(documents: list[Json], budget: int, _: Path) -> Callable[[str], str]:
    db = sqlite3.connect(":memory:")
    db.execute(
        "CREATE VIRTUAL TABLE passage USING "
        "fts5(words, shown UNINDEXED, tokenize='porter unicode61')"
    )
    for document in documents:
        cite = f"[{document['start'][:16]} frame 1000]"
        rows = [
            (" ".join(terms(f"{document['title']} {text}")), f"{cite} {text}")
            for text in passages(document)
        ]
        db.executemany("INSERT INTO passage VALUES (?, ?)", rows)

    def pack(task: str) -> str:
        query = " OR ".join(f'"{term}"' for term in terms(task))
        kept: list[str] = []
        for (shown,) in db.execute(
            "SELECT shown FROM passage WHERE passage MATCH ? ORDER BY rank LIMIT 200", [query]
        ):
            if size([*kept, shown]) + len(kept) <= budget * TOKEN_BYTES:
                kept.append(shown)
        return "\n".join(kept)

    return pack


ENGINES: dict[str, Callable[[list[Json], int, Path], Callable[[str], str]]] = {
    "chronicle": chronicle,
    "meaning": partial(chronicle, meaning=True),
    "bm25": bm25,
}


def bare(text: str) -> bytes:
    return re.sub(r"[\W_]", "", text.casefold()).encode()


def found(fact: str, pack: bytes) -> bool:
    wanted = bare(fact)
    pieces = [wanted[i : i + PIECE_BYTES] for i in range(max(1, len(wanted) - PIECE_BYTES + 1))]
    return fmean(piece in pack for piece in pieces) >= FOUND_SHARE


def score(question: Json, pack: str, budget: int) -> float:
    if len(pack.encode()) > budget * TOKEN_BYTES + 1:
        return 0.0
    # A pack repeats its task, so that copy is removed before looking for the facts.
    held = bare(pack).replace(bare(question["task"]), b"", 1)
    return fmean(found(fact, held) for fact in question["facts"])


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--engine", choices=list(ENGINES), required=True)
    parser.add_argument("--budget", type=int, default=2000)
    parser.add_argument(
        "--keep", type=Path, help="a new folder to leave the history and its store in"
    )
    parser.add_argument(
        "--ask",
        type=Path,
        metavar="PARALLEL",
        help="ask this file's questions instead: the same ones, in order, in another language",
    )
    parser.add_argument(
        "-v",
        "--verbose",
        action="store_true",
        help="print each question that is not fully answered",
    )
    parser.add_argument("files", nargs="+", type=Path)
    args = parser.parse_args()
    materials = {file.stem: json.loads(file.read_text()) for file in args.files}
    if args.ask:
        if len(args.files) > 1:
            parser.error("--ask takes one file to import")
        questions = materials[args.files[0].stem]["questions"]
        parallel = json.loads(args.ask.read_text())["questions"]
        if len(parallel) != len(questions):
            parser.error(f"{args.ask} has {len(parallel)} questions, not {len(questions)}")
        for question, translated in zip(questions, parallel, strict=True):
            question["task"] = translated["task"]
    documents = [document for material in materials.values() for document in material["documents"]]

    means = []
    with tempfile.TemporaryDirectory() as scratch:
        folder = args.keep or Path(scratch)
        folder.mkdir(exist_ok=not args.keep)
        pack = ENGINES[args.engine](documents, args.budget, folder)
        for name, material in materials.items():
            scores = []
            for question in material["questions"]:
                scores.append(score(question, pack(question["task"]), args.budget))
                if args.verbose and scores[-1] < 1:
                    print(f"  {scores[-1]:.2f} {question['task']}")
            means.append(fmean(scores))
            print(f"{name:12} {len(scores):4} questions  recall {means[-1]:.3f}")
    print(f"recall {fmean(means):.3f}")


if __name__ == "__main__":
    main()
