"""Loads a network into Chronicle and into Ladybug."""

import csv
import re
import subprocess
import tempfile
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

from engines import CHRONICLE, Chronicle, Ladybug, Limits
from network import PARENT, Network, Row, Table

TYPES = {"STRING": "STRING", "LONG": "INT64", "INT": "INT64", "STRING[]": "STRING[]"}
PATIENCE = Limits(threads=1, clock="cpu", timeout=1800)


def write(path: Path, rows: Iterable[Row], header: Row | None = None) -> Path:
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerows([header] if header else [])
        writer.writerows(rows)
    return path


def indexes(snb: Path) -> Iterator[str]:
    """Yields LDBC's constraints and indexes, which it wrote for Neo4j 4, in today's syntax."""
    for statement in (snb / "cypher/scripts/indices.cypher").read_text().split(";")[:-1]:
        statement = re.sub(r"ON (\(.*?\))\s+ASSERT", r"FOR \1 REQUIRE", statement)
        yield re.sub(r"ON :(\w+)\((\w+)\)", r"FOR (n:\1) ON (n.\2)", statement)


def chronicle(store: Path, network: Network, copies: int, statements: Iterable[str]) -> None:
    with tempfile.TemporaryDirectory(dir=store.parent) as scratch:
        files = []
        for table in network.values():
            columns = [f"{name}:{kind.lower()}" for name, kind in table.columns.items()]
            if table.verb:
                header = [":START_ID({})".format(*table.kinds), f":END_ID({table.kinds[1]})"]
                header += [*columns, ":TYPE"]
                rows = ([*row, table.type] for row in table.copied(copies))
            else:
                # An id column is stored as text, so the integer gets a column of its own.
                header = [f"key:ID({table.name})", "id:long", *columns, ":LABEL"]
                labels = ";".join(filter(None, (table.name, PARENT.get(table.name))))
                rows = ([row[0], *row, labels] for row in table.copied(copies))
            files.append(write(Path(scratch, f"{table.name}.csv"), rows, header))
        command: list[str | Path] = [CHRONICLE, "import", "--db", store, *files]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    with Chronicle(store, PATIENCE) as engine:
        for statement in statements:
            engine.ask(statement, {})


def merged(kind: str) -> str:
    """A Ladybug node has one label, so posts and comments share a table and its primary key."""
    return "Message" if PARENT.get(kind) == "Message" else kind


def node_rows(tables: list[Table], columns: dict[str, str], copies: int) -> Iterator[Row]:
    for table in tables:
        for row in table.copied(copies):
            cells = {"kind": table.name, **dict(zip(table.columns, row[1:], strict=True))}
            for name, kind in table.columns.items():
                if kind.endswith("[]"):
                    cells[name] = f"[{cells[name].replace(';', ',')}]"
            yield [row[0], *(cells.get(name, "") for name in columns)]


def declared(columns: dict[str, str]) -> str:
    return "".join(f", {name} {TYPES[kind]}" for name, kind in columns.items())


def ladybug(store: Path, network: Network, copies: int) -> None:
    """Loads the network with the names that the Interactive queries use."""
    nodes: dict[str, list[Table]] = defaultdict(list)
    edges: dict[str, list[Table]] = defaultdict(list)
    for table in network.values():
        (edges[table.type] if table.verb else nodes[merged(table.name)]).append(table)
    with tempfile.TemporaryDirectory(dir=store.parent) as scratch, Ladybug(store, PATIENCE) as db:
        file = Path(scratch, "rows.csv")
        source = f"FROM '{file}' (header=false, auto_detect=false"
        for name, tables in nodes.items():
            columns = {column: kind for table in tables for column, kind in table.columns.items()}
            columns |= {"kind": "STRING"} if len(tables) > 1 else {}
            write(file, node_rows(tables, columns, copies))
            db.ask(f"CREATE NODE TABLE {name}(id INT64 PRIMARY KEY{declared(columns)})", {})
            db.ask(f"COPY {name} {source})", {})
        for name, tables in edges.items():
            pairs = defaultdict(list)
            for table in tables:
                pairs[tuple(map(merged, table.kinds))].append(table)
            ends = ", ".join(f"FROM {a} TO {b}" for a, b in pairs)
            db.ask(f"CREATE REL TABLE {name}({ends}{declared(tables[0].columns)})", {})
            for (a, b), parts in pairs.items():
                write(file, (row for table in parts for row in table.copied(copies)))
                db.ask(f"COPY {name} {source}, from='{a}', to='{b}')", {})
        db.ask("CHECKPOINT", {})


def ladybug_lsqb(store: Path, network: Network, copies: int, lsqb: Path) -> None:
    """Loads the network in LSQB's schema for Kuzu, which holds each friendship both ways."""
    with tempfile.TemporaryDirectory(dir=store.parent) as scratch, Ladybug(store, PATIENCE) as db:
        for statement in filter(str.strip, (lsqb / "kuzu/schema.cypher").read_text().split(";")):
            name = re.findall(r"TABLE (\w+)", statement)[0]
            rows = [
                row[: len(table.kinds)]
                for table in network.values()
                if name in (table.name, f"_{table.verb}_".join(map(merged, table.kinds)))
                for row in table.copied(copies)
            ]
            if "knows" in name:
                rows += [row[::-1] for row in rows]
            file = write(Path(scratch, "rows.csv"), rows)
            db.ask(statement, {})
            db.ask(f"COPY {name} FROM '{file}' (header=false, auto_detect=false)", {})
        db.ask("CHECKPOINT", {})
