#!/usr/bin/env python3
"""What does search by meaning cost after a year?

    meaning.py FOLDER [--sample 8000]

FOLDER is one that `year.py --keep` made, and its history gains a vector for each passage. The model
would need hours for them all. So it embeds a random sample, and each passage gets a stand-in that
is mixed from three of those. The stand-ins have the mean and the spread of the real vectors, but
nothing to do with their passages. The tasks are embedded by the model.

The script prints the size of the vectors, the index's recall, and the times of `year.py`'s calls.
It leaves `vectors.npy` and `queries.npy` in FOLDER, for `bench/vectors/compare.py`.

It needs numpy, the binary in $CHRONICLE_BIN, and the engine's example `vectors` built beside it.
"""

import argparse
import json
import subprocess
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from workdays import Worker
from year import BINARY, environment, look_back, use

Vectors: TypeAlias = NDArray[np.float32]
EXAMPLE = Path(BINARY).parent / "examples/vectors"
CHUNK = 50_000
TOP = 10


def output(home: Path, *command: str | Path, stdin: str = "") -> list[Any]:
    """Runs a command that prints lines of JSON."""
    text = subprocess.check_output(command, env=environment(home), input=stdin, text=True)
    return [json.loads(line) for line in text.splitlines()]


def ask(home: Path, query: str, each: list[dict[str, Any]]) -> list[Any]:
    """Runs a query once for each set of parameters, and returns the first column of all rows."""
    lines = "".join(json.dumps({"query": query, "params": params}) + "\n" for params in each)
    replies = output(home, BINARY, "query", "--batch", stdin=lines)
    return [row[0] for reply in replies for row in reply["rows"]]


def mix(real: Vectors, count: int, rng: np.random.Generator) -> Vectors:
    mean = real.mean(axis=0)
    weights = np.array([0.8, 0.48, 0.36], np.float32)
    parts = (real - mean)[rng.integers(len(real), size=(len(weights), count))]
    mixed: Vectors = mean + np.tensordot(weights, parts, axes=1)
    mixed /= np.linalg.norm(mixed, axis=1, keepdims=True)
    return mixed


def megabytes(folder: Path) -> float:
    return sum(path.stat().st_blocks for path in folder.rglob("*")) * 512 / 1e6


def fill(folder: Path, tasks: list[str], sample: int) -> None:
    home, rng = folder / "year", np.random.default_rng(1)
    store = home / "store"
    subprocess.run([BINARY, "models", "pull", "meaning"], env=environment(home), check=True)
    dimensions = ask(home, "CALL meaning.embed('') YIELD vector RETURN size(vector)", [{}])[0]
    listing = subprocess.check_output([BINARY, "models", "--json"], env=environment(home))
    model = json.loads(listing)["models"][0]["id"]
    ids = ask(home, "MATCH (p:passage) RETURN id(p) ORDER BY id(p) DESC", [{}])
    embed = "CALL meaning.embed({}) YIELD vector RETURN vector"
    of_passage = "MATCH (p) WHERE id(p) = $id " + embed.format("p.text")
    chosen = rng.choice(ids, sample, replace=False).tolist()
    real = np.array(ask(home, of_passage, [{"id": node} for node in chosen]), np.float32)
    queries = np.array(ask(home, embed.format("$t"), [{"t": task} for task in tasks]), np.float32)
    np.save(folder / "queries.npy", queries)

    shape, path = (len(ids), dimensions), folder / "vectors.npy"
    vectors = np.lib.format.open_memmap(path, "w+", np.float32, shape)
    cosines = np.empty((len(queries), len(ids)), np.float32)
    for start in range(0, len(ids), CHUNK):
        chunk = mix(real, min(CHUNK, len(ids) - start), rng)
        vectors[start : start + CHUNK] = chunk
        cosines[:, start : start + CHUNK] = queries @ chunk.T
    vectors.flush()

    before = megabytes(store)
    output(home, EXAMPLE, store, "define", str(dimensions), model)
    output(home, EXAMPLE, store, "fill", path, str(CHUNK))
    added = megabytes(store) - before
    print(f"{len(ids):,} vectors add {added:.0f} MB to {before:.0f} MB ({added / before:.0%})")
    found = output(home, EXAMPLE, store, "query", folder / "queries.npy", str(TOP))
    exact = ({ids[at] for at in np.argpartition(-row, TOP)[:TOP]} for row in cosines)
    shares = [len(best & set(it["nodes"])) / TOP for best, it in zip(exact, found, strict=True)]
    median = np.median([it["ms"] for it in found])
    print(f"the index finds {np.mean(shares):.3f} of the exact top ten, in {median:.1f} ms")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("folder", type=Path)
    parser.add_argument("--sample", type=int, default=8000, help="passages that are embedded")
    args = parser.parse_args()
    asked = json.loads((args.folder / "questions.json").read_text())
    if not (args.folder / "year/store/vectors").exists():
        fill(args.folder, sorted({task for task, _ in asked}), args.sample)
    look_back(args.folder / "year")
    use(args.folder / "year", Worker(), asked, idle=True)


if __name__ == "__main__":
    main()
