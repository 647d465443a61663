"""Calls Neo4j's MCP server. The arguments are a URL, a password, and `empty` or `history`."""

import asyncio
import json
import os
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any

from mcp import ClientSession, StdioServerParameters
from mcp.client.stdio import stdio_client

URL, PASSWORD, CONTENT = sys.argv[1:]
SCHEMA, READ, WRITE = "get_neo4j_schema", "read_neo4j_cypher", "write_neo4j_cypher"


# The type checker has a later release of the SDK than this client does, with other field names.
Session = Any


@asynccontextmanager
async def server(*flags: str) -> AsyncIterator[ClientSession]:
    login = ["--db-url", URL, "--username", "neo4j", "--password", PASSWORD]
    # Without a size, this release writes Python's `None` into the query for the schema.
    flags += ("--schema-sample-size", "1000")
    program = StdioServerParameters(
        command=str(Path(sys.executable).with_name("mcp-neo4j-cypher")),
        args=[*login, "--database", "neo4j", "--transport", "stdio", *flags],
        env=dict(os.environ),
    )
    async with stdio_client(program) as streams, ClientSession(*streams) as session:
        await session.initialize()
        yield session


async def call(session: Session, tool: str, **arguments: Any) -> Any:
    result = await session.call_tool(tool, arguments)
    assert not result.isError, result
    return json.loads(result.content[0].text)


async def refusal(session: Session, tool: str, query: str) -> str:
    result = await session.call_tool(tool, {"query": query})
    assert result.isError, result
    return str(result.content[0].text)


async def empty() -> None:
    async with server() as session:
        assert await call(session, SCHEMA) == {}
        create = (
            "UNWIND $names AS name MERGE (c:City {name: 'Oslo'}) "
            "CREATE (:Person {name: name})-[:LIVES_IN {since: date('2020-02-03')}]->(c)"
        )
        counts = await call(session, WRITE, query=create, params={"names": ["Ann", "Bob"]})
        assert (counts["nodes_created"], counts["relationships_created"]) == (3, 2), counts
        merge = "CALL apoc.merge.node(['City'], {name: 'Lima'}) YIELD node RETURN node"
        assert (await call(session, WRITE, query=merge))["nodes_created"] == 1
        for query in ["MATCH (n) DETACH DELETE n", merge]:
            assert "Only MATCH queries" in await refusal(session, READ, query)
        # As with Neo4j, a schema command does not count as a write.
        for query in ["MATCH (n) RETURN n", "CREATE INDEX FOR (n:City) ON (n.name)"]:
            assert "Only write queries" in await refusal(session, WRITE, query)
        assert "unknown variable" in await refusal(session, READ, "RETURN nobody")

        schema = await call(session, SCHEMA)
        assert schema["Person"] == {
            "type": "node",
            "count": 2,
            "properties": {"name": {"indexed": False, "type": "STRING"}},
            "relationships": {
                "LIVES_IN": {
                    "direction": "out",
                    "labels": ["City"],
                    "properties": {"since": {"indexed": False, "type": "DATE"}},
                }
            },
        }, schema
        read = "MATCH (p {name: $name})-[r]->(c) RETURN p, r.since AS since, c.name AS city"
        rows = await call(session, READ, query=read, params={"name": "Bob"})
        assert rows == [{"p": {"name": "Bob"}, "since": "2020-02-03", "city": "Oslo"}], rows
    print("passed tools")
    async with server("--read-only") as session:
        assert {tool.name for tool in (await session.list_tools()).tools} == {SCHEMA, READ}
        assert "Only MATCH queries" in await refusal(session, READ, "CREATE ()")
        assert await call(session, READ, query="MATCH (n) RETURN count(n) AS n") == [{"n": 4}]
    print("passed read_only")


async def history() -> None:
    async with server() as session:
        frames = (await call(session, SCHEMA))["frame"]
        assert frames["properties"]["text"]["type"] == "STRING", frames
        count = "MATCH (n:frame) RETURN count(n) AS n"
        for query in ["MATCH (n:frame) DETACH DELETE n", "CALL apoc.create.node(['frame'], {})"]:
            assert "the history is read-only" in await refusal(session, WRITE, query)
        index = "CREATE INDEX FOR (n:frame) ON (n.title)"
        assert "the history is read-only" in await refusal(session, READ, index)
        assert await call(session, READ, query=count) == [{"n": frames["count"]}]
    print("passed history")


asyncio.run({"empty": empty, "history": history}[CONTENT]())
