"""Tests the limits of connections and messages, with bytes that no driver would send."""

import socket
import unittest
from typing import Any

from servers import ENDLESS, Case, one

SUCCESS, RECORD, IGNORED, FAILURE = b"\xb1\x70", b"\xb1\x71", b"\xb0\x7e", b"\xb1\x7f"
HELLO, LOGON, RESET = b"\xb1\x01\xa0", b"\xb1\x6a\xa0", b"\xb0\x0f"
BEGIN, COMMIT, PULL = b"\xb1\x11\xa0", b"\xb0\x12", b"\xb1\x3f\xa1\x81n\xff"


def run(query: str) -> bytes:
    return b"\xb3\x10\xd0" + bytes([len(query)]) + query.encode() + b"\xa0\xa0"


class Wire:
    def __init__(self, case: Case, url: str, version: bytes = b"\0\0\4\5") -> None:
        address = ("127.0.0.1", int(url.rpartition(":")[2]))
        self.socket = case.enterContext(socket.create_connection(address, timeout=90))
        self.input = case.enterContext(self.socket.makefile("rb"))
        self.socket.sendall(b"\x60\x60\xb0\x17" + version.ljust(16, b"\0"))
        self.version = self.input.read(4)

    def send(self, *messages: bytes) -> None:
        self.socket.sendall(b"".join(len(it).to_bytes(2) + it + b"\0\0" for it in messages))

    def reply(self) -> bytes:
        """Returns the next message, which is empty if the server has closed the connection."""
        message = b""
        while length := int.from_bytes(self.input.read(2)):
            message += self.input.read(length)
        return message

    def ask(self, *messages: bytes) -> list[bytes]:
        self.send(*messages)
        return [self.reply()[:2] for _ in messages]


class Connections(Case):
    def setUp(self) -> None:
        super().setUp()
        self.url = self.serve("--db", ":memory:", "--timeout", "0", "--idle-timeout", "1s")

    def logged_on(self) -> Wire:
        wire = Wire(self, self.url)
        self.assertEqual(wire.ask(HELLO, LOGON), [SUCCESS] * 2)
        return wire

    def test_only_bolt_5_is_spoken(self) -> None:
        self.assertEqual(Wire(self, self.url, b"\0\0\4\4\0\0\0\3").version, bytes(4))
        oldest = Wire(self, self.url, b"\0\0\0\5")
        self.assertEqual(oldest.ask(HELLO, run("RETURN 1"), PULL), [SUCCESS, SUCCESS, RECORD])

    def test_nothing_is_answered_before_the_client_has_logged_on(self) -> None:
        for early in [run("RETURN 1"), RESET, PULL, HELLO, b"\xb1\x6a\xa1\x81k" + b"\x01" * 20_000]:
            wire = Wire(self, self.url)
            self.assertEqual(wire.ask(HELLO, early, LOGON), [SUCCESS, FAILURE, b""])
        wire = self.logged_on()
        self.assertEqual(wire.ask(b"\xb0\x6b", run("RETURN 1"), PULL), [SUCCESS, FAILURE, b""])

    def test_a_failure_lasts_until_reset(self) -> None:
        wire = self.logged_on()
        for wrong in [COMMIT, PULL, HELLO, b"\xb0\x99", b"\xb3\x10\xd2\xff\xff\xff\xff"]:
            self.assertEqual(wire.ask(wrong, BEGIN), [FAILURE, IGNORED])
            self.assertEqual(wire.ask(RESET), [SUCCESS])

    def test_reset_stops_a_running_statement(self) -> None:
        wire = self.logged_on()
        self.assertEqual(wire.ask(run(ENDLESS + "RETURN sum(a + c)")), [SUCCESS])
        wire.send(PULL, RESET)
        self.assertIn(wire.reply()[:2], [FAILURE, IGNORED])
        self.assertEqual(wire.reply()[:2], SUCCESS)
        self.assertEqual(wire.ask(run("RETURN 1"), PULL), [SUCCESS, RECORD])

    def test_a_writer_that_stops_reading_its_rows_is_rolled_back(self) -> None:
        wire = self.logged_on()
        self.assertEqual(wire.ask(BEGIN, run("CREATE ()")), [SUCCESS] * 2)
        wire.send(run(ENDLESS + "RETURN range(1, 1000)"), PULL)
        count = "CREATE () WITH 1 AS x MATCH (n) RETURN count(n)"
        self.assertEqual(one(self.connect(self.url), count), 1)

    def test_a_large_message_is_refused_and_the_connection_goes_on(self) -> None:
        driver = self.connect(self.url, max_connection_pool_size=1)
        self.assertEqual(one(driver, "RETURN size($v)", v="x" * 30_000_000), 30_000_000)
        too_large: Any
        for too_large in ["x" * 34_000_000, [None] * 2_000_000]:
            with self.fails("ClientError.Request.Invalid", "32 MiB and 2 million values"):
                one(driver, "RETURN size($v)", v=too_large)
        self.assertEqual(one(driver, "RETURN 1"), 1)

    def test_a_transaction_has_few_open_results(self) -> None:
        replies = self.logged_on().ask(BEGIN, *[run("RETURN 1")] * 17)
        self.assertEqual(replies, [SUCCESS] * 17 + [FAILURE])

    def test_connections_are_limited_and_silent_ones_are_closed(self) -> None:
        silent = Wire(self, self.url)
        for _ in range(255):
            self.logged_on()
        refused = Wire(self, self.url)
        refused.send(HELLO)
        self.assertIn(b"limit of 256 connections", refused.reply())
        refused.socket.shutdown(socket.SHUT_RDWR)
        self.assertEqual(silent.reply(), b"")
        self.eventually(lambda: Wire(self, self.url).ask(HELLO) == [SUCCESS])


if __name__ == "__main__":
    unittest.main()
