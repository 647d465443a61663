"""Serves Ladybug in the protocol of `chronicle query --batch`. Its times leave out the pipe."""

import json
import sys
import time
import warnings
from pathlib import Path
from typing import Any

import ladybug


def main() -> None:
    store, threads, gigabytes = Path(sys.argv[1]), int(sys.argv[2]), int(sys.argv[3])
    store.mkdir(exist_ok=True)
    warnings.simplefilter("ignore", DeprecationWarning)  # It is about `prepare`.
    db = ladybug.Database(
        store / "graph.lbug", buffer_pool_size=gigabytes << 30, max_num_threads=threads
    )
    connection = ladybug.Connection(db, num_threads=threads)
    prepared: dict[str, Any] = {}
    for line in sys.stdin:
        request = json.loads(line)
        query, params = request["query"], request["params"]
        answer: dict[str, Any]
        try:
            if query not in prepared:
                prepared[query] = connection.prepare(query, params)
            wall, cpu = time.perf_counter(), time.process_time()
            rows = connection.execute(prepared[query], params).get_all()
            clocks = {"wall": time.perf_counter() - wall, "cpu": time.process_time() - cpu}
            answer = {"rows": rows, "clocks": clocks}
        except RuntimeError as error:
            answer = {"error": {"message": str(error)}}
        # A sum of integers is a Decimal.
        print(json.dumps(answer, default=int), flush=True)
    connection.close()
    db.close()


if __name__ == "__main__":
    main()
