"""Opening and closing, results, errors, transactions and streams."""

import itertools
import pickle
import re
import warnings
from pathlib import Path

import pytest

import chronicle_graph as cg

ENDLESS = "UNWIND range(1, 100000) AS a UNWIND range(1, 100000) AS b"


def count(db):
    return db.query("MATCH (n) RETURN count(n)").rows[0][0]


def test_a_result_has_columns_rows_counters_and_a_plan(db):
    made = db.query("UNWIND $names AS name CREATE (:p {name: name})", {"names": ["a", "b"]})
    assert made.counters == {"nodes_created": 2, "labels_added": 2, "properties_set": 2}
    assert (made.columns, made.rows, len(made)) == ([], [], 0)
    found = db.query("MATCH (p:p) RETURN p.name AS name, 1 AS one ORDER BY name")
    assert found.columns == ["name", "one"]
    assert found.rows == list(found) == [("a", 1), ("b", 1)]
    assert (len(found), found.counters, found.plan) == (2, {}, None)
    assert repr(found) == "<Result: 2 rows of (name, one)>"
    explained = db.query("EXPLAIN MATCH (p:p) RETURN p")
    assert "Scan" in explained.plan and explained.rows == []


def test_a_definition_takes_parameters(db):
    db.query("CREATE INDEX $name FOR (p:p) ON (p.name)", {"name": "by_name"})
    assert db.query("SHOW INDEXES YIELD name").rows == [("by_name",)]


def test_a_folder_keeps_its_data_and_can_be_opened_for_reading():
    with pytest.raises(cg.StorageError, match="there is no database in"):
        cg.open("graph", read_only=True)
    assert not Path("graph").exists()
    with cg.open(Path("graph")) as db:
        db.query("CREATE ()")
    Path("rows.csv").write_text("a\n")
    with cg.open("graph", read_only=True) as db:
        assert count(db) == 1
        with pytest.raises(cg.ReadOnlyError, match="read_only=False"):
            db.query("CREATE ()")
        with pytest.raises(cg.ReadOnlyError), db.transaction() as tx:
            tx.query("CREATE ()")
        with pytest.raises(cg.Error):
            db.query("LOAD CSV FROM 'rows.csv' AS row RETURN row")
    with cg.open("graph") as db:
        assert db.query("LOAD CSV FROM 'rows.csv' AS row RETURN row").rows == [(["a"],)]


@pytest.mark.parametrize("path", ["", "file", "file/below", "nul\0"])
def test_a_bad_path_is_refused(path):
    Path("file").write_text("text")
    with pytest.raises(cg.StorageError):
        cg.open(path)


@pytest.mark.parametrize(
    ("text", "error", "message"),
    [
        ("RETURN 1 +", cg.QueryError, r"(?s)RETURN 1 \+.*\^"),
        ("RETURN $missing", cg.QueryError, r"\$missing"),
        ("CALL no.such()", cg.QueryError, "no.such"),
        ("RETURN 1 / 0", cg.DataError, "zero"),
        ("CREATE (:p {id: 1}), (:p {id: 1})", cg.ConstraintError, "id"),
    ],
)
def test_errors_have_types(db, text, error, message):
    db.query("CREATE CONSTRAINT FOR (p:p) REQUIRE p.id IS UNIQUE")
    for run in (db.query, lambda text: list(db.stream(text))):
        with pytest.raises(error, match=message) as caught:
            run(text)
        copy = pickle.loads(pickle.dumps(caught.value))
        assert isinstance(copy, cg.Error) and str(copy) == str(caught.value)
    assert count(db) == 0


def test_limits_belong_to_the_database_or_to_one_statement():
    with cg.open(":memory:", timeout=1e-9) as db:
        with pytest.raises(cg.LimitError, match="time limit"):
            db.query(f"{ENDLESS} RETURN count(*)")
        assert db.query("RETURN 1", timeout=float("inf")).rows == [(1,)]
        for timeout in (0, -1, float("nan")):
            with pytest.raises(ValueError, match="timeout"):
                db.query("RETURN 1", timeout=timeout)
    with cg.open(":memory:", memory=8 << 20) as db:
        for cell in ("a", "'text'", "[a]", "null"):
            with pytest.raises(cg.LimitError, match="memory limit"):
                db.query(f"UNWIND range(1, 9999) AS a UNWIND range(1, 9999) AS b RETURN {cell}")


def test_a_warning_points_at_the_caller(db):
    db.query("CREATE (:person)")
    for run in (db.query, lambda text: list(db.stream(text))):
        with warnings.catch_warnings(record=True, action="always") as caught:
            run("MATCH (p:persno) RETURN p")
        [warning] = caught
        assert (warning.category, warning.filename) == (cg.QueryWarning, __file__)
        assert "person" in str(warning.message)


def test_a_transaction_commits_or_rolls_back(any_db):
    db = any_db
    with db.transaction() as tx:
        tx.query("CREATE ()")
        assert (count(tx), count(db)) == (1, 0)
    with pytest.raises(KeyError), db.transaction() as tx:
        tx.query("CREATE ()")
        raise KeyError
    with db.transaction() as tx:
        tx.query("CREATE ()")
        tx.rollback()
        assert db.query("CREATE ()").counters == {"nodes_created": 1}
    assert count(db) == 2
    with pytest.raises(cg.UsageError, match="has ended"):
        tx.query("RETURN 1")
    with pytest.raises(cg.UsageError, match="one `with` block"), tx:
        pass
    with pytest.raises(cg.UsageError, match="with db.transaction"):
        db.transaction().query("CREATE ()")


def test_a_failed_write_is_never_committed_in_part(db):
    with pytest.raises(cg.UsageError, match="rolled back after an error"), db.transaction() as tx:
        tx.query("CREATE ()")
        with pytest.raises(cg.QueryError):
            tx.query("CREATE (")
        assert count(tx) == 1
        with pytest.raises(cg.DataError):
            tx.query("UNWIND [1, 0] AS n CREATE ({n: 1 / n})")
    assert count(db) == 0


def test_a_reading_transaction_keeps_its_snapshot(any_db):
    with any_db.transaction(read_only=True) as tx:
        any_db.query("CREATE ()")
        assert (count(tx), count(any_db)) == (0, 1)


def test_a_thread_cannot_wait_for_its_own_transaction(any_db):
    with any_db.transaction(), cg.open(":memory:") as unrelated:
        unrelated.query("CREATE ()")
        for write in (any_db.query, any_db.stream, lambda _: any_db.transaction().__enter__()):
            with pytest.raises(cg.UsageError, match="wait for it forever"):
                write("CREATE ()")
    with cg.open("same") as one, cg.open("./same/") as other, one.transaction():
        with pytest.raises(cg.UsageError, match="wait for it forever"):
            other.query("CREATE ()")
        assert count(other) == 0


def test_a_stream_computes_only_the_rows_that_are_taken(db):
    with db.stream(f"{ENDLESS} RETURN a, b") as rows:
        assert rows.columns == ["a", "b"]
        assert list(itertools.islice(rows, 5000)) == [(1, b) for b in range(1, 5001)]
    with pytest.raises(cg.UsageError, match="closed"):
        next(rows)


def test_a_stream_reads_one_snapshot_and_ends_once(db):
    db.query("UNWIND range(1, 3) AS n CREATE (:p {n: n})")
    rows = db.stream("MATCH (p:p) RETURN p")
    db.query("MATCH (p:p) DELETE p")
    assert [node.properties for (node,) in rows] == [{"n": 1}, {"n": 2}, {"n": 3}]
    assert list(rows) == []


def test_closing_ends_streams_and_transactions():
    db = cg.open("graph")
    rows = db.stream(f"{ENDLESS} RETURN a")
    result = db.query("RETURN 'kept'")
    with pytest.raises(cg.UsageError, match="rolled back"), db.transaction() as tx:
        tx.query("CREATE ()")
        db.close()
    db.close()
    for use in (lambda: next(rows), lambda: db.query("RETURN 1"), db.transaction):
        with pytest.raises(cg.UsageError, match="closed"):
            use()
    assert result.rows == [("kept",)]
    with cg.open("graph") as db:
        assert db.query("CREATE () WITH 1 AS one MATCH (n) RETURN count(n)").rows == [(1,)]


def test_the_manual_runs():
    """Its blocks run in order, apart from those that need a history."""
    page = (Path(__file__).parents[2] / "docs/python.md").read_text()
    blocks = [it for it in re.findall(r"(?s)```python\n(.*?)```", page) if "open_history" not in it]
    scope = {}
    for block in blocks:
        exec(block, scope)
    assert count(scope["db"]) > 3
