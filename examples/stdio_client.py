"""Asks Chronicle for a context pack over stdio, with the official MCP SDK.

pip install mcp
python stdio_client.py "finish the Acme export"
"""

import asyncio
import os
import sys

from mcp import Client, StdioServerParameters
from mcp.types import TextContent


async def main(task: str) -> None:
    # The SDK starts servers with a bare environment, so pass on where the history is.
    settings = {name: value for name, value in os.environ.items() if name.startswith("CHRONICLE_")}
    server = StdioServerParameters(command="chronicle", args=["mcp", "--no-record"], env=settings)
    async with Client(server) as chronicle:
        result = await chronicle.call_tool("get_context", {"task": task})
    text = "\n".join(block.text for block in result.content if isinstance(block, TextContent))
    if result.is_error:
        sys.exit(text)
    print(text)


if __name__ == "__main__":
    asyncio.run(main(" ".join(sys.argv[1:])))
