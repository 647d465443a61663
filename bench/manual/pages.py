"""Finds the examples in an AsciiDoc page, each with its parameters, files and result."""

import json
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

BLOCK = re.compile(
    r"^\[(?P<roles>source[^\n]*|[^\n]*queryresult[^\n]*)\][ \t]*\n(?:[.\[][^\n]*\n|\n)*"
    r"(?:(?P<fence>-{4,}|\|={3,})[ \t]*\n(?P<body>.*?)^(?:-{4,}|\|={3,})[ \t]*$"
    r"|(?P<paragraph>.*?)(?:\n\n|\Z))",
    re.MULTILINE | re.DOTALL,
)
# A footer spans the columns, or is in the default style, or counts the rows.
FOOTER = re.compile(r"^\s*(?:\d+\+\w?\||d\||\|\s*Rows:|\|\s*\d+ rows?\b)", re.MULTILINE)


@dataclass
class Example:
    line: int
    cypher: str
    roles: str
    params: dict[str, Any]
    files: dict[str, str]
    # This holds the cells of its result row by row, starting with the header.
    table: list[str] | None = field(default=None)


def cells(table: str) -> list[str]:
    found = re.split(r"(?:(?<=\s)[am])?(?<!\\)\|", FOOTER.split(table)[0])[1:]
    return [cell.strip().replace("\\|", "|") for cell in found]


def drawn_cells(text: str) -> list[str] | None:
    """Reads a table as Neo4j's shell draws it."""
    lines = [line.strip() for line in text.splitlines() if line.lstrip().startswith("|")]
    return [cell.strip() for line in lines for cell in line.strip("|").split(" | ")] or None


def examples(page: Path) -> list[Example]:
    text = page.read_text("utf-8")
    found: list[Example] = []
    params: dict[str, Any] = {}
    files: dict[str, str] = {}
    for block in BLOCK.finditer(text):
        roles, body = block["roles"], block["body"] or block["paragraph"] or ""
        language = "".join(re.findall(r"^source,\s*(\w+)\b", roles))
        if language == "cypher":
            line = text.count("\n", 0, block.start()) + 1
            # `:auto` is a command of Neo4j's clients.
            cypher = re.sub(r"^\s*:auto\b", "", body)
            found.append(Example(line, cypher, roles, params, files))
            files = {}
        elif language == "parameters" or (language == "json" and "test-setup" in roles):
            params = params | json.loads(body)
        elif name := re.search(r'filename="([\w.-]+)"', roles):
            files[name[1]] = body
        elif "queryresult" in roles and found and found[-1].table is None:
            is_table = (block["fence"] or "").startswith("|")
            found[-1].table = cells(body) if is_table else drawn_cells(body)
    return found
