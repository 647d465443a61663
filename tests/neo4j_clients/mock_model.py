"""Serves the OpenAI API on loopback, with a model that understands very plain sentences.

A sentence is a name, a relation in lower case and another name, as in "Ann works at Acme." Every
answer is computed from the request, so a client gets the right one only if the database gave it
the right context. An embedding counts the words of its text.
"""

import ast
import json
import math
import re
import threading
import zlib
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

DIMENSIONS = 256
NAME = r"[A-Z][\w-]*(?: [A-Z][\w-]*)*"
SENTENCE = re.compile(rf"({NAME}) ([a-z]+(?: [a-z]+)*) ({NAME})\.")
# A subject has only one object for each of these, so a new fact ends an old one.
EXCLUSIVE = {"works at", "lives in"}

Json = dict[str, Any]


def words(text: str) -> list[str]:
    return re.findall(r"\w+", text.lower())


def embed(text: str) -> list[float]:
    vector = [0.0] * DIMENSIONS
    for word in words(text) or [""]:
        vector[zlib.crc32(word.encode()) % DIMENSIONS] += 1
    length = math.hypot(*vector)
    return [number / length for number in vector]


def section(prompt: str, tag: str) -> str:
    """Returns the last part of a prompt that stands between lines `<TAG>` and `</TAG>`."""
    parts = re.findall(rf"^\s*<{tag}>\n(.*?)\n\s*</{tag}>", prompt, re.S | re.M)
    return str(parts[-1]).strip()


def statements(prompt: str) -> list[tuple[str, str, str]]:
    return SENTENCE.findall(section(prompt, "(?:CURRENT.MESSAGES?|TEXT)"))


def is_same_name(one: str, other: str) -> bool:
    """A short name stands for a longer one that has all its words."""
    return set(words(one)) <= set(words(other)) or set(words(other)) <= set(words(one))


def entities(prompt: str) -> list[Json]:
    """Gives each subject the last entity type on offer, and each object the first."""
    last_type = len(ast.literal_eval(section(prompt, "ENTITY TYPES"))) - 1
    types = {target: 0 for _, _, target in statements(prompt)}
    types |= {source: last_type for source, _, _ in statements(prompt)}
    return [{"name": name, "entity_type_id": kind} for name, kind in types.items()]


def edges(prompt: str) -> list[Json]:
    return [
        {
            "source_entity_name": source,
            "target_entity_name": target,
            "relation_type": relation.upper().replace(" ", "_"),
            "fact": f"{source} {relation} {target}.",
        }
        for source, relation, target in statements(prompt)
    ]


def resolve_entities(prompt: str) -> Json:
    known = json.loads(section(prompt, "EXISTING ENTITIES"))

    def resolve(entity: Json) -> Json:
        same = (it["candidate_id"] for it in known if is_same_name(it["name"], entity["name"]))
        return {**entity, "duplicate_candidate_id": next(same, -1)}

    return {"entity_resolutions": [resolve(it) for it in json.loads(section(prompt, "ENTITIES"))]}


def resolve_fact(prompt: str) -> Json:
    source, relation, target = SENTENCE.findall(section(prompt, "NEW FACT"))[0]
    answer: Json = {"duplicate_facts": [], "contradicted_facts": []}
    for tag in ["EXISTING FACTS", "FACT INVALIDATION CANDIDATES"]:
        for known in ast.literal_eval(section(prompt, tag)):
            old_source, old_relation, old_target = SENTENCE.findall(known["fact"])[0]
            if old_relation != relation or not is_same_name(old_source, source):
                continue
            if is_same_name(old_target, target):
                answer["duplicate_facts"] += [known["idx"]] if tag == "EXISTING FACTS" else []
            elif relation in EXCLUSIVE:
                answer["contradicted_facts"].append(known["idx"])
    return answer


def summary(text: str) -> str:
    return " ".join(dict.fromkeys(match[0] for match in SENTENCE.finditer(text)))[:400]


def summarize_entities(prompt: str) -> Json:
    told = summary(section(prompt, "(?:MESSAGES|EPISODES)"))
    names = [entity["name"] for entity in json.loads(section(prompt, "ENTITIES"))]
    return {"summaries": [{"name": name, "summary": told} for name in names]}


def structured(schema: str, prompt: str) -> Json:
    """Answers one of Graphiti's prompts, which is known by the name of the schema that it wants."""
    match schema:
        case "ExtractedEntities":
            return {"extracted_entities": entities(prompt)}
        case "ExtractedEdges":
            return {"edges": edges(prompt)}
        case "CombinedExtraction":
            return {"extracted_entities": entities(prompt), "edges": edges(prompt)}
        case "EdgeTimestamps":
            return {"valid_at": section(prompt, "REFERENCE TIME")}
        case "BatchEdgeTimestamps":
            facts = json.loads(section(prompt, "FACTS"))
            return {"timestamps": [{"valid_at": fact["reference_time"]} for fact in facts]}
        case "NodeResolutions":
            return resolve_entities(prompt)
        case "EdgeDuplicate":
            return resolve_fact(prompt)
        case "SummarizedEntities":
            return summarize_entities(prompt)
        case "Summary":
            return {"summary": summary(prompt.rpartition("Summaries:")[2])}
        case "SummaryDescription":
            return {"description": summary(prompt.rpartition("Summary:")[2])}
        case "SagaSummary":
            return {"summary": summary(section(prompt, "MESSAGES"))}
        case "Person":
            name = ast.literal_eval(section(prompt, "ENTITY"))["name"]
            return {"initial": name[0]}
    raise ValueError(f"the mock has no answer for {schema}")


def plain(prompt: str) -> str:
    """Judges a passage, writes a query from the schema, or repeats the rows that it is shown."""
    if "<PASSAGE>" in prompt:
        return str(set(words(section(prompt, "QUERY"))) <= set(words(section(prompt, "PASSAGE"))))
    if question := re.search(rf"Who ([a-z ]+) ({NAME})\?\s*$", prompt):
        kind = question[1].upper().replace(" ", "_")
        source, target = re.findall(rf"\(:(\w+)\)-\[:{kind}\]->\(:(\w+)\)", prompt)[0]
        pattern = f"(a:{source})-[:{kind}]->(b:{target} {{id: '{question[2]}'}})"
        return f"MATCH {pattern} RETURN a.id AS who ORDER BY who"
    return " and ".join(re.findall(r"'who': '([^']*)'", prompt))


def complete(request: Json) -> Json:
    prompt = "\n".join(message["content"] for message in request["messages"])
    if wanted := request.get("response_format"):
        text = json.dumps(structured(wanted["json_schema"]["name"], prompt))
    else:
        text = plain(prompt)
    token = {"token": text, "logprob": -0.01}
    choice = {
        "index": 0,
        "finish_reason": "stop",
        "message": {"role": "assistant", "content": text},
        "logprobs": {"content": [{**token, "top_logprobs": [token]}]},
    }
    return {"id": "1", "object": "chat.completion", "created": 0, "choices": [choice]}


def embeddings(request: Json) -> Json:
    texts = [request["input"]] if isinstance(request["input"], str) else request["input"]
    data = [{"index": at, "embedding": embed(text)} for at, text in enumerate(texts)]
    return {"object": "list", "data": data}


class Handler(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        answer = embeddings if self.path.endswith("/embeddings") else complete
        body = json.dumps({**answer(request), "model": request["model"]}).encode()
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *args: Any) -> None:
        pass


class Server(ThreadingHTTPServer):
    request_queue_size = 128


def start() -> str:
    """Serves on a free port until the process ends, and returns the base URL."""
    server = Server(("127.0.0.1", 0), Handler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return f"http://127.0.0.1:{server.server_port}/v1"
