"""Starts servers for the tests, each in a home folder of its own."""

import contextlib
import os
import subprocess
import tempfile
import time
import unittest
from collections.abc import Callable, Iterator
from typing import Any

import neo4j
from neo4j.exceptions import Neo4jError

ENDLESS = "UNWIND range(1, 9000) AS a UNWIND range(1, 9000) AS b UNWIND range(1, 9000) AS c "


class Case(unittest.TestCase):
    def setUp(self) -> None:
        self.folder = self.enterContext(tempfile.TemporaryDirectory())
        self.environment = {**os.environ, "CHRONICLE_HOME": os.path.join(self.folder, "home")}

    def chronicle(self, *arguments: str) -> str:
        command = ["chronicle", *arguments]
        return subprocess.check_output(command, env=self.environment, cwd=self.folder, text=True)

    def serve(self, *arguments: str) -> str:
        """Starts a server, and returns its URL."""
        command = ["chronicle", "bolt", "--port", "0", *arguments]
        self.server = self.enterContext(
            subprocess.Popen(
                command, env=self.environment, cwd=self.folder, stderr=subprocess.PIPE, text=True
            )
        )
        self.addCleanup(self.server.kill)
        assert self.server.stderr
        said = self.server.stderr.readline()
        return next(word for word in said.split() if word.startswith("bolt://"))

    def connect(self, url: str, password: str | None = None, **settings: Any) -> neo4j.Driver:
        auth = None if password is None else ("anyone", password)
        settings = {"max_transaction_retry_time": 0, **settings}
        return self.enterContext(neo4j.GraphDatabase.driver(url, auth=auth, **settings))

    @contextlib.contextmanager
    def fails(self, code: str, message: str = "") -> Iterator[None]:
        with self.assertRaises(Neo4jError) as caught:
            yield
        self.assertEqual(caught.exception.code, "Neo." + code, caught.exception)
        self.assertIn(message, caught.exception.message or "")

    def eventually(self, condition: Callable[[], object]) -> None:
        deadline = time.monotonic() + 90
        while not condition():
            self.assertLess(time.monotonic(), deadline)
            time.sleep(0.05)


def one(driver: neo4j.Driver, query: Any, **parameters: Any) -> Any:
    """Returns the first value of a statement's only row."""
    (record,) = driver.execute_query(query, parameters).records
    return record[0]
