"""Compares a printed result table with Chronicle's JSON, by writing both in one plain form."""

import json
import re
from typing import Any

from session import QUOTED

TIME = r"\d\d:\d\d(?::\d\d(?:\.\d+)?)?"
TOKEN = re.compile(rf"{QUOTED}|<-|->|[\[\](){{}},]|(?:{TIME}|[^\s\[\](){{}},:'\"`])+|:")
CLOSERS = {"[": "]", "(": ")", "{": "}"}
NOTHING = re.compile(r"\(?(empty result|no changes|no records|no rows)", re.IGNORECASE)

# A bracket's contents are a list of its opener and its comma-separated items, each a list.
Tree = str | list[Any]


def printed(value: Any, whole: bool) -> str:
    """Prints a value as the manual does, which shows some nodes only as their properties."""
    if isinstance(value, list):
        return f"[{', '.join(printed(item, whole) for item in value)}]"
    if not isinstance(value, dict):
        return json.dumps(value, ensure_ascii=False)
    if "$point" in value:
        return printed(value["$point"], whole)
    if "$float" in value:
        return str(value["$float"])
    if "$path" in value:
        return path(value["$path"]) if whole else printed(value["$path"], whole)
    if "$node" in value or "$rel" in value:
        properties = printed(value["properties"], whole)
        if not whole:
            return properties
        properties = properties if value["properties"] else ""
        if "$rel" in value:
            return f"[:{value['type']} {properties}]"
        return f"({''.join(f':{label}' for label in value['labels'])} {properties})"
    if "srid" in value and whole:
        return f"point({printed({k: v for k, v in value.items() if k != 'crs'}, False)})"
    return f"{{{', '.join(f'`{key}`: {printed(v, whole)}' for key, v in value.items())}}}"


def path(steps: list[Any]) -> str:
    text = printed(steps[0], True)
    for before, edge, after in zip(steps[::2], steps[1::2], steps[2::2], strict=False):
        arrow = "-{}->" if edge["start"] == before["$node"] else "<-{}-"
        text += arrow.format(printed(edge, True)) + printed(after, True)
    return text


def scalar(token: str) -> str:
    if re.fullmatch(QUOTED, token):
        token = re.sub(r"""\\(["'\\])""", r"\1", token[1:-1])
    if re.fullmatch(r"-?\d+\.\d+([eE][-+]?\d+)?|-?\d+[eE][-+]?\d+", token):
        return repr(float(f"{float(token):.12g}"))
    if re.match(rf"(\S*T)?{TIME}|P\S*T\S*S$", token):
        token = re.sub(r"\.0+(?!\d)|(\.\d*[1-9])0+(?!\d)", r"\1", token)
        token = re.sub(r"((?:^|T)\d\d:\d\d):00(?![.\d])", r"\1", token).replace("+00:00", "Z")
    word = token.lower().strip("<>")
    return word if word in ("null", "true", "false") else token


def items(tokens: list[str], closer: str, any_order: bool) -> list[list[Tree]]:
    """Consumes `tokens`, which are reversed, up to `closer`."""
    found: list[list[Tree]] = [[]]
    while tokens and (token := tokens.pop()) != closer:
        if token == ",":
            found.append([])
        elif token in CLOSERS:
            inner = items(tokens, CLOSERS[token], any_order)
            if token == "(":  # Labels have no order.
                inner = [sorted(item, key=str) for item in inner]
            found[-1].append(
                [token, *(sorted(inner, key=str) if any_order or token == "{" else inner)]
            )
        else:
            found[-1].append(scalar(token))
    return found


def plain(text: str, any_order: bool) -> str:
    text = re.sub(r"\bNode\[\d+\]", "", text.strip("+` "))
    # The manual prints temporal values without quotes, and a zone's brackets belong to them.
    if re.fullmatch(rf"[-\d]+T{TIME}\S*\[\S+\]", text):
        text = f'"{text}"'
    return str(items(TOKEN.findall(text)[::-1], "", any_order))


def agrees(
    table: list[str], answer: dict[str, Any], ignored: list[str], ordered: bool, any_lists: bool
) -> bool:
    """Column names are not compared. `any_lists` lets a list's items come in any order."""
    width, rows = len(answer["columns"]), answer["rows"]
    cells = [cell for cell in table if not NOTHING.match(cell.strip("+`"))]
    if not width or not cells:
        return not cells and not rows
    if len(cells) != width * (len(rows) + 1):
        return False
    kept = [i for i, name in enumerate(answer["columns"]) if name not in ignored]
    left = [
        [{plain(printed(row[i], whole), any_lists) for whole in (True, False)} for i in kept]
        for row in rows
    ]
    for start in range(width, len(cells), width):
        wanted = [plain(cells[start + i], any_lists) for i in kept]
        for row in left[:1] if ordered else left:
            if all(cell in forms for cell, forms in zip(wanted, row, strict=True)):
                left.remove(row)
                break
        else:
            return False
    return True
