"""Sends statements to an empty Chronicle database in memory."""

import contextlib
import json
import os
import re
import shutil
import subprocess
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

BINARY = os.environ.get("CHRONICLE_BIN", "chronicle")
COMMENT = r"//[^\n]*|/\*.*?\*/"
QUOTED = r"""'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*"|`[^`]*`"""
ADDRESS = r"""(?<=['"])(?:file|https?|ftp|s3|gs|azb)://[^'"\s]*/([^/'"\s]+\.(?:csv|zip))(?=['"])"""

Answer = dict[str, Any]
Ask = Callable[[str, dict[str, Any]], Answer]


def bare(cypher: str) -> str:
    """Blanks out the comments and the quoted text, and keeps every offset."""
    return re.sub(
        f"{QUOTED}|{COMMENT}",
        lambda found: (" " if found[0][0] == "/" else "_") * len(found[0]),
        cypher,
        flags=re.DOTALL,
    )


def statements(script: str) -> list[str]:
    parts = re.finditer("[^;]+", bare(script))
    return [script[part.start() : part.end()].strip() for part in parts if part[0].strip()]


def localised(cypher: str, folder: Path) -> str:
    """Points each address of a CSV file at the file of that name in `folder`."""
    return re.sub(ADDRESS, lambda found: (folder.resolve() / found[1]).as_uri(), cypher)


@contextlib.contextmanager
def session(folder: Path) -> Iterator[Ask]:
    binary = shutil.which(BINARY)
    if not binary:
        raise SystemExit(f"cannot run {BINARY}; set CHRONICLE_BIN")
    command = [os.path.abspath(binary), "query", "--db", ":memory:", "--batch", "--timeout", "30s"]
    pipe = subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, cwd=folder) as process:

        def ask(query: str, params: dict[str, Any]) -> Answer:
            assert process.stdin and process.stdout
            process.stdin.write(json.dumps({"query": query, "params": params}).encode() + b"\n")
            process.stdin.flush()
            line = process.stdout.readline()
            if not line:
                raise SystemExit(f"chronicle exited with status {process.wait()} on:\n{query}")
            return dict(json.loads(line))

        yield ask
