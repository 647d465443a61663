"""Runs statements and transactions with Neo4j's Python driver."""

import asyncio
import itertools
import os
import subprocess
import sys
import unittest
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import neo4j
from neo4j.exceptions import ConstraintError, CypherSyntaxError, DriverError
from servers import ENDLESS, Case, one

COUNT = "MATCH (n) RETURN count(n)"
ABANDONS = """
import os, sys, neo4j
transaction = neo4j.GraphDatabase.driver(sys.argv[1]).session().begin_transaction()
transaction.run("CREATE (:Abandoned)").consume()
os._exit(0)
"""


class Statements(Case):
    def setUp(self) -> None:
        super().setUp()
        self.url = self.serve("--db", "graph", "--memory", "20MB", "--idle-timeout", "0")
        self.driver = self.connect(self.url)

    def summary(self, query: Any) -> neo4j.ResultSummary:
        return self.driver.execute_query(query).summary

    def test_errors_have_the_codes_of_neo4j(self) -> None:
        self.summary("CREATE CONSTRAINT one FOR (n:U) REQUIRE n.id IS UNIQUE")
        self.summary("CREATE (:U {id: 1})-[:R]->()")
        for query, code in {
            "RETURN 1 +": "ClientError.Statement.SyntaxError",
            "RETURN $missing": "ClientError.Statement.ParameterMissing",
            "MATCH (n:U) RETURN n.id.x": "ClientError.Statement.TypeError",
            "MATCH (n:U) RETURN n.id / 0": "ClientError.Statement.ArithmeticError",
            "RETURN date('never')": "ClientError.Statement.ArgumentError",
            "MERGE (:U {id: null})": "ClientError.Statement.SemanticError",
            "CALL no.such()": "ClientError.Procedure.ProcedureNotFound",
            "CREATE (:U {id: 1})": "ClientError.Schema.ConstraintValidationFailed",
            "MATCH (n:U) DELETE n": "ClientError.Schema.ConstraintValidationFailed",
            "CREATE CONSTRAINT one FOR (n:U) REQUIRE n.id IS UNIQUE": (
                "ClientError.Schema.EquivalentSchemaRuleAlreadyExists"
            ),
            "CREATE INDEX one FOR (n:V) ON (n.id)": "ClientError.Schema.IndexWithNameAlreadyExists",
            "DROP INDEX none": "DatabaseError.Schema.IndexDropFailed",
            "DROP CONSTRAINT none": "DatabaseError.Schema.ConstraintDropFailed",
            ENDLESS + "RETURN collect(a)": "ClientError.General.TransactionOutOfMemoryError",
            "CALL {CREATE ()} IN TRANSACTIONS": "DatabaseError.Transaction.TransactionStartFailed",
        }.items():
            with self.subTest(query), self.fails(code):
                self.summary(query)
        self.assertRaisesRegex(
            CypherSyntaxError, "did you mean", self.summary, "MATCH (file) RETURN fil"
        )
        self.assertRaises(ConstraintError, self.summary, "CREATE (:U {id: 1})")
        self.assertEqual(one(self.driver, COUNT), 2)

    def test_no_statement_reads_a_file(self) -> None:
        path = os.path.join(self.folder, "private.csv")
        with open(path, "w") as file:
            file.write("secret\n")
        for rest in ["RETURN row", "CREATE ({row: row})"]:
            with self.fails("ClientError.Statement.SemanticError", "may not read files"):
                one(self.driver, f"LOAD CSV FROM $path AS row {rest}", path=path)

    def test_summaries_have_types_and_counters(self) -> None:
        for query, kind, counts in [
            ("RETURN 1", "r", {}),
            (
                "CREATE (:A {x: 1})-[:R]->(:A)",
                "w",
                dict(nodes_created=2, relationships_created=1, labels_added=2, properties_set=1),
            ),
            ("MATCH (n:A) REMOVE n:A RETURN n", "rw", dict(labels_removed=2)),
            ("EXPLAIN MATCH (n) DETACH DELETE n", "w", {}),
            ("MATCH (n) DETACH DELETE n", "w", dict(nodes_deleted=2, relationships_deleted=1)),
            ("CREATE INDEX i FOR (n:A) ON (n.x)", "s", dict(indexes_added=1)),
            ("DROP INDEX i", "s", dict(indexes_removed=1)),
            ("CREATE CONSTRAINT c FOR (n:A) REQUIRE n.x IS UNIQUE", "s", dict(constraints_added=1)),
            ("DROP CONSTRAINT c", "s", dict(constraints_removed=1)),
        ]:
            with self.subTest(query):
                summary = self.summary(query)
                given = {k: v for k, v in vars(summary.counters).items() if not k.startswith("_")}
                self.assertEqual((summary.query_type, given), (kind, counts))
                self.assertEqual(summary.counters.contains_updates, bool(counts))
                self.assertEqual(summary.database, "neo4j")

    def test_plans_and_warnings_are_given(self) -> None:
        plan, profile = (
            self.summary("EXPLAIN " + COUNT).plan,
            self.summary("PROFILE " + COUNT).profile,
        )
        assert plan and profile
        self.assertIn("count(n)", plan["args"]["string-representation"])
        self.assertIn("[1 row", profile["args"]["string-representation"])

        def warnings(**settings: Any) -> list[neo4j.GqlStatusObject]:
            summary = self.connect(self.url, **settings).execute_query(
                "// é\nMATCH (n:Nope) RETURN n"
            )[1]
            return [it for it in summary.gql_status_objects if it.is_notification]

        (warning,) = warnings(notifications_disabled_classifications=["PERFORMANCE"])
        self.assertIn("no node has the label `Nope`", warning.status_description)
        self.assertEqual(warning.position, neo4j.SummaryInputPosition(2, 10, 14))
        self.assertEqual(warnings(notifications_min_severity="OFF"), [])
        self.assertEqual(warnings(notifications_disabled_classifications=["UNRECOGNIZED"]), [])

    def test_a_transaction_is_all_or_nothing(self) -> None:
        with self.driver.session() as session:
            with session.begin_transaction() as transaction:
                transaction.run("CREATE (:Undone)")
                self.assertEqual(transaction.run(COUNT).value(), [1])
                self.assertEqual(one(self.driver, COUNT), 0)
                transaction.rollback()
            with (
                self.fails("ClientError.Statement.ArithmeticError"),
                session.begin_transaction() as transaction,
            ):
                transaction.run("CREATE (:Undone)")
                transaction.run("UNWIND [1, 0] AS i RETURN 1 / i").data()
            session.execute_write(lambda tx: [tx.run("CREATE (:Kept)").consume() for _ in "ab"])
            with self.fails("ClientError.Statement.AccessMode"):
                session.execute_read(lambda tx: tx.run("CREATE (:Undone)").consume())
            session.run("UNWIND [1, 2, 3] AS i CALL { CREATE (:Kept) } IN TRANSACTIONS OF 2 ROWS")
        self.server.kill()
        kept = "MATCH (n) RETURN collect(labels(n)[0])"
        self.assertEqual(one(self.connect(self.serve("--db", "graph")), kept), ["Kept"] * 5)

    def test_a_transaction_that_only_reads_holds_up_no_writer(self) -> None:
        with self.driver.session() as session, session.begin_transaction() as transaction:
            self.assertEqual(transaction.run(COUNT).value(), [0])
            self.summary("CREATE ()")
            self.assertEqual(transaction.run(COUNT).value(), [1])

    def test_concurrent_writers_lose_nothing(self) -> None:
        add = "MERGE (n:Counter) SET n.count = coalesce(n.count, 0) + 1 RETURN n.count"
        with ThreadPoolExecutor(20) as pool:
            counts = pool.map(lambda _: one(self.driver, add), range(100))
        self.assertEqual(sorted(counts), list(range(1, 101)))

    def test_rows_stream_and_can_be_left_unread(self) -> None:
        endless: Any = ENDLESS + "RETURN c"
        with self.driver.session(fetch_size=7) as session:
            result = session.run(endless)
            self.assertEqual([row[0] for row in itertools.islice(result, 30)], list(range(1, 31)))
            result.consume()
            with session.begin_transaction() as transaction:
                before = transaction.run("UNWIND range(1, 50) AS i RETURN i")
                transaction.run("UNWIND range(1, 50) AS i CREATE ({i: i})")
                after = transaction.run("MATCH (n) RETURN n.i ORDER BY n.i")
                transaction.run("MATCH (n) DELETE n")
                pairs = [(a[0], b[0]) for a, b in zip(before, after, strict=True)]
                self.assertEqual(pairs, [(i, i) for i in range(1, 51)])
        with self.driver.session() as session:
            # These rows are three times the memory limit.
            wide = session.run("UNWIND range(1, 600) AS i RETURN $text + i", text="x" * 100_000)
            self.assertEqual(sum(1 for _ in wide), 600)
            seen = []
            with self.fails("ClientError.Statement.ArithmeticError"):
                for row in session.run("UNWIND range(5000, 0, -1) AS i RETURN 1 / i"):
                    seen.append(row)
            self.assertGreater(len(seen), 1000)

    def test_a_dropped_connection_rolls_back_and_stops_its_statement(self) -> None:
        subprocess.run([sys.executable, "-c", ABANDONS, self.url], check=True)
        self.summary("CREATE (:First)")

        async def cancel() -> None:
            async with neo4j.AsyncGraphDatabase.driver(self.url) as driver:
                writing: Any = "CREATE (:Abandoned) WITH 1 AS x " + ENDLESS + "RETURN sum(a + c)"
                with self.assertRaises(TimeoutError):
                    await asyncio.wait_for(driver.execute_query(writing), 1)

        asyncio.run(cancel())
        self.summary("CREATE (:Second)")
        self.assertEqual(one(self.driver, COUNT), 2)

    def test_a_server_that_stops_rolls_back_and_its_client_is_told(self) -> None:
        transaction = self.driver.session().begin_transaction()
        transaction.run("CREATE ()").consume()
        self.server.terminate()
        self.assertEqual(self.server.wait(), 0)
        self.assertRaises(DriverError, transaction.commit)
        self.assertEqual(one(self.connect(self.serve("--db", "graph")), COUNT), 0)

    def test_a_clients_timeout_covers_work_and_waiting(self) -> None:
        code = "ClientError.Transaction.TransactionTimedOutClientConfiguration"
        slow: Any = ENDLESS + "RETURN sum(a + c)"
        with self.fails(code, "200ms"):
            self.summary(neo4j.Query(slow, timeout=0.2))
        with self.driver.session() as session, session.begin_transaction() as transaction:
            transaction.run("CREATE ()").consume()
            with self.fails(code):
                self.summary(neo4j.Query("CREATE ()", timeout=0.2))
        self.assertEqual(one(self.driver, COUNT), 1)

    def test_the_servers_limits_end_slow_reads_and_idle_writers(self) -> None:
        driver = self.connect(self.serve("--db", ":memory:", "--idle-timeout", "300ms"))
        with driver.session() as session:
            transaction = session.begin_transaction()
            transaction.run("CREATE (:Idle)").consume()
            self.assertEqual(one(driver, "CREATE (:Next) WITH 1 AS x " + COUNT), 1)
            with self.fails("ClientError.Transaction.TransactionTimedOut", "idle for over 300ms"):
                transaction.commit()
        driver = self.connect(self.serve("--db", ":memory:", "--timeout", "100ms"))
        with self.fails("ClientError.Transaction.TransactionTimedOut", "100ms"):
            one(driver, ENDLESS + "RETURN sum(a + c)")

    def test_routing_names_this_server_and_its_one_database(self) -> None:
        driver = self.connect(self.url.replace("bolt://127.0.0.1", "neo4j://localhost"))
        self.assertEqual(driver.get_server_info().protocol_version, (5, 4))
        driver.execute_query("CREATE ()", database_="neo4j")
        self.assertEqual(driver.execute_query(COUNT, routing_="r").records[0][0], 1)
        for client in driver, self.driver:
            with self.fails("ClientError.Database.DatabaseNotFound", "`test`"):
                client.execute_query("MATCH (n) DELETE n", database_="test")
        with self.fails("ClientError.Security.Forbidden"):
            driver.execute_query("MATCH (n) DELETE n", database_="system")
        with self.fails("ClientError.Security.Forbidden"):
            driver.execute_query(COUNT, impersonated_user_="other")


if __name__ == "__main__":
    unittest.main()
