"""Shows a synthetic chat in Chromium, served on loopback. Its people and messages are made up."""

import json
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from apps import chromium
from desk import Desk, Window, wait_for

PAGE = Path(__file__).with_suffix(".html")
USER = "Robin Vale"
MESSAGE_SECS = 1.8


class Chat(Window):
    """Shows one channel. About eight messages are in view, and older ones scroll away."""

    def __init__(self, desk: Desk, job: str, channel: str) -> None:
        self.messages: list[dict[str, str]] = []
        self.shown = 0
        chat = self

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self) -> None:
                _, polled, shown = self.path.partition("?shown=")
                if polled:
                    chat.shown = int(shown)
                    self.reply(json.dumps(chat.messages[chat.shown :]).encode())
                else:
                    self.reply(PAGE.read_bytes())

            def do_POST(self) -> None:
                chat.post(USER, self.rfile.read(int(self.headers["Content-Length"])).decode())
                self.reply(b"")

            def reply(self, body: bytes) -> None:
                self.send_response(200)
                self.end_headers()
                self.wfile.write(body)

            def log_message(self, format: str, *args: object) -> None:
                """Requests are not logged."""

        server = desk.stack.enter_context(ThreadingHTTPServer(("127.0.0.1", 0), Handler))
        threading.Thread(target=server.serve_forever, daemon=True).start()
        desk.stack.callback(server.shutdown)
        url = f"http://127.0.0.1:{server.server_port}/{channel}"
        super().__init__(desk, job, f"#{channel}", *chromium(desk, url))

    def post(self, speaker: str, text: str) -> None:
        self.messages.append({"speaker": speaker, "time": time.strftime("%H:%M"), "text": text})

    def talk(self, *lines: str) -> None:
        """Plays lines of the form `Speaker: words`. The user types those whose speaker is `me`."""
        self.desk.focus(self)
        for line in lines:
            speaker, text = line.split(": ", 1)
            count = len(self.messages)
            if speaker == "me":
                self.type(text + "\n")
            else:
                self.post(speaker, text)
            self.wait_for_message(count)
            self.look(MESSAGE_SECS)
        self.look()

    def wait_for_message(self, index: int) -> None:
        wait_for("a message to show", lambda: self.shown > index)
