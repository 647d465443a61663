"""Reads the history with Neo4j's Python driver, with and without passwords."""

import json
import os
import pathlib
import subprocess
import unittest
from typing import Any

from neo4j.exceptions import AuthError
from servers import ENDLESS, Case, one

FRAMES = "MATCH (f:frame) RETURN count(f)"
FORBIDDEN = "ClientError.Security.Forbidden"


class History(Case):
    def setUp(self) -> None:
        super().setUp()
        records = [
            {
                "type": "frame",
                "ts": f"2026-03-02T09:0{n}:00Z",
                "app": app,
                "window": app,
                "text": f"{app} says {word}",
            }
            for n, (app, word) in enumerate([("Editor", "quokka"), ("Bank", "wombat")] * 2)
        ]
        with open(os.path.join(self.folder, "frames.jsonl"), "w") as file:
            file.writelines(json.dumps(record) + "\n" for record in records)
        self.chronicle("import", "frames.jsonl")

    def token_of_a_profile(self) -> str:
        self.chronicle("profile", "set", "work", "--except-apps", "Bank", "--allow", "write")
        words = self.chronicle("profile", "token", "work").split()
        return next(word for word in words if word.startswith("chronicle_profile_"))

    def test_it_is_read_only_and_has_its_stored_queries(self) -> None:
        driver = self.connect(self.serve(), "whatever")
        self.assertEqual(one(driver, FRAMES), 4)
        self.assertTrue(driver.execute_query("CALL get_context('quokka')").records)
        for statement in ["MATCH (f:frame) DETACH DELETE f", "CREATE INDEX FOR (n:A) ON (n.x)"]:
            with self.fails(FORBIDDEN, "--allow-writes"):
                driver.execute_query(statement)

    def test_a_flag_allows_writes_that_are_short(self) -> None:
        driver = self.connect(self.serve("--allow-writes"))
        self.assertEqual(one(driver, "CREATE (n:Note {n: 1}) RETURN n.n"), 1)
        timed_out = ("ClientError.Transaction.TransactionTimedOut", "so that the recorder")
        with driver.session() as session:
            transaction = session.begin_transaction(timeout=0)
            transaction.run("CREATE (:Note)").consume()
            self.chronicle("query", "CREATE (:Note)")
            with self.fails(*timed_out):
                transaction.commit()
            slow: Any = "CREATE (:Note) WITH 1 AS x " + ENDLESS + "RETURN sum(a + c)"
            with self.fails(*timed_out):
                session.run(slow).consume()
            long: Any = "RETURN 1 // " + "x" * 70_000
            transaction = session.begin_transaction()
            transaction.run(long).consume()
            transaction.run("CREATE (:Note)").consume()
            with self.fails("ClientError.Request.Invalid", "at most 64 KiB"):
                transaction.run(long)
        self.assertEqual(one(driver, "MATCH (n:Note) RETURN count(n)"), 2)

    def test_waiting_for_another_process_is_not_writing(self) -> None:
        driver = self.connect(self.serve("--allow-writes"))
        slow = "CREATE (:Note) WITH 1 AS x " + ENDLESS + "RETURN sum(a + c)"
        holder = ["chronicle", "query", "--timeout", "7s", slow]
        self.enterContext(subprocess.Popen(holder, env=self.environment))
        lock = pathlib.Path(self.folder, "home", "store", "writer.lock")
        self.eventually(lambda: "query" in lock.read_text())
        with driver.session() as session:
            count: Any = "CREATE (:Note) WITH 1 AS x MATCH (n:Note) RETURN count(n)"
            self.assertEqual(session.run(count).value(), [1])

    def test_a_write_whose_rows_are_withheld_says_that_it_was_committed(self) -> None:
        with self.connect(self.serve("--allow-writes")).session(fetch_size=1) as session:
            rows = session.run("UNWIND [1, 2] AS i CREATE (:Note) RETURN i")
            rows.peek()
            self.chronicle("forget", "--app", "Bank", "--yes")
            with self.fails("DatabaseError.Statement.ExecutionFailed", "were committed"):
                list(rows)

    def test_a_result_is_logged_while_it_is_open(self) -> None:
        with self.connect(self.serve()).session(fetch_size=1) as session:
            session.run("MATCH (f:frame) RETURN f.text").peek()
            self.eventually(
                lambda: "frame 1" in self.chronicle("access").replace("frames", "frame")
            )

    def test_the_servers_token_is_the_password(self) -> None:
        self.environment["CHRONICLE_TOKEN"] = "sesame"
        for url in self.serve(), self.serve("--db", "graph"):
            for password in [None, "", "sesam", "chronicle_profile_0"]:
                self.assertRaises(AuthError, self.connect(url, password).verify_connectivity)
            driver = self.connect(url, "sesame")
            self.assertEqual(one(driver, "RETURN 1"), 1)
            self.assertFalse(driver.verify_authentication(("other", "wrong")))
            self.assertTrue(driver.verify_authentication(("other", "sesame")))

    def test_a_profile_sees_its_share_until_its_token_is_revoked(self) -> None:
        token, url = self.token_of_a_profile(), self.serve("--allow-writes")
        driver, owner = self.connect(url, token), self.connect(url)
        self.assertEqual((one(driver, FRAMES), one(owner, FRAMES)), (2, 4))
        self.assertNotIn("wombat", str(driver.execute_query("MATCH (n) RETURN n").records))
        self.assertEqual(owner.execute_query(FRAMES, auth_=("x", token)).records[0][0], 2)
        with self.fails(FORBIDDEN, "no profile"):
            driver.execute_query("CREATE (:Note)")
        self.assertRaises(AuthError, self.connect(url, token[1:]).verify_connectivity)
        with driver.session(fetch_size=1) as session:
            rows = session.run("MATCH (f:frame) RETURN f.text")
            self.chronicle("profile", "revoke", "work")
            self.assertRaises(AuthError, list, rows)
        self.assertRaises(AuthError, one, driver, FRAMES)

    def test_off_loopback_a_password_is_required(self) -> None:
        token = self.token_of_a_profile()
        url = self.serve("--host", "0.0.0.0").replace("0.0.0.0", "127.0.0.1")
        self.assertRaises(AuthError, self.connect(url).verify_connectivity)
        self.assertEqual(one(self.connect(url, token), FRAMES), 2)

    def test_an_open_result_gives_nothing_that_was_forgotten(self) -> None:
        driver = self.connect(self.serve())
        with driver.session(fetch_size=1) as session:
            rows, texts = session.run("MATCH (f:frame) RETURN f.text ORDER BY f.id"), []
            rows.peek()
            self.chronicle("forget", "--app", "Bank", "--yes")
            with self.fails("TransientError.Transaction.Outdated", "erased"):
                for row in rows:
                    texts.append(row[0])
        self.assertEqual(texts, ["Editor says quokka"])
        self.assertEqual(one(driver, FRAMES), 2)

    def test_statements_are_logged_masked_and_with_their_frames(self) -> None:
        driver = self.connect(self.serve(), user_agent="notebook/1")
        query = "MATCH (f:frame) WHERE f.text CONTAINS $word RETURN f.text"
        driver.execute_query(query, word="wombat", card="4111 1111 1111 1111")
        with self.fails(FORBIDDEN):
            driver.execute_query("CREATE ()")
        frames = one(driver, "MATCH (f:frame) WHERE f.text CONTAINS 'wombat' RETURN collect(f.id)")
        self.server.terminate()
        self.server.wait()
        *_, refused, answered = json.loads(self.chronicle("access", "--json"))["rows"]
        self.assertEqual((answered["client"], answered["door"]), ("notebook/1", "bolt"))
        self.assertEqual((answered["outcome"], refused["outcome"]), ("answered", "refused"))
        self.assertEqual(answered["frames"], sorted(frames))
        self.assertIn("word: wombat", answered["asked"])
        self.assertNotIn("4111 1111", answered["asked"])


if __name__ == "__main__":
    unittest.main()
