"""Reads a social network from either checkout, as one table for each kind of node and edge."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

# Copy n of a person, forum or message has its id plus n times this.
STRIDE = 10**14
COPIED = {"Person", "Forum", "Post", "Comment"}
PARENT = {
    **dict.fromkeys(("Post", "Comment"), "Message"),
    **dict.fromkeys(("City", "Country", "Continent"), "Place"),
    **dict.fromkeys(("Company", "University"), "Organisation"),
}

Row = list[str]


@dataclass
class Table:
    """A row holds one id for each of `kinds` (a node's, or an edge's two) and then `columns`."""

    kinds: tuple[str, ...]
    verb: str = ""
    columns: dict[str, str] = field(default_factory=dict)
    rows: list[Row] = field(default_factory=list)

    @property
    def name(self) -> str:
        return f"_{self.verb}_".join(self.kinds)

    @property
    def type(self) -> str:
        return re.sub("(?=[A-Z])", "_", self.verb).upper()

    def copied(self, copies: int) -> Iterator[Row]:
        fresh = [i for i, kind in enumerate(self.kinds) if kind in COPIED]
        for copy in range(copies if fresh else 1):
            for original in self.rows:
                row = original.copy()
                for i in fresh:
                    row[i] = str(int(row[i]) + copy * STRIDE)
                yield row


Network = dict[str, Table]


def rows(path: Path) -> list[Row]:
    return [line.split("|") for line in path.read_text("utf-8").split("\n")[1:] if line]


def read_snb(checkout: Path) -> Network:
    """Places and organisations are split by their label, and so are the edges that touch them."""
    network: Network = {}
    kind_of: dict[tuple[str, str], str] = {}
    lines = (checkout / "cypher/scripts/headers.txt").read_text().splitlines()
    for line in sorted(lines, key=lambda line: ":START_ID" in line):
        file, header = line.split()
        spaces = re.findall(r"ID\((\w+)\)", header)
        cells = header.split("|")
        label = cells.index(":LABEL") if ":LABEL" in cells else None
        columns = dict(cell.split(":") for cell in cells[len(spaces) :] if cell != ":LABEL")
        verb = file.split("_")[1] if len(spaces) == 2 else ""
        for row in rows(checkout / f"cypher/test-data/vanilla/{file}_0_0.csv"):
            if not verb:
                kind_of[spaces[0], row[0]] = row.pop(label).title() if label else spaces[0]
            table = Table(tuple(kind_of[end] for end in zip(spaces, row, strict=False)), verb)
            table.columns = columns
            network.setdefault(table.name, table).rows.append(row)
    return network


def read_lsqb_example(checkout: Path) -> Network:
    network: Network = {}
    for path in sorted((checkout / "data/social-network-sfexample-projected-fk").glob("*.csv")):
        parts = path.stem.split("_")
        network[path.stem] = Table(tuple(parts[::2]), "".join(parts[1:2]), rows=rows(path))
    return network
