"""Lists the queries: LDBC's and LSQB's from their checkouts, and shapes that are easily slow."""

import re
from dataclasses import dataclass, field
from pathlib import Path

from dialect import adapt
from engines import Params, Rows
from parameters import Sampler

SAME_ADDRESS = "MATCH (c:Comment) WHERE c.locationIP = p.locationIP"
SHAPES = {
    "join": "MATCH (a:Person), (b:Person) WHERE a.birthday = b.birthday RETURN count(*)",
    "join_optional": """MATCH (a:Person)
        OPTIONAL MATCH (b:Person) WHERE b.birthday = a.birthday AND b.gender = 'female'
        RETURN count(*), count(b.id)""",
    "join_exists": f"MATCH (p:Person) WHERE EXISTS {{ {SAME_ADDRESS} }} RETURN count(*)",
    "join_not_exists": f"MATCH (p:Person) WHERE NOT EXISTS {{ {SAME_ADDRESS} }} RETURN count(*)",
    "join_map": "MATCH (a:Person) MATCH (b:Person {locationIP: a.locationIP}) RETURN count(*)",
    "merge": "UNWIND range(1, 20000) AS i MERGE (m:Merged {k: i}) RETURN count(*), sum(m.k)",
    "edge_lookups": """UNWIND $dates AS day MATCH ()-[k:KNOWS]->() WHERE k.creationDate = day
        RETURN count(*)""",
    "shared_neighbour": """MATCH (:Person)-[:HAS_INTEREST]->(:Tag)<-[:HAS_INTEREST]-(:Person)
        RETURN count(*)""",
    "three_optionals": """MATCH (p:Person)
        OPTIONAL MATCH (p)-[:KNOWS]-(f:Person)
        OPTIONAL MATCH (p)-[:HAS_INTEREST]->(t:Tag)
        OPTIONAL MATCH (p)<-[:HAS_MEMBER]-(g:Forum)
        RETURN p.id AS id, count(DISTINCT f) AS friends, count(DISTINCT t) AS tags,
          count(DISTINCT g) AS forums
        ORDER BY friends DESC, id LIMIT 20""",
    "shortest_to_all": """MATCH (a:Person {id: $personId}), (b:Person) WHERE a <> b
        MATCH p = shortestPath((a)-[:KNOWS*]-(b))
        RETURN length(p) AS hops, count(*) ORDER BY hops""",
    "constant_subquery": """MATCH (p:Person)
        WHERE size(p.email) > COUNT { (:Company {name: $companyName}) } RETURN count(*)""",
}
# Ladybug's own wording, where the rules of `dialect` do not give its best.
LADYBUG = {
    # A Ladybug pattern may use one edge twice, and subtracting is faster than filtering.
    "shared_neighbour": """MATCH (:Person)-[:HAS_INTEREST]->(:Tag)<-[:HAS_INTEREST]-(:Person)
        WITH count(*) AS walks MATCH (:Person)-[:HAS_INTEREST]->(:Tag)
        WITH walks, count(*) AS edges RETURN walks - edges""",
    "shortest_to_all": """MATCH (a:Person {id: $personId})-[p:KNOWS* SHORTEST]-(b:Person)
        WHERE a.id <> b.id RETURN length(p) AS hops, count(*) ORDER BY hops""",
}
# These run untimed before each run of a query that writes.
RESETS = {
    "merge": {
        "chronicle": ["MATCH (m:Merged) DELETE m"],
        "ladybug": ["DROP TABLE IF EXISTS Merged", "CREATE NODE TABLE Merged(k INT64 PRIMARY KEY)"],
    }
}


@dataclass
class Query:
    name: str
    group: str
    text: dict[str, str]  # An engine that cannot express the query is absent.
    cases: list[Params]
    expected: list[Rows] | None = None
    reset: dict[str, list[str]] = field(default_factory=dict)

    def store(self, engine: str) -> str:
        if self.group == "example":
            return f"{engine}-example"
        return "ladybug-lsqb" if (engine, self.group) == ("ladybug", "lsqb") else engine


def cases(query: str, drawn: list[Params]) -> list[Params]:
    names = sorted(set(re.findall(r"\$(\w+)", query)))
    return [{name: params[name] for name in names} for params in drawn] if names else [{}]


def queries(snb: Path, lsqb: Path, sampler: Sampler, drawn: list[Params]) -> list[Query]:
    found = []
    for prefix, kind, count in (("IC", "complex", 14), ("IS", "short", 7)):
        for n in range(1, count + 1):
            cypher = (snb / f"cypher/queries/interactive-{kind}-{n}.cypher").read_text()
            text = {"chronicle": cypher, "ladybug": adapt(cypher)}
            query = Query(f"{prefix}{n}", "interactive", text, cases(cypher, drawn))
            if query.name == "IC14":  # Ladybug has no pattern comprehensions.
                del text["ladybug"]
                query.expected = [sampler.weighted_paths(params) for params in query.cases]
            found.append(query)
    lines = (lsqb / "expected-output/expected-output.csv").read_text().splitlines()
    counts = {row[3]: int(row[5]) for row in (s.split("\t") for s in lines) if row[2] == "example"}
    for number, total in counts.items():
        folders = {"chronicle": "cypher", "ladybug": "kuzu"}
        text = {e: (lsqb / f / f"q{number}.cypher").read_text() for e, f in folders.items()}
        found.append(Query(f"LSQB{number}", "lsqb", text, [{}]))
        found.append(Query(f"example{number}", "example", text, [{}], [[[total]]]))
    for name, cypher in SHAPES.items():
        text = {"chronicle": cypher, "ladybug": LADYBUG.get(name) or adapt(cypher)}
        found.append(Query(name, "shapes", text, cases(cypher, drawn), reset=RESETS.get(name, {})))
    groups = ["interactive", "lsqb", "shapes", "example"]
    return sorted(found, key=lambda query: groups.index(query.group))
