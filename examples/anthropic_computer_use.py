"""Runs a computer-use agent that starts from what you were doing instead of from a blank screen.

Chronicle runs locally over stdio, so no tunnel is needed. The agent asks before it moves the
mouse or types.

    pip install anthropic mcp pyautogui pillow
    export ANTHROPIC_API_KEY=...
    python anthropic_computer_use.py "finish the Acme export"
"""

import asyncio
import base64
import io
import os
import sys
from typing import Any

from anthropic import AsyncAnthropic
from mcp import Client, StdioServerParameters
from mcp.types import ImageContent, TextContent

WIDTH, HEIGHT = 1280, 800  # The model sees the screen at this size.
MAX_TURNS = 30
KEYS = {"return": "enter", "super": "win", "cmd": "command", "page_down": "pagedown"}

Block = dict[str, Any]


def text(words: str) -> Block:
    return {"type": "text", "text": words}


def image(media_type: str, data: str) -> Block:
    return {"type": "image", "source": {"type": "base64", "media_type": media_type, "data": data}}


def use_computer(request: dict[str, Any]) -> list[Block]:
    """Carries out one action and returns the screen after it."""
    # Importing this connects to the display, which a run that only reads history does not need.
    import pyautogui

    action = request["action"]
    if action not in ("screenshot", "wait") and input(f"{request!r}? [y/N] ").lower() != "y":
        return [text("The user declined.")]
    if "coordinate" in request:
        (x, y), (width, height) = request["coordinate"], pyautogui.size()
        pyautogui.moveTo(x * width // WIDTH, y * height // HEIGHT)
    match action:
        case "left_click" | "right_click" | "middle_click":
            pyautogui.click(button=action.removesuffix("_click"))
        case "double_click":
            pyautogui.doubleClick()
        case "type":
            pyautogui.write(request["text"])
        case "key":
            pyautogui.hotkey(*(KEYS.get(key, key) for key in request["text"].lower().split("+")))
        case "scroll" if request["scroll_direction"] in ("up", "down"):
            sign = 1 if request["scroll_direction"] == "up" else -1
            pyautogui.scroll(sign * request["scroll_amount"])
        case "screenshot" | "mouse_move" | "wait":
            pass
        case _:
            return [text(f"{action} is not available; use clicks and keys.")]
    pyautogui.sleep(1)
    png = io.BytesIO()
    pyautogui.screenshot().resize((WIDTH, HEIGHT)).save(png, "PNG")
    return [image("image/png", base64.b64encode(png.getvalue()).decode())]


async def use_chronicle(chronicle: Client, name: str, arguments: dict[str, Any]) -> list[Block]:
    result = await chronicle.call_tool(name, arguments)
    return [
        text(block.text) if isinstance(block, TextContent) else image(block.mime_type, block.data)
        for block in result.content
        if isinstance(block, TextContent | ImageContent)
    ]


async def main(task: str) -> None:
    settings = {name: value for name, value in os.environ.items() if name.startswith("CHRONICLE_")}
    server = StdioServerParameters(command="chronicle", args=["mcp", "--no-record"], env=settings)
    async with Client(server) as chronicle, AsyncAnthropic() as anthropic:
        tools: list[Any] = [
            {"name": tool.name, "description": tool.description, "input_schema": tool.input_schema}
            for tool in (await chronicle.list_tools()).tools
            if tool.annotations and tool.annotations.read_only_hint
        ]
        screen = {"display_width_px": WIDTH, "display_height_px": HEIGHT}
        tools.append({"type": "computer_20251124", "name": "computer", **screen})
        messages: list[Any] = [{"role": "user", "content": task}]
        for _ in range(MAX_TURNS):
            reply = await anthropic.beta.messages.create(
                model=os.environ.get("MODEL", "claude-sonnet-4-6"),
                betas=["computer-use-2025-11-24"],
                max_tokens=2048,
                system=chronicle.instructions or "",
                tools=tools,
                messages=messages,
            )
            results = []
            for block in reply.content:
                if block.type == "text":
                    print(block.text)
                elif block.type == "tool_use":
                    arguments: dict[str, Any] = dict(block.input)
                    if block.name == "computer":
                        content = use_computer(arguments)
                    else:
                        content = await use_chronicle(chronicle, block.name, arguments)
                    results.append(
                        {"type": "tool_result", "tool_use_id": block.id, "content": content}
                    )
            if not results:
                return
            messages.append({"role": "assistant", "content": reply.content})
            messages.append({"role": "user", "content": results})
        print(f"Stopped after {MAX_TURNS} turns.", file=sys.stderr)


if __name__ == "__main__":
    asyncio.run(main(" ".join(sys.argv[1:]) or "Carry on where I stopped."))
