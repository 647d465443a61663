"""Uses a program to discover the JSON that it returns and the graph that it builds.

The history is synthetic. A field is only seen where some reply holds it, so if a better extraction
leaves a list empty or a label unused, add records that fill it again.
"""

import json
import re
import time
from collections.abc import Iterator
from typing import Any

from declared import Fact
from program import Program

TASK = "finish the Acme export"
JSON_TYPES = {bool: "boolean", int: "number", float: "number", str: "string", list: "array"}


def fields(path: str, value: Any) -> Iterator[str]:
    yield path
    if value is not None:
        yield f"{path}: {JSON_TYPES.get(type(value), 'object')}"
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from fields(f"{path}.{key}", inner)
    elif isinstance(value, list):
        for inner in value:
            yield from fields(f"{path}[]", inner)


class Replies:
    """Calls a program, and notes the fields of each reply under its command, route or tool."""

    def __init__(self, program: Program) -> None:
        self.program = program
        self.facts: set[Fact] = set()

    def note(self, subject: str, reply: Any, root: str = "reply") -> Any:
        self.facts.update((subject, field) for field in fields(root, reply))
        return reply

    def command(self, name: str, *arguments: str) -> Any:
        output = self.program.run(*name.split(), *arguments, "--json")
        return self.note(f"chronicle {name}", json.loads(output))

    def route(self, route: str, *ids: object, query: str = "", body: Any = None) -> Any:
        method, template = route.split()
        path = re.sub(r"\{\w+}", "{}", template).format(*ids) + "?" + query.replace(" ", "+")
        return self.note(route, self.program.rest(method, path, body))

    def both(self, command: str, arguments: list[str], route: str, query: str = "") -> Any:
        self.command(command, *arguments)
        return self.route(route, query=query)


def records() -> Iterator[dict[str, Any]]:
    """Yields what the demo lacks: a repeated workflow, typed text, a customer, similar names."""
    steps = [
        ("Firefox", "Refund request", "https://help.example/tickets/10{}"),
        ("Firefox", "Account", "https://crm.example/accounts/{}"),
        ("Firefox", "New refund", "https://pay.example/refunds/new"),
        ("Excel", "Refund log.xlsx", None),
    ]
    for day in [2, 3, 4]:
        for minute, (app, window, url) in enumerate(steps):
            text = f"Customer: Globex\nRefund {day}{minute}0 for BILL-142"
            frame = {"app": app, "window": window, "url": url and url.format(day), "text": text}
            yield {
                "type": "frame",
                "ts": f"2026-03-0{day}T09:0{minute}:00Z",
                "duration": 60,
            } | frame
        for second, kind in enumerate(["clipboard", "typed"]):
            event = {"kind": kind, "app": "Firefox", "text": "BILL-142"}
            yield {"type": "event", "ts": f"2026-03-0{day}T09:02:3{second}Z"} | event
    for minute, speaker in enumerate(["Ottoline Marsh", "Ottoline Marsch", "Bashir Noor"]):
        speech = {"speaker": speaker, "meeting": "Refund review", "text": "BILL-142 is done."}
        yield {"type": "transcript", "ts": f"2026-03-04T11:0{minute}:00Z", "duration": 30} | speech


def load(ask: Replies) -> None:
    ask.command("demo")
    ask.route("POST /demo")
    ask.route("POST /add", body=list(records()))
    ask.route("POST /memories", body={"text": "Maya Chen waits for BILL-142."})


def refine(ask: Replies) -> None:
    [[task]] = ask.program.rows("MATCH (t:task) RETURN t.id ORDER BY t.last DESC LIMIT 1")
    relation = {"from": "person:sam-rivera", "relation": "works_on", "to": "ticket:BILL-142"}

    def script(value: str) -> None:
        ask.program.model.calls = [
            ("add_entity", {"label": "customer", "name": "Northwind"}),
            ("add_relation", relation | {"confidence": 0.9, "quote": "Assignee  Sam Rivera"}),
            ("add_trait", {"id": "person:maya-chen", "key": "role", "value": value}),
            ("set_activity", {"task": task, "activity": "Making refunds negative"}),
            ("drop_node", {"id": "person:nobody"}),
        ]

    script("reporter")
    ask.command("graph tune", "--rounds", "1")
    script("reviewer")
    ask.route("POST /graph/tune", body={"rounds": 1, "force": True})
    ask.command("ask", "who reviews PR 882?")
    ask.route("POST /ask", body={"question": "who reported BILL-142?"})
    ask.route("GET /llm/status")


def correct(ask: Replies) -> None:
    pair = ["person:ottoline-marsh", "person:bashir-noor"]
    ask.command("graph merge", *pair)
    ask.command("graph undo", pair[0])
    ask.route("POST /graph/merge", body={"from": pair[0], "into": pair[1]})
    ask.both("graph merges", ["--threshold", "0.5"], "GET /graph/merges", "threshold=0.5")
    ask.route("POST /graph/undo", body={"edit": pair[0]})
    ask.command("graph rename", pair[0], "O. Marsh")
    ask.route("POST /graph/rename", body={"id": pair[1], "name": "B. Noor"})
    ask.command("graph build")
    ask.route("POST /graph/build", body={})


def read(ask: Replies) -> None:
    ask.both("context", [TASK], "GET /context", f"task={TASK}")
    ask.route("POST /context/explain", body={"task": TASK})
    for words in ["BILL-142", "export"]:
        ask.both("search", [words, "--limit", "50"], "GET /search", f"query={words}&limit=50")
    ask.both("search", ["export", "--limit", "1"], "GET /search", "query=export&limit=1")
    ask.both("read", ["export"], "GET /document", "document=export")
    ask.both("sessions", [], "GET /sessions")
    ask.both("graph show", [], "GET /graph")
    ask.both("graph find", ["maya"], "GET /graph/find", "query=maya")
    for entity in ["person:maya-chen", "ticket:bill-142", "pr:882"]:
        ask.both("graph node", [entity], "GET /graph/node", f"id={entity}")
    ask.both("graph tasks", [], "GET /graph/tasks")
    ask.both("graph export", [], "GET /contexts/export", "format=json")
    for [frame] in ask.program.rows("MATCH (f:frame) WHERE f.id % 4 = 1 RETURN f.id"):
        ask.route("GET /frames/{id}", frame)
        ask.route("GET /frames/{id}/thumbnail", frame)
    ask.route("GET /sessions/{session_id}/steps", 1, query="limit=50")
    ask.route("GET /activity")
    meeting = ask.route("GET /meetings")["rows"][0]["id"]
    ask.route("GET /meetings", query=f"id={meeting}")
    ask.route("GET /fetch", query="id=frame:1")
    for tool, arguments in [("search", {"query": "export"}), ("fetch", {"id": "frame:1"})]:
        reply = ask.program.mcp("tools/call", name=tool, arguments=arguments)
        ask.note(f"tool {tool}", reply["structuredContent"])


def query(ask: Replies) -> None:
    text = "CREATE p = (a:mine {n: 1})-[r:own {n: 1}]->(:mine) RETURN a, r, p"
    ask.note("chronicle query", json.loads(ask.program.run("query", "--format", "json", text)))
    ask.route("POST /query", body={"query": text, "write": True})
    ask.program.run("query", "MATCH (n:mine) DETACH DELETE n")
    ask.route("POST /queries/{name}", "list_sessions", body={"params": {"session": 1}})
    error = ask.program.send("POST", "/query", {"query": "RETURN nothing"})[1]
    ask.note("POST /query", json.loads(error), "failure")
    ask.note("GET /frames/{id}", json.loads(ask.program.send("GET", "/frames/99999")[1]), "failure")


def contexts(ask: Replies) -> None:
    first = ask.command("contexts new", "one", "--task", TASK, "--session", "1")["id"]
    second = ask.route("POST /contexts", body={"name": "two", "task": TASK, "sessions": [1]})["id"]
    ask.command("contexts")
    ask.both("contexts list", [], "GET /contexts")
    for context in [first, "session-1"]:
        ask.command("contexts show", context)
        ask.route("GET /contexts/{context}", context)
    ask.route("GET /contexts/presets")
    ask.both("contexts file", ["coding"], "GET /contexts/file", "preset=coding")
    ask.command("contexts rename", first, "first")
    ask.route("POST /contexts/{context}/rename", second, body={"name": "second"})
    ask.command("contexts delete", first)
    ask.route("DELETE /contexts/{context}", second)
    ask.command("workflows")
    workflow = ask.both("workflows list", [], "GET /workflows")["rows"][0]["id"]
    ask.command("workflows show", workflow)
    ask.route("GET /workflows/{id}", workflow)


def pipes(ask: Replies) -> None:
    yearly, text = "0 0 1 1 *", "RETURN 1"
    ask.command("pipes add", "one", "--schedule", yearly, "--query", text)
    ask.route("POST /pipes", body={"name": "two", "schedule": yearly, "query": text})
    for verb in ["run", "disable", "enable", "show"]:
        ask.command(f"pipes {verb}", "one")
    ask.route("POST /pipes/{name}/run", "two")
    ask.route("POST /pipes/{name}", "two", body={"enabled": True})
    source = f'schedule = "{yearly}"\nquery = "{text}"'
    ask.route("POST /pipes/{name}/source", "two", body={"source": source})
    ask.route("GET /pipes/{name}", "two")
    ask.command("pipes")
    ask.both("pipes list", [], "GET /pipes")
    ask.command("pipes delete", "one")
    ask.route("DELETE /pipes/{name}", "two")


def recorder(ask: Replies) -> None:
    ask.route("GET /health")
    ask.both("doctor", [], "GET /doctor")
    ask.both("mcp clients", [], "GET /clients")
    ask.route("POST /settings", body={"excluded_apps": ["Banking"]})
    ask.route("POST /settings/{key}", "excluded_apps", body={"add": "Diary", "remove": "Notes"})
    ask.both("config", [], "GET /settings")
    ask.route("POST /sessions", body={"label": "one", "duration": "10m", "interval": 5})
    ask.route("POST /pause", body={"duration": "15m"})
    ask.both("status", [], "GET /status")
    ask.route("POST /sessions/stop", body={})
    ask.route("POST /resume", body={})
    for name in ["pause", "resume", "stop"]:
        ask.command(name)


def models(ask: Replies) -> None:
    ask.command("models")
    ask.both("models list", [], "GET /models")
    ask.route("POST /models/{name}/pull", "meaning", body={})


def access(ask: Replies) -> None:
    ask.command("profile set", "one", "--days", "7", "--apps", "Slack", "--sites", "a.example")
    ask.route("POST /profiles/{name}", "two", body={"except_apps": ["Slack"], "allow": ["record"]})
    ask.command("profile token", "one")
    ask.route("POST /profiles/{name}/token", "two")
    ask.command("profile")
    ask.both("profile list", [], "GET /profiles")
    ask.command("profile revoke", "one")
    ask.route("DELETE /profiles/{name}/token", "two")
    ask.command("profile remove", "one")
    ask.route("DELETE /profiles/{name}", "two")
    ask.both("access", ["--frame", "1"], "GET /access", "frame=1")


def graph(ask: Replies) -> None:
    nodes = "MATCH (n) UNWIND labels(n) AS name RETURN 'label ' + name AS name, n AS it"
    edges = "MATCH ()-[r]->() RETURN 'edge ' + type(r) AS name, r AS it"
    keys = "UNWIND [null] + keys(it) AS key RETURN DISTINCT name, key"
    for subject, key in ask.program.rows(f"CALL () {{ {nodes} UNION ALL {edges} }} {keys}"):
        ask.facts.add((subject, f"has {key}" if key else "exists"))


def past(ask: Replies) -> None:
    (ask.program.folder / ".zsh_history").write_text(": 1772400000:0;make\n")
    ask.both("import", [], "GET /past")
    ask.route("POST /past/import", body={"sources": ["zsh"]})
    while ask.route("GET /past/import")["running"]:
        time.sleep(0.05)


def encryption(ask: Replies) -> None:
    ask.route("POST /encryption/on", body={})
    for name in ["status", "recovery-key", "off", "on"]:
        ask.command(f"encryption {name}")


def erase(ask: Replies) -> None:
    ask.route("POST /graph/remove", body={"id": "person:bashir-noor"})
    ask.command("check")
    ask.command("backup", "backup.tar")
    ask.route("POST /redact", body={})
    ask.command("redact", "--yes")
    ask.command("forget", "--app", "Excel", "--yes")
    ask.route("POST /forget", body={"app": "Slack"})
    ask.route("DELETE /sessions/{session}", 1)
    ask.program.environment["CHRONICLE_HOME"] += "-restored"
    ask.command("restore", "backup.tar")


def use_everything(ask: Replies) -> None:
    for step in [load, refine, correct, read, query, contexts, pipes, recorder, graph]:
        step(ask)
    past(ask)
    encryption(ask)
    access(ask)
    models(ask)
    erase(ask)


def facts(program: Program) -> set[Fact]:
    ask = Replies(program)
    use_everything(ask)
    return ask.facts
