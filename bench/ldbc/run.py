"""Runs LDBC's reads, LSQB and some slow shapes on Chronicle and Ladybug, and compares them."""

import argparse
import contextlib
import json
import os
import shutil
import statistics
import sys
import tempfile
from dataclasses import asdict
from pathlib import Path

import load
import report
from dialect import inline
from engines import Chronicle, Engine, Failure, Ladybug, Limits, Params, Rows
from network import Network, read_lsqb_example, read_snb
from parameters import Sampler
from report import Result, Results
from workload import Query, queries

ENGINES = {"chronicle": Chronicle, "ladybug": Ladybug}
ROUNDS = 7
ENOUGH_SECONDS = 1.0


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("snb", type=Path, help="a checkout of ldbc/ldbc_snb_interactive_v1_impls")
    add("lsqb", type=Path, help="a checkout of ldbc/lsqb")
    add("--copies", type=int, default=40, help="copies of the test data (default 40)")
    add("--threads", type=int, default=1, help="cores for each engine (default 1)")
    add("--clock", choices=("wall", "cpu"), default="wall")
    add("--timeout", type=float, default=60, help="seconds on that clock for one run (default 60)")
    add("--memory", type=int, default=4, help="gigabytes for one query (default 4)")
    add("--sets", type=int, default=5, help="parameter sets for each query (default 5)")
    add("--seed", type=int, default=1)
    add("--only", help="names of queries or groups, separated by commas")
    add("--engines", default=",".join(ENGINES), help="separated by commas (default both)")
    add("--data", type=Path, help="keep the loaded stores here, and reuse them")
    add("--json", type=Path, help="write the times and answers here")
    add("--reuse", type=Path, help="take Ladybug's times and answers from an earlier --json")
    args = parser.parse_args()
    if not 1 <= args.threads <= len(os.sched_getaffinity(0)):
        parser.error(f"--threads must be from 1 to {len(os.sched_getaffinity(0))}")
    if min(args.copies, args.sets, args.memory) < 1 or args.timeout <= 0:
        parser.error("--copies, --sets, --memory and --timeout must be positive")
    if unknown := set(args.engines.split(",")) - set(ENGINES):
        parser.error(f"unknown engine: {', '.join(unknown)}")
    for folder in (args.snb / "cypher/test-data/vanilla", args.lsqb / "kuzu"):
        if not folder.is_dir():
            parser.error(f"{folder} is missing")
    return args


def loaded(name: str, data: Path, network: Network, args: argparse.Namespace) -> Path:
    """Returns a store, which gets its name only once it is whole."""
    example = name.endswith("example")
    store = data / (name if example else f"{name}-{args.copies}")
    if not store.exists():
        print(f"loading {store.name}", file=sys.stderr)
        network, copies = (read_lsqb_example(args.lsqb), 1) if example else (network, args.copies)
        with tempfile.TemporaryDirectory(dir=data) as scratch:
            partial = Path(scratch, "store")
            if name.startswith("chronicle"):
                load.chronicle(partial, network, copies, [] if example else load.indexes(args.snb))
            elif name == "ladybug":
                load.ladybug(partial, network, copies)
            else:
                load.ladybug_lsqb(partial, network, copies, args.lsqb)
            partial.rename(store)
    return store


def timed(db: Engine, query: Query, runs: list[tuple[str, Params]], reset: list[str]) -> Result:
    """Takes the median over the cases of each one's median. The first round only warms up."""
    rounds: list[list[tuple[Rows, float]]] = []
    spent = 0.0
    try:
        while len(rounds) < 2 or (len(rounds) < ROUNDS and spent < ENOUGH_SECONDS):
            rounds.append([])
            for text, params in runs:
                for statement in reset:
                    db.ask(statement, {})
                rounds[-1].append(db.ask(text, params))
            spent += sum(seconds for _, seconds in rounds[-1])
            if spent > 3 * ENOUGH_SECONDS:  # Warming up no longer matters.
                break
    except Failure as failure:
        return Result(query.cases, failure.status, detail=str(failure))
    answers = [[report.canonical(query, rows) for rows, _ in one] for one in rounds]
    if any(later != answers[0] for later in answers):
        return Result(query.cases, "WRONG", detail="the answer changed between runs")
    by_case = zip(*(rounds[1:] or rounds), strict=True)
    seconds = statistics.median(statistics.median(s for _, s in case) for case in by_case)
    return Result(query.cases, seconds=seconds, answers=[rows for rows, _ in rounds[0]])


def measure(db: Engine, engine: str, query: Query) -> Result:
    text, reset = query.text[engine], query.reset.get(engine, [])
    forms = [[(text, params) for params in query.cases]]
    if engine == "ladybug" and query.cases[0]:  # It plans some queries better with literals.
        forms.append([(inline(text, params), {}) for params in query.cases])
    results = [timed(db, query, runs, reset) for runs in forms]
    return min(results, key=lambda result: (result.status != "ok", result.seconds))


def main() -> int:
    args = arguments()
    settings = {key: getattr(args, key) for key in ("copies", "threads", "clock", "sets", "seed")}
    earlier = json.loads(args.reuse.read_text()) if args.reuse else None
    if earlier and earlier["settings"] != settings:
        sys.exit(f"{args.reuse} was measured with other settings: {earlier['settings']}")
    network = read_snb(args.snb)
    sampler = Sampler(network)
    chosen = queries(args.snb, args.lsqb, sampler, sampler.draw(args.sets, args.seed))
    if args.only:
        only = set(args.only.lower().split(","))
        if unknown := only - {word for q in chosen for word in (q.name.lower(), q.group)}:
            sys.exit(f"no such query or group: {', '.join(unknown)}")
        chosen = [query for query in chosen if only & {query.name.lower(), query.group}]
    limits = Limits(args.threads, args.clock, args.timeout, args.memory)
    measured: dict[str, Results] = {}
    with contextlib.ExitStack() as stack:
        data = args.data or Path(stack.enter_context(tempfile.TemporaryDirectory()))
        data.mkdir(parents=True, exist_ok=True)
        opened: dict[Path, Engine] = {}

        def run(engine: str, query: Query) -> Result:
            store = loaded(query.store(engine), data, network, args)
            if query.reset:  # A query that writes gets a copy, so the kept store never changes.
                with tempfile.TemporaryDirectory(dir=data) as scratch:
                    copy = Path(shutil.copytree(store, Path(scratch, "store")))
                    with ENGINES[engine](copy, limits) as db:
                        return measure(db, engine, query)
            if store not in opened:
                opened[store] = stack.enter_context(ENGINES[engine](store, limits))
            return measure(opened[store], engine, query)

        report.line(f"{args.clock} time", "Chronicle ms", "Ladybug ms", "ratio")
        for query in chosen:
            results = measured[query.name] = {}
            for engine in query.text:
                recorded = earlier and earlier["queries"].get(query.name, {}).get(engine)
                if engine == "ladybug" and recorded and recorded["cases"] == query.cases:
                    results[engine] = Result(**recorded)
                elif engine in args.engines.split(","):
                    results[engine] = run(engine, query)
            report.row(query, results, report.judge(query, results))
    report.summary(chosen, measured)
    if args.json:
        output = {"settings": settings, "queries": measured}
        args.json.write_text(json.dumps(output, default=asdict) + "\n")
    return int(any(r.status != "ok" for results in measured.values() for r in results.values()))


if __name__ == "__main__":
    sys.exit(main())
