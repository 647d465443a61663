"""Summarises the episodes of a run. Each task counts once, however often it was repeated."""

from __future__ import annotations

import math
import random
from collections import defaultdict
from statistics import fmean
from typing import Any

ARMS = ("baseline", "chronicle")
RESAMPLES = 2000


def sign_test(better: int, worse: int) -> float:
    """Returns the exact two-sided probability of so uneven a split if neither arm were better."""
    tail = sum(math.comb(better + worse, k) for k in range(min(better, worse) + 1))
    return min(1.0, 2 * tail / (1 << (better + worse)))


def report(setup: dict[str, Any], episodes: list[dict[str, Any]]) -> str:
    scored = {(e["task"], e["repeat"], e["arm"]): e for e in episodes if e["score"] is not None}
    pairs: dict[str, list[list[dict[str, Any]]]] = defaultdict(list)
    for task, repeat in sorted({key[:2] for key in scored}):
        if all((task, repeat, arm) in scored for arm in ARMS):
            pairs[task].append([scored[task, repeat, arm] for arm in ARMS])
    done, planned = sum(map(len, pairs.values())), len(setup["tasks"]) * setup["repeats"]
    lines = [
        f"Environment {setup['environment']}, agent {setup['agent']}, {setup['version']}, "
        f"at most {setup['max_steps']} steps",
        f"{done} of {planned} pairs are complete, over {len(pairs)} tasks.",
    ]
    if not pairs:
        return "\n".join([*lines, "There is no result."])

    def by_task(side: int, key: str) -> list[float]:
        return [fmean(pair[side][key] for pair in repeats) for repeats in pairs.values()]

    for side, arm in enumerate(ARMS):
        score, steps = fmean(by_task(side, "score")), fmean(by_task(side, "steps"))
        errors = sum(bool(pair[side]["error"]) for repeats in pairs.values() for pair in repeats)
        lines.append(f"{arm:<10} score {score:.3f}  steps {steps:.1f}  agent errors {errors}")
    gains = [b - a for a, b in zip(by_task(0, "score"), by_task(1, "score"), strict=True)]
    rng = random.Random(0)
    means = sorted(fmean(rng.choices(gains, k=len(gains))) for _ in range(RESAMPLES))
    low, high = means[RESAMPLES // 40], means[-1 - RESAMPLES // 40]
    better, worse = sum(gain > 0 for gain in gains), sum(gain < 0 for gain in gains)
    lines.append(
        f"difference {fmean(gains):+.3f} (95% bootstrap interval {low:+.3f} to {high:+.3f}); "
        f"better on {better}, worse on {worse}, sign test p = {sign_test(better, worse):.3f}"
    )
    return "\n".join(lines)
