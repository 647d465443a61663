"""Lets an OpenAI model read your history through the Responses API's remote MCP tool.

OpenAI's servers call Chronicle, so `chronicle serve` must be behind a tunnel: see docs/agents.md.

    pip install openai
    export OPENAI_API_KEY=... CHRONICLE_TOKEN=... CHRONICLE_PUBLIC_URL=https://...
    python openai_responses.py "What is left to do on the Acme export?"
"""

import os
import sys

from openai import OpenAI


def main(question: str) -> None:
    response = OpenAI().responses.create(
        model=os.environ.get("MODEL", "gpt-4.1-mini"),
        input=question,
        store=False,
        tools=[
            {
                "type": "mcp",
                "server_label": "chronicle",
                "server_url": os.environ["CHRONICLE_PUBLIC_URL"].rstrip("/") + "/mcp",
                "authorization": os.environ["CHRONICLE_TOKEN"],
                # Only tools that read run without approval.
                "allowed_tools": {"read_only": True},
                "require_approval": "never",
            }
        ],
    )
    print(response.output_text)


if __name__ == "__main__":
    main(" ".join(sys.argv[1:]) or "What was I working on?")
