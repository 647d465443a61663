"""Reads what a program declares in its help, OpenAPI document, MCP lists and Cypher catalog."""

import re
from collections.abc import Iterator
from typing import Any

from program import Program

# A fact pairs a subject, such as a command or a route, with one thing that is true of it.
Fact = tuple[str, str]


def facts(program: Program) -> Iterator[Fact]:
    yield from command(program, [])
    yield from routes(program)
    yield from mcp(program)
    yield from stored_queries(program)
    yield from signatures(program)
    yield from indexes(program)


def entries(help_text: str, heading: str) -> list[str]:
    """Returns the entries under a heading of clap's help, each with its continuation lines."""
    section = re.search(rf"^{heading}:\n((?:(?: .*)?\n)*)", help_text, re.MULTILINE)
    return re.split(r"\n(?= {2,6}\S)", "\n" + section[1])[1:] if section else []


def choices(entry: str) -> list[str]:
    if listed := re.search(r"\[possible values: ([^]]*)]", entry):
        return re.split(r",\s+", listed[1])
    return re.findall(r"^ +- ([\w-]+)", entry.partition("Possible values:")[2], re.MULTILINE)


def command(program: Program, path: list[str]) -> Iterator[Fact]:
    subject, text = " ".join(["chronicle", *path]), program.run(*path, "--help")
    yield subject, "exists"
    usage = text.partition("Usage: ")[2].splitlines()[0]
    for group in re.findall(r"<(--\S.*\|.*?>)>", usage):
        usage = usage.replace(group, "")
        yield subject, "requires one flag of a group"
        yield from ((subject, f"{flag} is in the group") for flag in re.findall(r"--[\w-]+", group))
    yield from ((subject, f"requires {flag}") for flag in re.findall(r" (--[\w-]+)", usage))
    if "<COMMAND>" in usage:
        yield subject, "requires a command"
    for number, entry in enumerate(entries(text, "Arguments"), 1):
        name, written = f"argument {number}", entry.split()[0]
        yield subject, name
        if written.startswith("<"):
            yield subject, f"requires {name}"
        if written.endswith("..."):
            yield subject, f"{name} repeats"
        yield from ((subject, f"{name} accepts {choice}") for choice in choices(entry))
    for entry in entries(text, "Options"):
        written = re.split(r"\s{2,}", entry.strip())[0]
        for flag in re.findall(r"(?:^| )(--?[\w-]+)", written):
            yield subject, f"{flag} {'takes a value' if '<' in written else 'is a switch'}"
            yield from ((subject, f"{flag} accepts {choice}") for choice in choices(entry))
    for entry in entries(text, "Commands"):
        if (name := entry.split()[0]) != "help":
            yield from command(program, [*path, name])


def schema(subject: str, name: str, described: Any) -> Iterator[Fact]:
    yield subject, f"{name}: {described.get('type')}"
    yield from ((subject, f"{name} accepts {choice}") for choice in described.get("enum", []))
    yield from ((subject, f"requires {name}.{key}") for key in described.get("required", []))
    for key, inner in described.get("properties", {}).items():
        yield from schema(subject, f"{name}.{key}", inner)
    if "items" in described:
        yield from schema(subject, f"{name}[]", described["items"])


def routes(program: Program) -> Iterator[Fact]:
    for path, methods in program.rest("GET", "/openapi.json")["paths"].items():
        for method, route in methods.items():
            subject = f"{method.upper()} {path}"
            yield subject, f"is the operation {route['operationId']}"
            for parameter in route.get("parameters", []):
                name = f"{parameter['in']}.{parameter['name']}"
                yield from schema(subject, name, parameter["schema"])
                if parameter["required"]:
                    yield subject, f"requires {name}"
            if body := route.get("requestBody"):
                yield from schema(subject, "body", body["content"]["application/json"]["schema"])
                if body["required"]:
                    yield subject, "requires body"
            yield from ((subject, f"gives {it}") for it in route["responses"]["200"]["content"])
    for page in ["/", "/docs"]:
        yield f"GET {page}", f"answers {program.send('GET', page)[0]}"


def mcp(program: Program) -> Iterator[Fact]:
    for tool in program.mcp("tools/list")["tools"]:
        yield from schema(f"tool {tool['name']}", "arguments", tool["inputSchema"])
    for resource in program.mcp("resources/list")["resources"]:
        yield f"resource {resource['uri']}", f"gives {resource['mimeType']}"
    for template in program.mcp("resources/templates/list")["resourceTemplates"]:
        yield f"resource {template['uriTemplate']}", f"gives {template['mimeType']}"
    for prompt in program.mcp("prompts/list")["prompts"]:
        subject = f"prompt {prompt['name']}"
        yield subject, "exists"
        for argument in prompt.get("arguments", []):
            yield subject, f"takes {argument['name']}"
            if argument.get("required"):
                yield subject, f"requires {argument['name']}"


def stored_queries(program: Program) -> Iterator[Fact]:
    """Arguments may be passed and columns read by position, so positions are facts too."""
    listing = "CALL db.queries() YIELD name, parameters, builtin WHERE builtin"
    for name, parameters in program.rows(f"{listing} RETURN name, parameters"):
        subject = f"query {name}"
        for number, parameter in enumerate(parameters, 1):
            yield subject, f"argument {number} is {parameter['name']} :: {parameter['type']}"
            if parameter["required"]:
                yield subject, f"requires argument {number}"
        # Asking for a missing column runs nothing, and the error lists the columns that exist.
        call = f"CALL {name}({', '.join('null' for _ in parameters)}) YIELD no_such_column"
        columns = re.search(
            r"it gives: ([\w, ]+)", program.send("POST", "/query", {"query": call})[1]
        )
        for number, column in enumerate(columns[1].split(", ") if columns else [], 1):
            yield subject, f"column {number} is {column}"


def items(text: str) -> list[str]:
    """Splits at the commas that are outside brackets and quotes."""
    found = re.findall(r"(?:'[^']*'|\[[^]]*]|\{[^}]*}|\([^)]*\)|[^,])+", text)
    return [" ".join(item.split()) for item in found if item.strip()]


def signatures(program: Program) -> Iterator[Fact]:
    for kind in ["procedure", "function"]:
        for name, signature in program.rows(f"SHOW {kind}s YIELD name, signature"):
            subject = f"{kind} {name}"
            yield subject, "exists"
            parts = re.fullmatch(r"[^(]*\((.*?)\)(?:\s*::\s*([^=]*))?", signature, re.DOTALL)
            if not parts:
                yield subject, f"is {signature}"
                continue
            for number, argument in enumerate(items(parts[1]), 1):
                yield subject, f"argument {number} is {argument.partition(' = ')[0]}"
                if " = " not in argument:
                    yield subject, f"requires argument {number}"
            for number, column in enumerate(items((parts[2] or "").strip("()")), 1):
                yield subject, f"result {number} is {column}"


def indexes(program: Program) -> Iterator[Fact]:
    listing = "SHOW INDEXES YIELD name, type, labelsOrTypes, properties"
    for name, kind, labels, keys in program.rows(listing):
        yield f"index {name}", f"is {kind}"
        yield from ((f"index {name}", f"covers label {label}") for label in labels)
        yield from ((f"index {name}", f"covers property {key}") for key in keys)
