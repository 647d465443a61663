#!/usr/bin/env python3
"""Checks the real reply of every route against the schema that the OpenAPI document gives for it.

    openapi.py BINARY

The check is stricter than the document: a field that the schema does not name is a fault.
"""

import sys
from pathlib import Path
from typing import Any

from jsonschema import Draft202012Validator
from program import Program, serving
from replies import Replies, use_everything


def closed(schema: Any) -> Any:
    """Returns the schema with extra fields forbidden in every object whose fields it lists."""
    if isinstance(schema, list):
        return [closed(inner) for inner in schema]
    if not isinstance(schema, dict):
        return schema
    result = {key: closed(inner) for key, inner in schema.items()}
    if schema.get("type") == "object":
        result.setdefault("additionalProperties", False)
    return result


class CheckedReplies(Replies):
    def __init__(self, program: Program) -> None:
        super().__init__(program)
        document = closed(program.rest("GET", "/openapi.json"))
        self.components = {"components": document["components"]}
        self.failure = document["components"]["responses"]["Error"]
        self.successes = {
            f"{method.upper()} {path}": route["responses"]["200"]
            for path, methods in document["paths"].items()
            for method, route in methods.items()
        }
        self.plain_reads = [
            f"GET {path}"
            for path, methods in document["paths"].items()
            if "get" in methods
            and not any(it.get("required") for it in methods["get"].get("parameters", []))
        ]
        self.never_called = set(self.successes)
        self.faults: set[str] = set()

    def note(self, subject: str, reply: Any, root: str = "reply") -> Any:
        if subject in self.successes:
            self.never_called.discard(subject)
            response = self.successes[subject] if root == "reply" else self.failure
            schema = response["content"]["application/json"]["schema"] | self.components
            for error in Draft202012Validator(schema).iter_errors(reply):
                self.faults.add(f"{subject}: {error.json_path}: {error.message[:300]}")
        return reply


def main() -> None:
    with serving(Path(sys.argv[1]).resolve()) as program:
        replies = CheckedReplies(program)
        use_everything(replies)
        # A read that needs no argument is checked even if `replies.py` does not know it yet.
        for route in sorted(replies.never_called.intersection(replies.plain_reads)):
            replies.route(route)
    missed = {f"{route}: add a call to replies.py" for route in replies.never_called}
    if faults := replies.faults | missed:
        sys.exit("\n".join(sorted(faults)))


if __name__ == "__main__":
    main()
