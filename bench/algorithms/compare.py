"""Compares Chronicle's graph algorithms with networkx. It exits with 1 if any answer differs."""

import argparse
import json
import math
import random
import statistics
import subprocess
import sys
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import networkx as nx  # type: ignore[import-untyped,import-not-found,unused-ignore]

# How far Louvain's modularity may fall below the median of networkx's runs.
MODULARITY_MARGIN = 0.02
LOUVAIN_RUNS = 9
TOP = 5


class Chronicle:
    """A database in memory, in a process of its own."""

    def __init__(self, binary: str) -> None:
        command = [binary, "query", "--db", ":memory:", "--batch", "--timeout", "0"]
        self.process = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
        )

    def rows(self, query: str, **params: Any) -> list[list[Any]]:
        assert self.process.stdin and self.process.stdout
        print(json.dumps({"query": query, "params": params}), file=self.process.stdin, flush=True)
        reply = json.loads(self.process.stdout.readline())
        if "error" in reply:
            raise RuntimeError(f"{query}: {reply['error']}")
        return list(reply["rows"])

    def load(self, graph: nx.MultiDiGraph) -> None:
        self.rows("MATCH (n) DETACH DELETE n")
        self.rows("UNWIND $nodes AS i CREATE (:N {i: i})", nodes=list(graph))
        self.rows(
            "UNWIND $edges AS e MATCH (a:N {i: e[0]}), (b:N {i: e[1]}) "
            "CREATE (a)-[:E {w: e[2]}]->(b)",
            edges=list(graph.edges(data="w")),
        )


@dataclass
class Case:
    """A loaded graph, as one choice of direction and weights shows it."""

    db: Chronicle
    graph: nx.MultiGraph
    options: dict[str, Any]

    def per_node(self, procedure: str, column: str, **more: Any) -> dict[int, Any]:
        query = f"CALL graph.{procedure}($options) YIELD node, {column} RETURN node.i, {column}"
        return dict(self.db.rows(query, options=self.options | more))

    def groups(self, procedure: str, column: str) -> set[frozenset[int]]:
        members = defaultdict(set)
        for node, group in self.per_node(procedure, column).items():
            members[group].add(node)
        return set(map(frozenset, members.values()))

    def simple(self) -> nx.Graph:
        """Returns the graph with the lightest of each set of parallel edges."""
        simple = nx.DiGraph() if self.graph.is_directed() else nx.Graph()
        simple.add_nodes_from(self.graph)
        simple.add_weighted_edges_from(
            sorted(self.graph.edges(data="w"), key=lambda edge: -edge[2]), "w"
        )
        return simple


def graphs(seeds: int) -> Iterator[tuple[str, nx.MultiDiGraph]]:
    for make in (
        nx.karate_club_graph,
        nx.les_miserables_graph,
        nx.florentine_families_graph,
        nx.davis_southern_women_graph,
    ):
        real, graph = nx.convert_node_labels_to_integers(make()), nx.MultiDiGraph()
        graph.add_nodes_from(real)
        graph.add_weighted_edges_from(real.edges(data="weight", default=1), "w")
        yield make.__name__, graph
    for seed in range(seeds):
        rng, graph = random.Random(seed), nx.MultiDiGraph()
        size = rng.randint(2, 80)
        graph.add_nodes_from(range(size))
        # Small integers make ties between paths, and fractions make none.
        for _ in range(rng.randint(1, 4 * size)):
            weight = rng.randint(1, 4) if seed % 2 else rng.uniform(0.1, 5)
            graph.add_edge(rng.randrange(size), rng.randrange(size), w=weight)
        yield f"random graph {seed}", graph


def cases(db: Chronicle, stored: nx.MultiDiGraph) -> Iterator[Case]:
    for direction in ("OUTGOING", "INCOMING", "BOTH"):
        for weight in (None, "w"):
            graph = nx.MultiGraph() if direction == "BOTH" else nx.MultiDiGraph()
            graph.add_nodes_from(stored)
            for a, b, w in stored.edges(data="w"):
                graph.add_edge(
                    *((b, a) if direction == "INCOMING" else (a, b)), w=w if weight else 1
                )
            yield Case(db, graph, {"direction": direction, "weight": weight})


def difference(found: dict[Any, float], expected: dict[Any, float]) -> float:
    if found.keys() != expected.keys():
        return math.inf
    return max((abs(found[key] - expected[key]) for key in found), default=0.0)


def pagerank(case: Case) -> float:
    expected = nx.pagerank(case.graph, weight="w", tol=1e-13, max_iter=1000)
    return difference(case.per_node("globalPagerank", "rank"), expected)


def components(case: Case) -> float:
    weak = list(nx.connected_components(case.graph.to_undirected()))
    strong = nx.strongly_connected_components(case.graph) if case.graph.is_directed() else weak
    found = [case.groups(name, "component") for name in ("components", "strongComponents")]
    return float(found != [set(map(frozenset, groups)) for groups in (weak, strong)])


def louvain(case: Case) -> float | None:
    if case.graph.is_directed():
        return None
    runs = [
        nx.community.louvain_communities(case.graph, "w", seed=seed) for seed in range(LOUVAIN_RUNS)
    ]
    found, *theirs = (
        nx.community.modularity(case.graph, it, "w")
        for it in [case.groups("louvain", "community"), *runs]
    )
    return float(statistics.median(theirs) - found)


def betweenness(case: Case) -> float:
    return max(
        difference(
            case.per_node("betweenness", "score", normalized=normalized),
            nx.betweenness_centrality(
                case.simple(), normalized=normalized, weight=case.options["weight"]
            ),
        )
        for normalized in (False, True)
    )


def shortest_paths(case: Case) -> float:
    query = """MATCH (a) CALL graph.shortestPaths(a, $options) YIELD node, cost, path
               RETURN a.i, node.i, cost, [n IN nodes(path) | n.i]"""
    rows, simple = case.db.rows(query, options=case.options), case.simple()
    expected = {
        (a, b): cost
        for a, costs in nx.all_pairs_dijkstra_path_length(simple, weight="w")
        for b, cost in costs.items()
    }
    stated = {(a, b): cost for a, b, cost, _ in rows}
    walked = {(path[0], path[-1]): nx.path_weight(simple, path, "w") for *_, path in rows}
    query = """MATCH (a:N {i: 0}), (b) CALL graph.shortestPath(a, b, $options) YIELD cost
               RETURN b.i, cost"""
    single = dict(case.db.rows(query, options=case.options))
    from_first = {b: cost for (a, b), cost in expected.items() if a == 0}
    return max(
        difference(stated, expected), difference(walked, expected), difference(single, from_first)
    )


def similarity(case: Case) -> float | None:
    """networkx has only Jaccard's measure, on undirected graphs without weights or loops."""
    if case.options["weight"]:
        return None
    simple, worst = case.simple(), 0.0
    near = {node: set(simple[node]) for node in simple}
    metrics: dict[str, Callable[[int, int], float]] = {
        "jaccard": lambda a, b: len(near[a] & near[b]) / len(near[a] | near[b]),
        "overlap": lambda a, b: len(near[a] & near[b]) / min(len(near[a]), len(near[b])),
        "cosine": lambda a, b: len(near[a] & near[b]) / math.sqrt(len(near[a]) * len(near[b])),
    }
    if not simple.is_directed() and not nx.number_of_selfloops(simple):
        metrics["jaccard"] = lambda a, b: next(nx.jaccard_coefficient(simple, [(a, b)]))[2]
    for metric, score in metrics.items():
        query = """CALL graph.similarity($options) YIELD node, other, similarity
                   RETURN node.i, other.i, similarity"""
        found = defaultdict(list)
        for a, b, value in case.db.rows(
            query, options=case.options | {"metric": metric, "topK": TOP}
        ):
            found[a].append(value)
            worst = max(worst, abs(value - score(a, b)))
        for a in simple:
            best = sorted(
                (score(a, b) for b in simple if a != b and near[a] & near[b]), reverse=True
            )[:TOP]
            worst = max(worst, difference(dict(enumerate(found[a])), dict(enumerate(best))))
    return worst


# Each check returns how far Chronicle is from networkx, or None if it does not apply to the case.
TOLERANCES: dict[Callable[[Case], float | None], float] = {
    pagerank: 1e-6,
    components: 0,
    louvain: MODULARITY_MARGIN,
    betweenness: 1e-9,
    shortest_paths: 1e-9,
    similarity: 1e-9,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", help="the chronicle program")
    parser.add_argument("--seeds", type=int, default=20, help="the number of random graphs")
    arguments = parser.parse_args()
    db, errors, failed = Chronicle(arguments.binary), defaultdict(list), False
    with db.process:
        db.rows("CREATE INDEX FOR (n:N) ON (n.i)")
        for name, graph in graphs(arguments.seeds):
            db.load(graph)
            for case in cases(db, graph):
                for check, tolerance in TOLERANCES.items():
                    if (error := check(case)) is None:
                        continue
                    errors[check].append(error)
                    if not error <= tolerance:
                        failed = True
                        print(
                            f"{check.__name__} is off by {error:.3g} on {name} with {case.options}"
                        )
    print(f"{'check':15} {'cases':>5} {'mean':>10} {'worst':>10} {'allowed':>8}")
    for check, tolerance in TOLERANCES.items():
        count, mean, worst = len(errors[check]), statistics.mean(errors[check]), max(errors[check])
        print(f"{check.__name__:15} {count:5} {mean:10.2g} {worst:10.2g} {tolerance:8.2g}")
    sys.exit(failed)


if __name__ == "__main__":
    main()
