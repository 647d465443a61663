"""Measures recall, speed and size of Chronicle's vector index, usearch and sqlite-vec."""

import argparse
import json
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

EXAMPLE = Path(__file__).resolve().parents[2] / "target/release/examples/vectors"
TOP = 10
BATCH = 50_000
# Scores closer than this are a tie, which duplicates among the vectors make common.
TIE = 1e-6

Matrix = Any


@dataclass
class Task:
    vectors_file: Path
    queries_file: Path
    vectors: Matrix
    queries: Matrix
    k: int
    example: Path


@dataclass
class Outcome:
    build_seconds: float
    disk_bytes: int
    milliseconds: list[float]
    rows: list[list[int]]


def unit(vectors: Matrix) -> Matrix:
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)


def batches(vectors: Matrix) -> Iterator[tuple[int, Matrix]]:
    for start in range(0, len(vectors), BATCH):
        yield start, np.asarray(vectors[start : start + BATCH])


def size(folder: Path) -> int:
    return sum(file.stat().st_size for file in folder.rglob("*") if file.is_file())


def timed(task: Task, search: Callable[[Matrix], list[int]]) -> tuple[list[float], list[list[int]]]:
    milliseconds, rows = [], []
    for query in task.queries:
        began = time.perf_counter()
        rows.append(search(query))
        milliseconds.append((time.perf_counter() - began) * 1e3)
    return milliseconds, rows


def chronicle(task: Task, folder: Path) -> Outcome:
    def run(*arguments: object) -> list[Any]:
        command = [str(part) for part in (task.example, folder, *arguments)]
        output = subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout
        return [json.loads(line) for line in output.splitlines()]

    count, dimensions = task.vectors.shape
    run("invent", count)
    run("define", dimensions, "benchmark")
    seconds = run("fill", task.vectors_file, BATCH)[0]["seconds"]
    found = run("query", task.queries_file, task.k)
    # The first row goes to the node with the highest id.
    rows = [[count - 1 - node for node in it["nodes"]] for it in found]
    return Outcome(seconds, size(folder / "vectors"), [it["ms"] for it in found], rows)


def usearch(task: Task, folder: Path, dtype: str = "f16") -> Outcome:
    from usearch.index import Index

    began = time.perf_counter()
    index = Index(ndim=task.vectors.shape[1], metric="cos", dtype=dtype)
    for start, batch in batches(task.vectors):
        index.add(np.arange(start, start + len(batch)), batch, threads=1)
    index.save(str(folder / "index"))
    seconds = time.perf_counter() - began

    def search(query: Matrix) -> list[int]:
        return [int(key) for key in index.search(query, task.k, threads=1).keys]

    return Outcome(seconds, size(folder), *timed(task, search))


def sqlite_vec(task: Task, folder: Path) -> Outcome:
    # Many builds of Python have an sqlite3 module that cannot load extensions.
    from apsw import Connection
    from sqlite_vec import loadable_path

    began = time.perf_counter()
    db = Connection(str(folder / "index"))
    db.enable_load_extension(True)
    db.load_extension(loadable_path())
    column = f"v float[{task.vectors.shape[1]}] distance_metric=cosine"
    db.execute(f"CREATE VIRTUAL TABLE items USING vec0({column})")
    for start, batch in batches(task.vectors):
        rows = enumerate((vector.tobytes() for vector in batch), start)
        with db:
            db.executemany("INSERT INTO items (rowid, v) VALUES (?, ?)", rows)
    seconds = time.perf_counter() - began

    def search(query: Matrix) -> list[int]:
        nearest = "SELECT rowid FROM items WHERE v MATCH ? AND k = ? ORDER BY distance"
        return [row for (row,) in db.execute(nearest, (query.tobytes(), task.k))]

    return Outcome(seconds, size(folder), *timed(task, search))


ENGINES: dict[str, Callable[[Task, Path], Outcome]] = {
    "chronicle": chronicle,
    "usearch-f16": usearch,
    "usearch-i8": lambda task, folder: usearch(task, folder, "i8"),
    "sqlite-vec": sqlite_vec,
}


def tenth_best(task: Task) -> Matrix:
    """Returns the exact cosine of the tenth nearest vector to each query."""
    best = np.full((len(task.queries), TOP), -np.inf, dtype=np.float32)
    for _, batch in batches(task.vectors):
        scores = np.hstack([best, unit(task.queries) @ unit(batch).T])
        best = np.partition(scores, -TOP, axis=1)[:, -TOP:]
    return best.min(axis=1)


def recall(task: Task, rows: list[list[int]], least: Matrix) -> float:
    hits = 0
    for query, found, bar in zip(task.queries, rows, least, strict=True):
        hits += int((unit(task.vectors[found[:TOP]]) @ unit(query) >= bar - TIE).sum())
    return hits / (TOP * len(rows))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("vectors", type=Path, help="a .npy matrix of float32")
    parser.add_argument("queries", type=Path, help="another, of the same width")
    parser.add_argument("-k", type=int, default=TOP, help="how many results a search asks for")
    parser.add_argument("--engines", nargs="+", choices=ENGINES, default=list(ENGINES))
    parser.add_argument("--example", type=Path, default=EXAMPLE, help="the built Rust example")
    given = parser.parse_args()
    vectors, queries = np.load(given.vectors, mmap_mode="r"), np.load(given.queries)
    if any(it.dtype != np.float32 or it.ndim != 2 for it in (vectors, queries)):
        parser.error("both files must hold a matrix of float32")
    task = Task(given.vectors, given.queries, vectors, queries, given.k, given.example)
    least = tenth_best(task)
    print("| Engine | Recall@10 | Median ms | p95 ms | Build s | Disk MB | Bytes a vector |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    for name in given.engines:
        with tempfile.TemporaryDirectory() as folder:
            it = ENGINES[name](task, Path(folder))
        median, p95 = np.percentile(it.milliseconds, [50, 95])
        print(
            f"| {name} | {recall(task, it.rows, least):.3f} | {median:.2f} | {p95:.2f} "
            f"| {it.build_seconds:.1f} | {it.disk_bytes / 1e6:.1f} "
            f"| {it.disk_bytes / len(vectors):.0f} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
