"""Ctrl-C, the GIL, threads, forks and the interpreter's exit."""

import contextlib
import os
import signal
import subprocess
import sys
import textwrap
import threading
from concurrent.futures import ThreadPoolExecutor

import pandas as pd
import pytest

import chronicle_graph as cg

ENDLESS = "UNWIND range(1, 1000000) AS a UNWIND range(1, 1000000) AS b WITH a WHERE a + b < 0"
READ, WRITE = f"{ENDLESS} RETURN a", f"CREATE () WITH 1 AS one {ENDLESS} CREATE ()"


def count(db):
    return db.query("MATCH (n) RETURN count(n)").rows[0][0]


@contextlib.contextmanager
def ctrl_c(handler=signal.default_int_handler, raises=KeyboardInterrupt):
    """The signal comes from a Python thread, which runs only if the call has released the GIL."""
    before = signal.signal(signal.SIGINT, handler)
    timer = threading.Timer(0.3, os.kill, (os.getpid(), signal.SIGINT))
    try:
        with pytest.raises(raises):
            timer.start()
            yield
    finally:
        timer.cancel()
        timer.join()
        signal.signal(signal.SIGINT, before)


@contextlib.contextmanager
def other_writer(db):
    began, done = threading.Event(), threading.Event()

    def hold():
        with db.transaction():
            began.set()
            done.wait()

    thread = threading.Thread(target=hold)
    thread.start()
    began.wait()
    try:
        yield
    finally:
        done.set()
        thread.join()


def in_transaction(db, text):
    with db.transaction() as tx:
        tx.query("CREATE ()")
        tx.query(text)


@pytest.mark.parametrize(
    "call",
    [
        lambda db: db.query(READ),
        lambda db: db.query(WRITE),
        lambda db: list(db.stream(READ)),
        lambda db: db.stream(WRITE),
        lambda db: max(
            db.stream("UNWIND range(1, 99999) AS a UNWIND range(1, 99999) AS b RETURN a")
        ),
        lambda db: in_transaction(db, READ),
        lambda db: in_transaction(db, WRITE),
        lambda db: db.load_nodes(pd.DataFrame(index=range(3 * 10**7)), "p"),
    ],
)
def test_ctrl_c_stops_a_call_and_changes_nothing(db, call):
    with ctrl_c():
        call(db)
    db.query("CREATE ()")
    assert count(db) == 1


@pytest.mark.parametrize(
    "call",
    [
        lambda db: db.query("CREATE ()"),
        lambda db: db.stream("CREATE ()"),
        lambda db: in_transaction(db, "RETURN 1"),
        lambda db: db.load_nodes(pd.DataFrame({"a": [1]}), "p"),
    ],
)
def test_ctrl_c_stops_the_wait_for_another_writer(any_db, call):
    with other_writer(any_db), ctrl_c():
        call(any_db)
    any_db.query("CREATE ()")
    assert count(any_db) == 1


def test_a_time_limit_ends_the_wait_for_another_writer(any_db):
    with other_writer(any_db), pytest.raises(cg.LimitError):
        any_db.query("CREATE ()", timeout=0.1)


def test_an_interrupted_transaction_does_not_commit(db):
    with pytest.raises(cg.UsageError, match="interruption"), db.transaction() as tx:
        tx.query("CREATE ()")
        with ctrl_c():
            tx.query(READ)
    assert count(db) == 0


def test_a_handler_that_does_not_raise_lets_the_statement_go_on(db):
    seen = []

    def handler(*_):
        with pytest.raises(cg.UsageError, match="handler"):
            db.query("CREATE ()")
        seen.append("signal")

    with ctrl_c(handler, raises=cg.LimitError):
        db.query(READ, timeout=2)
    assert seen == ["signal"]


def test_a_handler_may_close_the_database(any_db):
    with ctrl_c(lambda *_: any_db.close(), raises=cg.UsageError):
        in_transaction(any_db, WRITE)


def test_ctrl_c_leaves_other_threads_alone_and_close_stops_their_streams(db):
    rows = db.stream(READ)
    with ThreadPoolExecutor() as pool:
        reading = pool.submit(list, rows)
        with ctrl_c():
            db.query(READ)
        assert not reading.done()
        db.close()
        assert isinstance(reading.exception(), cg.UsageError)


def test_close_stops_a_write_on_another_thread():
    db = cg.open("folder")
    with ThreadPoolExecutor() as pool:
        writing = pool.submit(db.query, WRITE)
        with pytest.raises(TimeoutError):
            writing.result(0.3)
        db.close()
        assert isinstance(writing.exception(), cg.UsageError)
    assert count(cg.open("folder")) == 0


def test_threads_share_a_database_a_transaction_and_a_stream(any_db):
    db = any_db
    db.query("CREATE (:counter {n: 0})")
    add = "MATCH (c:counter) SET c.n = c.n + 1 RETURN c.n"

    def in_block(_):
        with db.transaction() as tx:
            return tx.query(add)

    with ThreadPoolExecutor(4) as pool:
        results = [*pool.map(db.query, [add] * 20), *pool.map(in_block, range(20))]
        with db.transaction() as tx:
            results += pool.map(tx.query, [add] * 20)
        assert sorted(result.rows[0][0] for result in results) == list(range(1, 61))
        parts = pool.map(list, [db.stream("UNWIND range(1, 20000) AS n RETURN n")] * 4)
        assert sorted(n for part in parts for (n,) in part) == list(range(1, 20001))


def run(code):
    program = "import os, sys, threading, time, chronicle_graph as cg\n" + textwrap.dedent(code)
    done = subprocess.run([sys.executable, "-W", "ignore", "-c", program], capture_output=True)
    assert (done.returncode, done.stderr.decode()) == (0, "")
    return done.stdout.decode()


def test_the_interpreter_exits_whatever_is_open():
    run(f"""
        db = cg.open("graph")
        db.query("CREATE ()")
        rows = db.stream("UNWIND range(1, 100000) AS n RETURN n")
        next(rows)
        tx = db.transaction().__enter__()
        tx.query("CREATE ()")
        for work in (lambda: db.query({READ!r}), lambda: list(db.stream({READ!r})),
                     lambda: db.query("CREATE ()"), lambda: tx.query({READ!r})):
            threading.Thread(target=work, daemon=True).start()
        time.sleep(0.3)
    """)
    with cg.open("graph") as db:
        assert count(db) == 1


def test_a_forked_child_opens_the_database_again_and_spares_its_parents():
    said = run("""
        db = cg.open("graph")
        db.query("CREATE (:before)")
        rows = db.stream("UNWIND range(1, 3) AS n RETURN n")
        (wait, go) = os.pipe()
        with db.transaction() as tx:
            tx.query("CREATE (:parent)")
            if (child := os.fork()) == 0:
                for use in (db.transaction, lambda: tx.query("RETURN 1"), rows.__next__):
                    try:
                        use()
                    except cg.UsageError as error:
                        print("forked" in str(error))
                db.close()
                del rows, db
                own = cg.open("graph")
                try:
                    own.query("CREATE (:early)", timeout=0.3)
                except cg.LimitError:
                    print("waited")
                os.write(go, b".")
                own.query("CREATE (:child)")
                sys.exit()
            os.read(wait, 1)
        print(os.waitpid(child, 0)[1], list(rows), db.query("MATCH (n) RETURN labels(n)[0]").rows)
    """)
    rest = "0 [(1,), (2,), (3,)] [('before',), ('parent',), ('child',)]"
    assert said.splitlines() == ["True", "True", "True", "waited", rest]


def test_a_child_that_forks_just_after_a_write_shows_that_it_is_alive():
    """Other writers give up on one that stops renewing its lock."""
    said = run("""
        cg.open("graph").query("CREATE ()")
        if (child := os.fork()) == 0:
            with cg.open("graph").transaction():
                lock = "graph/writer.lock"
                taken, deadline = os.stat(lock).st_mtime, time.monotonic() + 60
                while os.stat(lock).st_mtime == taken and time.monotonic() < deadline:
                    time.sleep(0.05)
                print(os.stat(lock).st_mtime > taken)
            sys.exit()
        os.waitpid(child, 0)
    """)
    assert said == "True\n"


def test_importing_needs_nothing_else():
    assert (
        run("print([it for it in ('numpy', 'pandas', 'pyarrow') if it in sys.modules])") == "[]\n"
    )
