"""Runs one `chronicle` binary in a scratch home, and calls its command line, REST and MCP."""

import json
import os
import re
import subprocess
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any


class Refused(Exception):
    """The program answered with an error."""


class Model(HTTPServer):
    """Mocks a model on loopback. It cites a frame, and makes the tool calls that it is given."""

    calls: list[tuple[str, dict[str, Any]]]

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            assert isinstance(self.server, Model)
            prompt = self.rfile.read(int(self.headers["content-length"])).decode()
            cited = [*re.findall(r"· frame (\d+)", prompt), "1"][0]
            functions = [{"name": n, "arguments": json.dumps(a)} for n, a in self.server.calls]
            self.server.calls = []
            calls = [{"id": "c", "type": "function", "function": it} for it in functions]
            content = f"Done [frame {cited}]."
            message = {"role": "assistant", "content": content, "tool_calls": calls}
            body = json.dumps({"choices": [{"message": message, "finish_reason": "stop"}]})
            self.send_response(200)
            self.send_header("content-length", str(len(body)))
            self.end_headers()
            self.wfile.write(body.encode())

        def log_message(self, format: str, *args: Any) -> None:
            pass

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), Model.Handler)
        self.calls = []


class Program:
    def __init__(self, binary: Path, folder: Path, model: Model, display: str) -> None:
        self.binary, self.folder, self.model = binary, folder, model
        self.port = 0
        # The program gets none of the user's display, bus or keys.
        self.environment = {
            "PATH": os.environ["PATH"],
            "HOME": str(folder),
            "CHRONICLE_HOME": str(folder / "chronicle"),
            "CHRONICLE_KEY_FILE": str(folder / "key.txt"),
            "DISPLAY": display,
            "TZ": "UTC",
            "DBUS_SYSTEM_BUS_ADDRESS": f"unix:path={folder}/no-bus",
            "DBUS_SESSION_BUS_ADDRESS": f"unix:path={folder}/no-bus",
            "OPENAI_API_KEY": "mock-key-0001",
            "OPENAI_BASE_URL": f"http://127.0.0.1:{model.server_port}/v1",
            # The mock answers no GET, so a pull fails without leaving the machine.
            "HF_ENDPOINT": f"http://127.0.0.1:{model.server_port}",
        }

    def start(self, *arguments: str) -> subprocess.Popen[str]:
        return subprocess.Popen(
            [self.binary, *arguments],
            cwd=self.folder,
            env=self.environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            encoding="utf-8",
        )

    def run(self, *arguments: str) -> str:
        """Returns a command's output. Failing after printing, as `doctor` may, is not an error."""
        process = self.start(*arguments)
        output, errors = process.communicate()
        if process.returncode and not output:
            raise Refused(f"chronicle {' '.join(arguments)}: {errors.strip()}")
        return output

    def send(self, method: str, path: str, body: Any = None) -> tuple[int, str]:
        connection = HTTPConnection("127.0.0.1", self.port)
        headers = {
            "Content-Type": "application/json",
            "Accept": "application/json, text/event-stream",
        }
        connection.request(method, path, None if body is None else json.dumps(body), headers)
        with connection.getresponse() as response:
            return response.status, response.read().decode()

    def rest(self, method: str, path: str, body: Any = None) -> Any:
        status, text = self.send(method, path, body)
        if status != 200:
            raise Refused(f"{method} {path}: {status} {text}")
        return json.loads(text)

    def mcp(self, method: str, **params: Any) -> Any:
        request = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
        reply = self.rest("POST", "/mcp", request)
        if "error" in reply or reply["result"].get("isError"):
            raise Refused(f"{method} {params}: {reply}")
        return reply["result"]

    def rows(self, query: str) -> Any:
        return self.rest("POST", "/query", {"query": query})["rows"]


@contextmanager
def empty_display() -> Iterator[str]:
    """Starts a private X server, because a recording cannot start without one."""
    command = ["Xvfb", "-displayfd", "1", "-noreset", "-screen", "0", "320x240x24"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as server:
        try:
            assert server.stdout
            yield f":{int(server.stdout.readline())}"
        finally:
            server.terminate()


@contextmanager
def serving(binary: Path) -> Iterator[Program]:
    with TemporaryDirectory() as folder, Model() as model, empty_display() as display:
        threading.Thread(target=model.serve_forever, daemon=True).start()
        program = Program(binary, Path(folder), model, display)
        with program.start("serve", "--port", "0") as server:
            try:
                assert server.stderr
                ports = (re.search(r"http://127\.0\.0\.1:(\d+)", line) for line in server.stderr)
                program.port = int(next(filter(None, ports))[1])
                threading.Thread(target=server.stderr.read, daemon=True).start()
                yield program
            finally:
                server.terminate()
                model.shutdown()
