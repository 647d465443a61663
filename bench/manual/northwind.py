"""Runs Northwind's LOAD CSV script, and checks the graph's counts against its CSV files."""

import argparse
import csv
import sys
from pathlib import Path

from session import localised, session, statements

# This maps a label to its file and its key.
NODES = {
    "Product": ("products", "productID"),
    "Category": ("categories", "categoryID"),
    "Supplier": ("suppliers", "supplierID"),
    "Customer": ("customers", "customerID"),
    "Order": ("orders", "orderID"),
}
# This maps a type to the file that holds the keys of both its ends, and to their labels.
EDGES = {
    "PART_OF": ("products", "Product", "Category"),
    "SUPPLIES": ("products", "Supplier", "Product"),
    "PURCHASED": ("orders", "Customer", "Order"),
    "ORDERS": ("order-details", "Order", "Product"),
}


def expected_counts(folder: Path) -> dict[str, int]:
    """Maps patterns to the number of matches that each must have."""

    def rows(name: str) -> list[dict[str, str]]:
        with (folder / f"{name}.csv").open(newline="", encoding="utf-8-sig") as file:
            return list(csv.DictReader(file))

    keys = {label: {row[key] for row in rows(file)} for label, (file, key) in NODES.items()}
    nodes = {f"(:{label})": len(found) for label, found in keys.items()}
    edges = {}
    for kind, (file, start, end) in EDGES.items():
        pairs = {(row[NODES[start][1]], row[NODES[end][1]]) for row in rows(file)}
        count = sum(a in keys[start] and b in keys[end] for a, b in pairs)
        edges[f"(:{start})-[:{kind}]->(:{end})"] = count
    return {**nodes, **edges, "()": sum(nodes.values()), "()-->()": sum(edges.values())}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkout", type=Path, help="a checkout of neo4j-graph-examples/northwind")
    checkout = parser.parse_args().checkout
    script, folder = checkout / "scripts/northwind.cypher", checkout / "import"
    if not script.is_file():
        parser.error(f"{script} is missing")
    wrong = False
    with session(folder) as ask:
        for statement in statements(localised(script.read_text("utf-8"), folder)):
            if error := ask(statement, {}).get("error"):
                sys.exit(f"{statement}\n{error['kind']}: {error['message']}")
        for pattern, expected in expected_counts(folder).items():
            [[count]] = ask(f"MATCH {pattern} RETURN count(*)", {})["rows"]
            wrong |= count != expected
            verdict = "ok" if count == expected else f"WRONG, the files have {expected}"
            print(f"{pattern:<40} {count:>6}  {verdict}")
    return int(wrong)


if __name__ == "__main__":
    sys.exit(main())
