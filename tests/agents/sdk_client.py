"""Uses everything that a Chronicle server offers, through the official MCP SDK. live.rs runs it.

sdk_client.py legacy|auto BINARY-OR-URL
"""

import asyncio
import json
import os
import re
import sys
from typing import Any

from mcp import Client, StdioServerParameters
from mcp.types import TextContent, TextResourceContents

TASK = "finish the Acme export"

# Each entry has a tool, its arguments, and text that its reply must hold on the demo history.
CALLS: list[tuple[str, dict[str, Any], str]] = [
    ("get_context", {"task": TASK}, "export.ts"),
    ("search_history", {"query": "amount_usd"}, "- frame "),
    ("read_document", {"document": "Acme export spec"}, "> Refunds are rows"),
    ("query_graph", {"query": "maya"}, "person:maya-chen"),
    ("get_entity", {"id": "pr:882"}, "## Neighbours"),
    ("graph_summary", {}, "## Main transitions"),
    ("list_tasks", {}, "coding"),
    ("get_frame", {"id": 1, "include_image": True}, "# Frame 1"),
    ("list_sessions", {}, "synthetic"),
    ("learn_from_recording", {"session_id": 1}, "\n2. `"),
    ("activity_summary", {"since": "3 days ago"}, "## By app"),
    ("list_meetings", {}, "person:maya-chen"),
    ("cypher", {"query": "MATCH (t:ticket) RETURN t.name"}, "BILL-142"),
    ("search", {"query": "amount_usd"}, '"results"'),
    ("fetch", {"id": "pr:882"}, "PR 882"),
    ("remember", {"text": "BILL-142 is done"}, "ticket:bill-142"),
    ("rebuild_graph", {"session": 1}, "nodes"),
]
RESOURCES = {
    "chronicle://context/current": "# Computer context (Chronicle)",
    "chronicle://graph/summary": "Nodes:",
    "chronicle://sessions": "synthetic",
    "chronicle://context/session/{id}": "# Computer context (Chronicle)",
    "chronicle://frame/{id}": "# Frame 1",
}
PROMPTS = {
    "use_my_computer_context": ({"task": TASK}, "export.ts"),
    "learn_from_recording": ({"session_id": "1"}, "\n2. `"),
}


async def call(client: Client, name: str, arguments: dict[str, Any]) -> str:
    result = await client.call_tool(name, arguments)
    (block,) = result.content
    assert isinstance(block, TextContent) and not result.is_error, (name, result)
    assert result.structured_content in (None, block.text[0] == "{" and json.loads(block.text))
    return block.text


async def main(mode: str, server: str) -> None:
    local = StdioServerParameters(command=server, args=["mcp"], env=dict(os.environ))
    async with Client(server if server.startswith("http") else local, mode=mode) as client:
        assert "get_context" in (client.instructions or "")
        tools = {tool.name: tool for tool in (await client.list_tools()).tools}
        known = {name for name, _, _ in CALLS} | {"start_recording", "stop_recording", "tune_graph"}
        assert known <= tools.keys(), known - tools.keys()
        # Any other tool must be a read that needs no argument, or else it needs an entry in CALLS.
        for name in tools.keys() - known:
            hints = tools[name].annotations
            assert hints and hints.read_only_hint, name
            assert await call(client, name, {}), name
        for name, arguments, expected in CALLS:
            text = await call(client, name, arguments)
            assert expected in text, (name, text)

        # An id from one reply works as an argument of the next call.
        started = await call(client, "start_recording", {"duration": "10m", "label": "by the SDK"})
        session = int(re.findall(r"session (\d+)", started)[0])
        stopped = await call(client, "stop_recording", {"session": session})
        assert f"Stopped session {session}" in stopped, stopped
        hit = json.loads(await call(client, "search", {"query": "amount_usd"}))["results"][0]
        assert "amount_usd" in await call(client, "fetch", {"id": hit["id"]})
        meeting = re.findall("`(meeting:[^`]+)`", await call(client, "list_meetings", {}))[0]
        assert "· speech ·" in await call(client, "list_meetings", {"id": meeting})

        uris = [str(each.uri) for each in (await client.list_resources()).resources]
        templates = (await client.list_resource_templates()).resource_templates
        assert uris + [each.uri_template for each in templates] == list(RESOURCES)
        for uri, expected in RESOURCES.items():
            (content,) = (await client.read_resource(uri.format(id=1))).contents
            assert isinstance(content, TextResourceContents) and expected in content.text, content

        assert [prompt.name for prompt in (await client.list_prompts()).prompts] == list(PROMPTS)
        for name, (arguments, expected) in PROMPTS.items():
            (message,) = (await client.get_prompt(name, arguments)).messages
            assert isinstance(message.content, TextContent) and expected in message.content.text
        print(client.protocol_version)
        print(await call(client, "get_context", {"task": "what was the numbat figure?"}))


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
