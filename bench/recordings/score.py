#!/usr/bin/env python3
"""Does the first pack hold what was on screen, and little of other work?

    score.py [-v] [--import] [--engine chronicle|meaning|bm25]... [--reworded] FOLDER...
    score.py [-v] [--import] [--engine chronicle|meaning]... FOLDER... --unseen FILE...
    score.py --captured [--reworded] FOLDER...

Each folder is one that `record.py` made, and is left as it is. The binary is $CHRONICLE_BIN.
README.md defines the figures.
"""

import argparse
import json
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path
from typing import Literal

import engines
from recording import Frame, Recording, Task, bare, load

# A run of this many letters is seldom shared by unrelated texts, but still fits in a file's name.
RUN_LETTERS = 12
WARNINGS = ("match is weak", "Nothing recorded matches")

Origin = Literal["own", "other", "none"]


def runs(letters: str) -> Iterator[str]:
    return (letters[at : at + RUN_LETTERS] for at in range(len(letters) - RUN_LETTERS + 1))


def jobs_by_run(frames: list[Frame]) -> dict[str, set[str]]:
    jobs = defaultdict(set)
    for frame in frames:
        for text in (frame.window, frame.url, frame.text):
            for run in runs(bare(text)):
                jobs[run].add(frame.job)
    return dict(jobs)


def without_echo(pack: str, task: Task) -> tuple[str, list[int]]:
    """Returns the pack's letters and their positions, without the first copy of the task."""
    places = [at for at, char in enumerate(pack) for _ in bare(char)]
    before, echo, after = bare(pack).partition(bare(task.ask))
    del places[len(before) : len(before) + len(echo)]
    return before + after, places


def origins(pack: str, task: Task, seen: dict[str, set[str]]) -> list[Origin]:
    """Returns each character's origin. Text that the task's own jobs also showed counts as own."""
    letters, places = without_echo(pack, task)
    found: list[Origin] = ["none"] * len(pack)
    for at, run in enumerate(runs(letters)):
        if jobs := seen.get(run):
            origin: Origin = "other" if jobs.isdisjoint(task.jobs) else "own"
            for place in range(places[at], places[at + RUN_LETTERS - 1] + 1):
                if found[place] != "own":
                    found[place] = origin
    return found


def foreign_lines(pack: str, found: list[Origin]) -> Iterator[str]:
    """Yields the lines that come mostly from other work."""
    for is_break, group in groupby(zip(pack, found, strict=True), lambda pair: pair[0] == "\n"):
        line = list(group)
        if not is_break and 2 * sum(origin == "other" for _, origin in line) > len(line):
            yield "".join(char for char, _ in line)


def captured_facts(recording: Recording) -> set[str]:
    screens = {bare(frame.text) for frame in recording.frames}
    facts = {fact for task in recording.tasks for fact in task.facts}
    return {fact for fact in facts if any(bare(fact) in text for text in screens)}


def report_capture(recording: Recording) -> None:
    on_screen = captured_facts(recording)
    facts = [fact for task in recording.tasks for fact in task.facts]
    count = sum(fact in on_screen for fact in facts)
    print(f"{recording.folder}  captured {count / len(facts):.3f} ({count}/{len(facts)})")
    for fact in sorted(set(facts) - on_screen):
        print(f"    not captured: {fact}")


def score(recording: Recording, engine: engines.Engine, verbose: bool) -> Counter[str]:
    on_screen = captured_facts(recording)
    seen = jobs_by_run(recording.frames)
    total: Counter[str] = Counter()
    for task in recording.tasks:
        pack = engine(task.ask)
        size = len(pack.encode())
        # The command ends its pack with a line break.
        held = without_echo(pack, task)[0] if size <= engines.BUDGET_BYTES + 1 else ""
        captured = [fact for fact in task.facts if fact in on_screen]
        missed = [fact for fact in captured if bare(fact) not in held]
        found = origins(pack, task, seen)
        counts = Counter(tasks=1, facts=len(task.facts), captured=len(captured), bytes=size)
        counts["packed"] = len(captured) - len(missed)
        for char, origin in zip(pack, found, strict=True):
            counts[origin] += len(char.encode())
        total.update(counts)
        if verbose:
            print(f"{counts['packed']}/{len(captured)} facts, {size} B, ", end="")
            print(f"{counts['other']} B of other work: {task.ask}")
            for kind, lines in {
                "not captured": [fact for fact in task.facts if fact not in captured],
                "missed": missed,
                "other work": list(foreign_lines(pack, found)),
            }.items():
                for line in lines:
                    print(f"    {kind}: {line[:160]}")
    return total


def row(engine: str, name: str, counts: Counter[str]) -> str:
    def share(part: str, *whole: str) -> str:
        return f"{counts[part] / max(1, sum(counts[key] for key in whole)):.3f}"

    return (
        f"{engine:9} {name:>4}  {counts['tasks']:3} tasks"
        f"  captured {share('captured', 'facts')} ({counts['captured']}/{counts['facts']})"
        f"  in pack {share('packed', 'captured')} ({counts['packed']}/{counts['captured']})"
        f"  other work {share('other', 'bytes')} ({share('other', 'own', 'other')} of quoted)"
        f"  mean {counts['bytes'] // counts['tasks']} B"
    )


def score_rows(name: str, recordings: list[Recording], by_import: bool, verbose: bool) -> list[str]:
    rows = []
    total: Counter[str] = Counter()
    for recording in recordings:
        if verbose:
            print(f"== {name}, {recording.folder}")
        with engines.start(name, recording, by_import) as engine:
            counts = score(recording, engine, verbose)
        rows.append(row(name, recording.folder.resolve().name, counts))
        total.update(counts)
    if len(recordings) > 1:
        rows.append(row(name, "all", total))
    return rows


def load_questions(file: Path) -> list[str]:
    try:
        tasks = [question["task"] for question in json.loads(file.read_bytes())["questions"]]
    except (KeyError, TypeError, ValueError) as error:
        raise ValueError(f"{file} is not a file of questions: {error!r}") from error
    if not tasks:
        raise ValueError(f"{file} has no questions")
    return tasks


def warns(task: str, engine: engines.Engine, verbose: bool) -> bool:
    pack = engine(task)
    warned = any(warning in pack for warning in WARNINGS)
    if verbose and not warned:
        print(f"    no warning: {task}")
    return warned


def unseen_rows(
    name: str,
    recordings: list[Recording],
    unseen: dict[Path, list[str]],
    by_import: bool,
    verbose: bool,
) -> list[str]:
    """Asks every recording every question, and returns a row for each file of questions."""
    warned: dict[Path, list[bool]] = {file: [] for file in unseen}
    for recording in recordings:
        if verbose:
            print(f"== {name}, {recording.folder}")
        with engines.start(name, recording, by_import) as engine:
            for file, tasks in unseen.items():
                warned[file] += [warns(task, engine, verbose) for task in tasks]
    groups = [(file.stem, packs) for file, packs in warned.items()]
    if len(groups) > 1:
        groups.append(("all", [pack for packs in warned.values() for pack in packs]))
    return [
        f"{name:9} {group:12}  warned {sum(packs) / len(packs):.3f} ({sum(packs)}/{len(packs)})"
        for group, packs in groups
    ]


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument(
        "--engine",
        action="append",
        choices=engines.NAMES,
        help="may be repeated (default: chronicle and bm25, or only chronicle with --unseen)",
    )
    parser.add_argument(
        "--reworded", action="store_true", help="ask the tasks that share no word with their answer"
    )
    parser.add_argument(
        "--unseen",
        nargs="+",
        type=Path,
        default=[],
        metavar="FILE",
        help="ask these questions about things never seen, and print the share of packs that warn",
    )
    parser.add_argument(
        "--import",
        dest="by_import",
        action="store_true",
        help="import evidence.jsonl into a new home, instead of copying the recorded one",
    )
    parser.add_argument(
        "-v", "--verbose", action="store_true", help="print missed facts and lines of other work"
    )
    parser.add_argument(
        "--captured", action="store_true", help="only list the facts that no frame holds"
    )
    parser.add_argument("folders", nargs="+", type=Path)
    args = parser.parse_args()
    if args.unseen and (args.reworded or args.captured):
        parser.error("--unseen cannot be combined with --reworded or --captured")
    try:
        recordings = [load(folder, args.reworded) for folder in args.folders]
        unseen = {file: load_questions(file) for file in args.unseen}
    except (OSError, ValueError) as error:
        parser.error(str(error))

    if args.captured:
        for recording in recordings:
            report_capture(recording)
        return

    rows = []
    if unseen:
        for name in args.engine or ["chronicle"]:
            rows += unseen_rows(name, recordings, unseen, args.by_import, args.verbose)
    else:
        for name in args.engine or ["chronicle", "bm25"]:
            rows += score_rows(name, recordings, args.by_import, args.verbose)
    print("\n".join(rows))


if __name__ == "__main__":
    main()
