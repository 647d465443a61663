"""The user's history, beside the real `chronicle` program, and the example that charts it."""

import os
import shutil
import subprocess
import sys
from datetime import datetime
from pathlib import Path

import pandas as pd
import pytest

import chronicle_graph as cg

EXAMPLE = Path(__file__).parents[2] / "examples/chart_week.py"
FRAMES = "MATCH (f:frame) RETURN count(f)"


def chronicle(*arguments, **variables):
    command, variables = [os.environ["CHRONICLE_BIN"], *arguments], os.environ | variables
    return subprocess.run(command, env=variables, check=True, stdout=subprocess.PIPE).stdout


@pytest.fixture(scope="module")
def recorded(tmp_path_factory):
    home = tmp_path_factory.mktemp("demo") / "home"
    chronicle("demo", CHRONICLE_HOME=str(home))
    return home


@pytest.fixture
def demo(recorded):
    return shutil.copytree(recorded, os.environ["CHRONICLE_HOME"])


def test_a_missing_history_is_created_only_for_writing():
    with pytest.raises(cg.StorageError, match="no history in .*chronicle demo"):
        cg.open_history()
    assert not Path("home").exists()
    cg.open_history(read_only=False).close()
    with cg.open_history("home") as db:
        assert db.query("CALL list_sessions").rows == []


def test_the_history_has_its_stored_queries_and_scopes_and_is_read_only(demo):
    with cg.open_history() as db:
        hits = db.query("CALL search_history($words)", {"words": "Acme"}).to_pandas()
        assert len(hits) > 0
        [(frame,)] = db.query("USE scope({session: 1}) MATCH (f:frame) RETURN f LIMIT 1")
        assert isinstance(frame.properties["ts"], datetime) and frame.labels == ("frame",)
        assert db.query("MATCH (n) RETURN n").to_arrow().num_rows > len(hits)
        for write in (db.query, lambda _: db.load_nodes(pd.DataFrame({"a": [1]}), "mine")):
            with pytest.raises(cg.ReadOnlyError):
                write("CREATE (:mine)")
    with pytest.raises(cg.StorageError, match="open_history"):
        cg.open(demo)


def test_a_load_keeps_the_historys_rules(demo):
    with cg.open_history(read_only=False) as db:
        shown = "MATCH ()-[s:shows]->() RETURN count(s)"
        [(before,)] = db.query(shown)
        db.load_nodes(pd.DataFrame({"name": ["mine"]}), "tag")
        pair = pd.DataFrame({"tag": ["mine"], "frame": [1], "person": ["Maya Chen"]})
        ends = {"start": ("frame", "frame", "id"), "end": ("person", "person", "name")}
        db.load_relationships(pair, "related_to", **ends)
        with pytest.raises(cg.ConstraintError):
            db.load_relationships(pair, "shows", **ends)
        with pytest.raises(cg.ConstraintError), db.transaction() as tx:
            tx.load_relationships(pair, "shows", **ends)
        assert db.query(shown).rows == [(before,)]
    assert b"mine" in chronicle("query", "MATCH ()-[a:related_to]->() RETURN a.tag")


def test_forget_goes_ahead_and_is_seen_while_python_reads(demo):
    holding = "MATCH (f:frame) WHERE f.text CONTAINS 'Acme' RETURN count(f)"
    with cg.open_history() as db, db.transaction() as tx:
        rows = db.stream("MATCH (f:frame), (g:frame) RETURN f.id")
        next(rows)
        assert tx.query(holding).rows != [(0,)]
        assert len(db.query("CALL search_history('Acme')")) > 0
        chronicle("forget", "--matching", "Acme", "--yes")
        assert db.query(holding).rows == [(0,)]
        assert len(db.query("CALL search_history('Acme')")) == 0


def test_an_encrypted_history_opens_as_it_does_for_the_program(demo, monkeypatch):
    chronicle("encryption", "on", CHRONICLE_PASSPHRASE="a long passphrase")
    with pytest.raises(cg.StorageError, match="CHRONICLE_PASSPHRASE"):
        cg.open_history()
    monkeypatch.setenv("CHRONICLE_PASSPHRASE", "a long passphrase")
    with cg.open_history() as db:
        assert db.query(FRAMES).rows != [(0,)]


def chart(*arguments):
    return subprocess.run([sys.executable, EXAMPLE, *arguments], capture_output=True, text=True)


def test_the_example_charts_the_demo(demo):
    done = chart()
    assert (done.returncode, done.stderr) == (0, "")
    assert "Slack" in done.stdout and Path("week.png").read_bytes().startswith(b"\x89PNG")
    assert "Nothing was recorded" in chart("--until", "2001-01-01").stderr


def test_the_example_explains_a_missing_or_empty_history():
    for _ in range(2):
        done = chart()
        assert done.returncode == 1 and "chronicle demo" in done.stderr
        assert "Traceback" not in done.stderr
        cg.open_history(read_only=False).close()


def test_a_history_and_a_database_are_not_taken_for_each_other(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    cg.open_history("~/history", read_only=False).close()
    cg.open("~/plain").close()
    for path in ["history", "history/store"]:
        with pytest.raises(cg.StorageError, match="use `open_history`"):
            cg.open(path)
    with pytest.raises(cg.StorageError, match="use `open`"):
        cg.open_history("plain", read_only=False)
