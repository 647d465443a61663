"""Times how long a million rows take to reach pandas, from Chronicle and from Ladybug."""

import argparse
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import ladybug
import numpy as np
import pandas as pd

import chronicle_graph

# Both databases run the same text.
QUERIES = {
    "numbers": "MATCH (p:person) RETURN p.id AS id, p.age AS age, p.score AS score",
    "mixed": "MATCH (p:person) "
    "RETURN p.id AS id, p.age AS age, p.score AS score, p.name AS name, p.city AS city",
    "one hop": "MATCH (a:person)-[k:knows]->(b:person) "
    "RETURN a.id AS id, b.name AS friend, k.weight AS weight",
}


def generate(rows: int) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Returns synthetic people, and as many relationships between random pairs of them."""
    rng = np.random.default_rng(1)
    letters = rng.integers(ord("a"), ord("z") + 1, (rows, 24), np.uint8).view("S24").ravel()
    names = [it[:n].decode() for it, n in zip(letters, rng.integers(6, 25, rows), strict=True)]
    people = {
        "id": np.arange(rows),
        "age": rng.integers(18, 90, rows),
        "score": rng.random(rows),
        "name": names,
        "city": [f"City {number}" for number in rng.integers(0, 1000, rows)],
    }
    knows = {"a": rng.integers(0, rows, rows), "b": rng.integers(0, rows, rows)}
    return pd.DataFrame(people), pd.DataFrame(knows | {"weight": rng.random(rows)})


def load_chronicle(folder: Path, people: pd.DataFrame, knows: pd.DataFrame) -> None:
    with chronicle_graph.open(folder) as db:
        db.query("CREATE CONSTRAINT FOR (p:person) REQUIRE p.id IS UNIQUE")
        db.load_nodes(people, "person")
        db.load_relationships(
            knows, "knows", start=("a", "person", "id"), end=("b", "person", "id")
        )


def load_ladybug(file: Path, people: pd.DataFrame, knows: pd.DataFrame) -> None:
    with ladybug.Database(file) as db, ladybug.Connection(db) as connection:
        columns = "id INT64 PRIMARY KEY, age INT64, score DOUBLE, name STRING, city STRING"
        connection.execute(f"CREATE NODE TABLE person({columns})")
        connection.execute("CREATE REL TABLE knows(FROM person TO person, weight DOUBLE)")
        for table, frame in {"person": people, "knows": knows}.items():
            frame.to_parquet(path := file.with_name(f"{table}.parquet"))
            connection.execute(f"COPY {table} FROM '{path}'")


def ways(data: Path, rows: int) -> dict[str, Callable[[str], Any]]:
    """Returns Chronicle's way to pandas, and each of Ladybug's."""
    ours = chronicle_graph.open(data / "chronicle", read_only=True)
    theirs = ladybug.Connection(ladybug.Database(data / "ladybug", read_only=True))
    return {
        "Chronicle": lambda text: ours.query(text).to_pandas(),
        "get_as_df": lambda text: theirs.execute(text).get_as_df(),
        "get_as_arrow": lambda text: theirs.execute(text).get_as_arrow().to_pandas(),
        "query_as_arrow": lambda text: theirs.query_as_arrow(text, rows).get_as_arrow().to_pandas(),
    }


def digest(frame: pd.DataFrame) -> tuple[int, list[str], int]:
    """Sums up the rows, in any order."""
    return len(frame), list(frame), int(pd.util.hash_pandas_object(frame, index=False).sum())


def measure(data: Path, rows: int, runs: int) -> bool:
    """Prints the table, and returns whether all the answers agreed."""
    all_ways, agreed = ways(data, rows), True
    print(f"| Query | {' | '.join(all_ways)} | Ratio |\n|{'---|' * (len(all_ways) + 2)}")
    for name, text in QUERIES.items():
        digests = [digest(way(text)) for way in all_ways.values()]
        is_right = digests[0][0] == rows and all(it == digests[0] for it in digests)
        seconds: dict[str, list[float]] = {way: [] for way in all_ways}
        for _ in range(runs):
            for way, to_pandas in all_ways.items():
                start = time.perf_counter()
                frame = to_pandas(text)
                seconds[way].append(time.perf_counter() - start)
                del frame
        ours, *theirs = (statistics.median(times) for times in seconds.values())
        cells = " | ".join(f"{median * 1000:.0f} ms" for median in (ours, *theirs))
        print(f"| {name} | {cells} | {f'{ours / min(theirs):.2f}' if is_right else 'WRONG'} |")
        agreed &= is_right
    return agreed


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--runs", type=int, default=9, help="timed runs of each query")
    parser.add_argument("--data", type=Path, help="a folder that keeps the loaded stores")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        data = (options.data or Path(scratch)) / str(options.rows)
        if not data.exists():
            data.mkdir(parents=True)
            frames = generate(options.rows)
            for name, load in {"chronicle": load_chronicle, "ladybug": load_ladybug}.items():
                start = time.perf_counter()
                load(data / name, *frames)
                print(f"{name} loaded in {time.perf_counter() - start:.1f} s", file=sys.stderr)
        sys.exit(0 if measure(data, options.rows, options.runs) else 1)


if __name__ == "__main__":
    main()
