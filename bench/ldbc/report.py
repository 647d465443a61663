"""Compares the answers and prints the times."""

import json
import statistics
from dataclasses import dataclass, field
from typing import Any

from engines import Params, Rows
from workload import Query


@dataclass
class Result:
    cases: list[Params]
    status: str = "ok"
    seconds: float = 0
    answers: list[Rows] = field(default_factory=list)
    detail: str = ""


Results = dict[str, Result]


def collected(value: Any) -> Any:
    """A collected list has no order, and Ladybug gives its items one type: text."""
    if not isinstance(value, list):
        return value
    return sorted(
        json.dumps([v if v is None else str(v) for v in item] if isinstance(item, list) else item)
        for item in value
    )


def canonical(query: Query, rows: Rows) -> Rows:
    if query.name == "IC14":  # Paths of equal weight come in any order.
        return [[row[1] for row in rows], *sorted(rows)]
    return [[collected(value) for value in row] for row in rows]


def judge(query: Query, results: Results) -> str:
    """Marks wrong answers. Returns a remark if the answers prove less than they should."""
    peer = results.get("ladybug")
    expected = query.expected or (peer.answers if peer and peer.status == "ok" else None)
    if expected is None:
        return "unchecked"
    for result in results.values():
        for params, got, right in zip(query.cases, result.answers, expected, strict=False):
            if result.status == "ok" and canonical(query, got) != canonical(query, right):
                result.status = "WRONG"
                result.detail = f"with {params} got {got}, expected {right}"
    return "" if all(expected) else "some answers are empty"


def ratio(results: Results) -> float | None:
    if len(results) < 2 or any(result.status != "ok" for result in results.values()):
        return None
    return results["chronicle"].seconds / results["ladybug"].seconds


def cell(query: Query, engine: str, results: Results) -> str:
    if engine not in query.text:
        return "cannot run"
    if engine not in results:
        return "-"
    result = results[engine]
    return f"{result.seconds * 1000:.2f}" if result.status == "ok" else result.status


def line(name: str, chronicle: str, ladybug: str, share: str, remark: str = "") -> None:
    print(f"{name:<18} {chronicle:>12} {ladybug:>12} {share:>8}  {remark}".rstrip(), flush=True)


def row(query: Query, results: Results, remark: str) -> None:
    share = ratio(results)
    cells = (cell(query, "chronicle", results), cell(query, "ladybug", results))
    line(query.name, *cells, f"{share:.3f}" if share else "", remark)
    for engine, result in results.items():
        if result.status != "ok" and result.detail:
            print(f"    {engine}: {result.detail[:1500]}")


def summary(queries: list[Query], measured: dict[str, Results]) -> None:
    print()
    for group in dict.fromkeys(query.group for query in queries):
        names = [query.name for query in queries if query.group == group]
        failed = [n for n in names if any(r.status != "ok" for r in measured[n].values())]
        ratios = {name: share for name in names if (share := ratio(measured[name]))}
        parts = [f"{len(names) - len(failed)} of {len(names)} ran without a failure"]
        if ratios and group != "example":
            worst = max(ratios, key=ratios.__getitem__)
            mean = statistics.geometric_mean(ratios.values())
            parts += [f"geometric mean {mean:.3f} over {len(ratios)}"]
            parts += [f"worst {ratios[worst]:.3f} ({worst})"]
        print(f"{group}: {', '.join(parts)}" + (f"; failed: {' '.join(failed)}" if failed else ""))
    for query in queries:
        if "ladybug" not in query.text and "chronicle" in measured[query.name]:
            alone = cell(query, "chronicle", measured[query.name])
            print(f"{query.name}, Chronicle alone (ms): {alone}")
