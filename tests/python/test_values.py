"""Values as parameters and in rows."""

import collections
import enum
import math
import pickle
import random
import types
from datetime import UTC, date, datetime, time, timedelta, timezone
from decimal import Decimal
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import pytest

import chronicle_graph as cg

BERLIN = ZoneInfo("Europe/Berlin")
INDIA = timezone(timedelta(hours=5, minutes=30))


def echo(db, value):
    return db.query("RETURN $v", {"v": value}).rows[0][0]


def value_of(db, cypher):
    return db.query(f"RETURN {cypher}").rows[0][0]


@pytest.mark.parametrize(
    ("cypher", "value"),
    [
        ("null", None),
        ("true", True),
        ("-9223372036854775808", -(2**63)),
        ("1.0", 1.0),
        ("'é\\u0000🙂'", "é\0🙂"),
        ("[1, 'a', [null]]", [1, "a", [None]]),
        ("{a: {b: 1.5}}", {"a": {"b": 1.5}}),
        ("date('0001-01-01')", date.min),
        ("localtime('23:59:59.999999')", time.max),
        ("time('08:00+05:30')", time(8, tzinfo=INDIA)),
        ("localdatetime('9999-12-31T23:59:59.999999')", datetime.max),
        ("datetime('1969-12-31T23:59:59.5Z')", datetime(1969, 12, 31, 23, 59, 59, 500000, UTC)),
        ("datetime('2024-05-01T08:00+05:30')", datetime(2024, 5, 1, 8, tzinfo=INDIA)),
        (
            "datetime('2024-10-27T02:30+02:00[Europe/Berlin]')",
            datetime(2024, 10, 27, 2, 30, tzinfo=BERLIN),
        ),
        (
            "datetime('2024-10-27T02:30+01:00[Europe/Berlin]')",
            datetime(2024, 10, 27, 2, 30, tzinfo=BERLIN, fold=1),
        ),
        ("duration('P1DT2H')", timedelta(days=1, hours=2)),
        ("duration('PT-0.5S')", timedelta(seconds=-0.5)),
        ("duration('P1Y2DT3.000000004S')", cg.Duration(12, 2, 3, 4)),
        ("duration({days: 2000000000})", cg.Duration(days=2_000_000_000)),
        ("point({x: 1, y: 2})", cg.Point(7203, 1.0, 2.0)),
        ("point({longitude: 1, latitude: 2, height: 3})", cg.Point(4979, 1.0, 2.0, 3.0)),
    ],
)
def test_a_value_is_the_same_in_both_languages(db, cypher, value):
    assert repr(value_of(db, cypher)) == repr(echo(db, value)) == repr(value)
    assert repr(next(db.stream(f"RETURN {cypher}"))) == repr((value,))
    assert db.query(f"RETURN [$v] = [{cypher}] OR $v IS NULL", {"v": value}).rows != [(False,)]


@pytest.mark.parametrize(
    ("given", "value"),
    [
        (math.nan, math.nan),
        (-math.inf, -math.inf),
        ((1, (2,)), [1, [2]]),
        (range(2), [0, 1]),
        (collections.OrderedDict(a=1), {"a": 1}),
        (enum.IntEnum("Size", "SMALL").SMALL, 1),
        (enum.StrEnum("Colour", "RED").RED, "red"),
        (np.uint8(3), 3),
        (np.float32(0.5), 0.5),
        (np.float64(0.5), 0.5),
        (np.True_, True),
        (np.str_("a"), "a"),
        (np.array(7), 7),
        (np.eye(2, dtype=np.float32), [[1.0, 0.0], [0.0, 1.0]]),
        (np.ma.masked_array([1, 2], [False, True]), [1, None]),
        (np.datetime64("2024-05"), date(2024, 5, 1)),
        (np.array(["2024-05-01T08", "NaT"], "datetime64[ns]"), [datetime(2024, 5, 1, 8), None]),
        (np.timedelta64(90, "m"), timedelta(minutes=90)),
        (np.timedelta64(2, "Y"), cg.Duration(months=24)),
        ([pd.NA, pd.NaT], [None, None]),
        (pd.Timestamp("2024-05-01 08:00", tz=BERLIN), datetime(2024, 5, 1, 8, tzinfo=BERLIN)),
        (pd.Timedelta(hours=-25), timedelta(hours=-25)),
        (pd.Series([1, None], dtype="Int64"), [1, None]),
        (pd.Series(["a", "a"]).unique(), ["a"]),
    ],
)
def test_other_types_are_taken_for_what_they_mean(db, given, value):
    assert repr(echo(db, given)) == repr(value)


def cyclic():
    loop = []
    loop.append(loop)
    return loop


def doubled():
    pair = ["x" * 100_000]
    for _ in range(100):
        pair = [pair, pair]
    return pair


@pytest.mark.parametrize(
    ("make", "error", "message"),
    [
        (lambda: 2**63, cg.DataError, "64 bits"),
        (lambda: np.uint64(2**63), cg.DataError, "64 bits"),
        (lambda: ["\ud800"], cg.DataError, "surrogate"),
        (lambda: {"\ud800": 1}, cg.DataError, "surrogate"),
        (lambda: {1: 2}, cg.DataError, "must be a string, not int"),
        (lambda: b"a", cg.DataError, "no bytes"),
        (lambda: np.bytes_(b"a"), cg.DataError, "no bytes"),
        (lambda: {1}, cg.DataError, "`set`"),
        (lambda: Decimal(1), cg.DataError, "`Decimal`"),
        (lambda: np.complex64(1), cg.DataError, "complex"),
        (lambda: cg.Node(0, (), {}), cg.DataError, r"id\(\)"),
        (lambda: cg.Point(4326, 0, 91), cg.DataError, "a point needs"),
        (lambda: cg.Point(1, "a", 0), cg.DataError, "a point needs"),
        (lambda: cg.Duration(months=2**70), cg.DataError, "too large"),
        (lambda: cg.Duration(seconds="1"), cg.DataError, "integers"),
        (lambda: np.datetime64(2**60, "s"), cg.DataError, "year"),
        (lambda: time(8, tzinfo=BERLIN), cg.DataError, "fixed offset"),
        (lambda: time(8, tzinfo=timezone(timedelta(hours=23))), cg.DataError, "18 hours"),
        (cyclic, cg.LimitError, "contains itself"),
        (lambda: collections.UserString("a"), cg.LimitError, "contains itself"),
        (doubled, cg.LimitError, "memory limit"),
    ],
)
def test_what_cypher_cannot_hold_is_refused_by_name(make, error, message):
    with cg.open(":memory:", memory=1 << 24) as db:
        with pytest.raises(error, match=rf"parameter `\$v`: .*{message}"):
            echo(db, make())
        assert echo(db, 1) == 1


def test_parameters_are_any_mapping_with_strings_for_names(db):
    assert db.query("RETURN $v", types.MappingProxyType({"v": 1})).rows == [(1,)]
    with pytest.raises(TypeError, match="mapping"):
        db.query("RETURN $v", [1])
    with pytest.raises(cg.DataError, match="must be a string"):
        db.query("RETURN 1", {0: 1})


def test_the_deepest_value_survives(db):
    deep = 1
    for _ in range(256):
        deep = [deep]
    assert echo(db, deep) == deep
    with pytest.raises(cg.LimitError, match="256 deep"):
        echo(db, [deep])


def test_any_time_that_is_passed_back_is_the_same_value(db):
    rng = random.Random(1)
    for _ in range(300):
        nanos = rng.choice([0, 1000, 1, 999_999_999])
        zone = rng.choice(["Z", "UTC", "-03:30", "+00:00:07", "Europe/Berlin", "Pacific/Apia"])
        fields = {
            "epochSeconds": rng.randint(-6 * 10**10, 2 * 10**11) // rng.choice([1, 100]),
            "nanosecond": nanos,
            "timezone": zone,
        }
        parts = {name: rng.randint(-1, 1) * rng.randint(0, 99) for name in ("days", "hours")}
        parts |= {"months": rng.choice([0, 0, -5]), "nanoseconds": nanos}
        [(times, texts)] = db.query(
            "WITH datetime($fields) AS t "
            "WITH [t, localdatetime(t), date(t), time(t), localtime(t), duration($parts)] AS all "
            "RETURN all, [it IN all | toString(it)]",
            {"fields": fields, "parts": parts},
        )
        assert db.query("RETURN [it IN $all | toString(it)]", {"all": times}).rows == [(texts,)]
        elapsed = times[0] - datetime(1970, 1, 1, tzinfo=UTC)
        assert elapsed == timedelta(seconds=fields["epochSeconds"], microseconds=nanos // 1000)
        copied = {"all": pickle.loads(pickle.dumps(times))}
        assert db.query("RETURN [it IN $all | toString(it)]", copied).rows == [(texts,)]


def test_nanoseconds_come_in_from_pandas(db):
    given = [pd.Timestamp("2024-05-01T08:00:00.000000001Z"), pd.Timedelta(1)]
    texts = db.query("UNWIND $all AS it RETURN toString(it)", {"all": given})
    assert texts.rows == [("2024-05-01T08:00:00.000000001Z",), ("PT0.000000001S",)]


def test_a_year_that_python_lacks_comes_as_text(db):
    assert value_of(db, "date('+10000-01-01')") == "+10000-01-01"
    assert value_of(db, "datetime('0000-12-31T23:00Z')") == "0000-12-31T23:00Z"


def test_nodes_relationships_and_paths(db):
    [(a, r, b)] = db.query("CREATE (a:x:y {n: 1})<-[r:to {w: 2.5}]-(b) RETURN a, r, b")
    assert (a.labels, a.properties, b.labels) == (("x", "y"), {"n": 1}, ())
    assert r == cg.Relationship(r.id, "to", b.id, a.id, {"w": 2.5})
    text = "MATCH p = (a)--() WHERE id(a) = $id RETURN p, {nested: [a]}"
    with db.transaction() as tx:
        for run in (db.query, db.stream, tx.query):
            assert list(run(text, {"id": a.id})) == [(cg.Path((a, b), (r,)), {"nested": [a]})]
    assert len({a, b, pickle.loads(pickle.dumps(a))}) == 2
