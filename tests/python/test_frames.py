"""Results as pandas and Arrow, and loads from them."""

import gc
import json
import random
import sys
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import chronicle_graph as cg

KNOWS = {"start": ("a", "p", "id"), "end": ("b", "p", "id")}


def column(db, cypher):
    return db.query(f"UNWIND [{cypher}] AS v RETURN v")


def stored(db):
    return [properties for (properties,) in db.query("MATCH (n) RETURN properties(n)")]


@pytest.mark.parametrize(
    ("cypher", "in_pandas", "in_arrow"),
    [
        ("1, 2", "int64", "int64"),
        ("null, 9007199254740993", "Int64", "int64"),
        ("1.5, null", "float64", "double"),
        ("1, 2.5, null", "float64", "double"),
        ("true, false", "bool", "bool"),
        ("null, true", "boolean", "bool"),
        ("null, 'é', ''", "str", "large_string"),
        ("null, null", "object", "null"),
        ("", "object", "null"),
        ("date('2024-05-01'), null", "date32[day][pyarrow]", "date32[day]"),
        ("localdatetime('1500-05-01T08:00')", "datetime64[us]", "timestamp[us]"),
        ("datetime('2024-05-01T08:00Z'), null", "datetime64[us, UTC]", "timestamp[us, tz=UTC]"),
        (
            "datetime('2024-05-01T08[Europe/Berlin]'), datetime('2024-01-01T08[Europe/Berlin]')",
            "datetime64[us, Europe/Berlin]",
            "timestamp[us, tz=Europe/Berlin]",
        ),
        (
            "datetime('2024-05-01T08:00-03:30')",
            "datetime64[us, UTC-03:30]",
            "timestamp[us, tz=-03:30]",
        ),
        (
            "datetime('2024-05-01T08:00+01:00'), datetime('2024-05-01T08:00+02:00')",
            "datetime64[us, UTC]",
            "timestamp[us, tz=UTC]",
        ),
        ("duration('PT36H'), null", "timedelta64[us]", "duration[us]"),
        ("localtime('08:00'), null", "object", "time64[us]"),
        ("[1, null], [], null", "object", "large_list<item: int64>"),
        ("[1], [2.5]", "object", "large_list<item: double>"),
        ("[datetime('2024-05-01T08:00Z')]", "object", "large_list<item: timestamp[us, tz=UTC]>"),
        ("{a: 'x'}, null", "object", "struct<a: large_string>"),
        ("{}, null", "object", "struct<>"),
    ],
)
def test_a_column_gets_the_type_of_its_values(db, cypher, in_pandas, in_arrow):
    result = column(db, cypher)
    values, array = [value for (value,) in result], result.to_arrow()["v"]
    array.validate(full=True)
    assert (str(array.type), array.to_pylist()) == (in_arrow, values)
    series = result.to_pandas()["v"]
    assert str(series.dtype) == in_pandas
    assert series.isna().tolist() == [value is None for value in values]
    cells = series.dt.date if in_arrow == "date32[day]" else series
    assert cells.dropna().tolist() == [value for value in values if value is not None]


@pytest.mark.parametrize(
    ("cypher", "texts"),
    [
        ("1, 'a', null", [1, "a", None]),
        ("1.5, true", [1.5, True]),
        ("0.5, 9007199254740993", [0.5, 9007199254740993]),
        ("[1], ['a']", [[1], ["a"]]),
        ("date('2024-05-01'), localdatetime('2024-05-01')", ["2024-05-01", "2024-05-01T00:00"]),
        ("time('08:00+01:00')", ["08:00+01:00"]),
    ],
)
def test_a_mixed_column_is_objects_in_pandas_and_json_in_arrow(db, cypher, texts):
    result = column(db, cypher)
    assert repr(result.to_pandas()["v"].tolist()) == repr([value for (value,) in result])
    assert [it and json.loads(it) for it in result.to_arrow()["v"].to_pylist()] == texts


def test_frames_keep_nanoseconds_months_and_nodes(db):
    result = db.query(
        "CREATE p = (n:a {x: 1})-[:r]->() "
        "RETURN datetime('2024-05-01T08:00:00.000000001Z') AS t, duration('P1M') AS d, n, p"
    )
    frame, [row] = result.to_pandas(), result.to_arrow().to_pylist()
    assert frame["t"][0] == row["t"] == pd.Timestamp("2024-05-01T08:00:00.000000001Z")
    assert (frame["d"][0], row["d"]) == (cg.Duration(months=1), pa.MonthDayNano([1, 0, 0]))
    assert row["n"] == {"id": frame["n"][0].id, "labels": ["a"], "properties": {"x": 1}}
    assert [it["type"] for it in row["p"]["relationships"]] == ["r"]
    assert db.query("CREATE ()").to_pandas().shape == db.query("CREATE ()").to_arrow().shape


def test_a_time_from_a_frame_finds_its_node_again(db):
    frame = db.query("CREATE (n {ts: datetime('2024-05-01T08:00Z')}) RETURN n.ts AS ts").to_pandas()
    for ts in (frame["ts"][0], frame["ts"][0].tz_convert(ZoneInfo("UTC"))):
        assert len(db.query("MATCH (n {ts: $ts}) RETURN n", {"ts": ts})) == 1


def test_a_frame_is_the_callers_own_and_outlives_its_result(db):
    result = db.query("UNWIND range(0, 9999) AS n RETURN n, n / 2.0 AS f, toString(n) AS s")
    frame, table = result.to_pandas(), result.to_arrow()
    frame.loc[0] = [-1, -1.0, "changed"]
    assert result.rows[0] == (0, 0.0, "0")
    del result
    gc.collect()
    db.query("UNWIND range(0, 9999) AS n RETURN -n, 0.0, 'over'")
    assert table.to_pylist() == [{"n": n, "f": n / 2, "s": str(n)} for n in range(10000)]


def test_any_table_comes_back_as_it_was_loaded():
    rng = random.Random(2)
    kinds = [
        (pa.int64(), lambda: rng.randint(-(2**63), 2**63 - 1)),
        (pa.float64(), rng.random),
        (pa.bool_(), lambda: rng.random() < 0.5),
        (pa.large_string(), lambda: "é🙂x"[: rng.randint(0, 3)] * rng.randint(0, 60)),
        (pa.date32(), lambda: rng.randint(-(10**6), 10**7)),
        (pa.timestamp("us"), lambda: rng.randint(-(10**18), 10**18)),
        (pa.timestamp("ns", "Asia/Tokyo"), lambda: rng.randint(-(10**18), 10**18) | 1),
        (pa.timestamp("us", "-03:30"), lambda: rng.randint(0, 10**15)),
        (pa.duration("ns"), lambda: rng.randint(-(10**18), 10**18) | 1),
        (pa.time64("ns"), lambda: rng.randrange(86_400 * 10**9) | 1),
        (pa.large_list(pa.timestamp("ns")), lambda: [rng.randint(0, 10**18) | 1]),
    ]
    for rows in (1, 7, 8, 9, 300):
        gaps, columns = rng.random(), {}
        for number, (kind, make) in enumerate(kinds):
            cells = [make() if rng.random() > gaps else None for _ in range(rows)]
            cells[rng.randrange(rows)] = make()
            columns[f"c{number}"] = pa.array(cells, kind)
        table = pa.table(columns)
        text = "MATCH (n:p) RETURN " + ", ".join(f"n.{name} AS {name}" for name in columns)
        with cg.open(":memory:") as db, cg.open(":memory:") as copy:
            db.load_nodes(pa.Table.from_batches(table.to_batches(5)), "p")
            assert db.query(text).to_arrow().equals(table)
            frame = db.query(text).to_pandas()
            copy.load_nodes(frame, "p")
            pd.testing.assert_frame_equal(
                copy.query(text).to_pandas()[["c0", "c6"]], frame[["c0", "c6"]]
            )
            assert copy.query(text).to_arrow().drop_columns("c4").equals(table.drop_columns("c4"))


def test_a_pandas_frame_loads_without_its_gaps(db):
    frame = pd.DataFrame(
        {
            "n": pd.array([1, None], "Int8"),
            "f": [0.5, np.nan],
            "mixed": [1, "a"],
            "kind": pd.Categorical(["x", None]),
            "t": pd.to_datetime(["2024-05-01T08:00Z", None]),
            "d": pd.to_timedelta(["1h", None]),
            "day": [date(2024, 5, 1), None],
            "vector": [np.ones(2, np.float32), None],
        },
        index=[7, 7],
    )
    counters = db.load_nodes(frame, ["a", "b", "a"]).counters
    assert counters == {"nodes_created": 2, "labels_added": 4, "properties_set": 9}
    first = {"n": 1, "f": 0.5, "mixed": 1, "kind": "x", "vector": [1.0, 1.0]}
    first |= {"t": datetime(2024, 5, 1, 8, tzinfo=UTC), "d": timedelta(hours=1)}
    assert stored(db) == [first | {"day": date(2024, 5, 1)}, {"mixed": "a"}]
    assert db.load_nodes(frame[:0], "a").counters == {}


def test_anything_with_an_arrow_stream_loads(db):
    class Source:
        def __arrow_c_stream__(self, requested_schema=None):
            columns = {
                "word": pa.DictionaryArray.from_arrays([0], pa.array(["a"], pa.string_view())),
                "view": pa.array(["b"], pa.string_view()),
                "clock": pa.array([time(8)], pa.time32("s")),
                "day": pa.array([date(1969, 1, 1)], pa.date64()),
                "span": pa.array([(1, 2, 3)], pa.month_day_nano_interval()),
            }
            return pa.table(columns).__arrow_c_stream__(requested_schema)

    db.load_nodes(Source(), [])
    times = {"clock": time(8), "day": date(1969, 1, 1), "span": cg.Duration(1, 2, 0, 3)}
    assert stored(db) == [{"word": "a", "view": "b"} | times]
    with pytest.raises(TypeError, match="`list` is neither"):
        db.load_nodes([{"a": 1}], "p")


@pytest.mark.parametrize(
    ("frame", "error", "message"),
    [
        (pd.DataFrame({"x": [1] * 20_000 + [b""]}), cg.DataError, "row 20000, column `x`.*bytes"),
        (pd.DataFrame({"a": 1, "x": [1, {"a": 1}]}), cg.DataError, "row 1, column `x`"),
        (pd.DataFrame({"id": [1, 2, 1]}), cg.ConstraintError, "row 2: .*id"),
        (pd.DataFrame([[1, 2]], columns=["a", "a"]), cg.DataError, "two columns are named `a`"),
        (pd.DataFrame([[1]]), cg.DataError, "column `0`: a name must be a string"),
        (pa.table({"x": [None, Decimal(1)]}), cg.DataError, "row 1, column `x`.*Decimal"),
        (pa.table({"x": pa.array([2**63], pa.uint64())}), cg.DataError, "row 0.*64 bits"),
    ],
)
def test_a_bad_cell_is_named_and_nothing_is_loaded(db, frame, error, message):
    db.query("CREATE CONSTRAINT FOR (p:p) REQUIRE p.id IS UNIQUE")
    with pytest.raises(error, match=message):
        db.load_nodes(frame, "p")
    assert stored(db) == []


@pytest.mark.parametrize("indexed", [False, True])
def test_relationships_find_their_ends(db, indexed):
    if indexed:
        db.query("CREATE INDEX FOR (p:p) ON (p.id)")
    db.load_nodes(pd.DataFrame({"id": [*range(5000), 7, "x" * 999]}), "p")
    for b, message in [
        (7, "more than one `p` node has the `id` 7"),
        ("1", "no `p`"),
        (None, "null"),
    ]:
        with pytest.raises(cg.DataError, match=f"row 1, column `b`: .*{message}"):
            db.load_relationships(pd.DataFrame({"a": [1, 2], "b": [2, b]}), "knows", **KNOWS)
    with pytest.raises(cg.DataError, match="no column `b`"):
        db.load_relationships(pd.DataFrame({"a": [1]}), "knows", **KNOWS)
    frame = pd.DataFrame({"a": [1.0, 4999.0], "b": [1, "x" * 999], "since": [2020, None]})
    counters = db.load_relationships(frame, "knows", **KNOWS).counters
    assert counters == {"relationships_created": 2, "properties_set": 1}
    found = db.query("MATCH (a)-[r:knows]->(b) RETURN a.id, b.id, properties(r) ORDER BY a.id")
    assert found.rows == [(1, 1, {"since": 2020}), (4999, "x" * 999, {})]


def test_loads_in_a_transaction_stand_or_fall_together(db):
    def load(b):
        with db.transaction() as tx:
            tx.load_nodes(pd.DataFrame({"id": [1, 2]}), "p")
            tx.load_relationships(pd.DataFrame({"a": [1], "b": [b]}), "knows", **KNOWS)

    with pytest.raises(cg.DataError):
        load(3)
    with pytest.raises(cg.ReadOnlyError), db.transaction(read_only=True) as tx:
        tx.load_nodes(pd.DataFrame({"id": [1]}), "p")
    with pytest.raises(cg.UsageError, match="forever"), db.transaction():
        db.load_nodes(pd.DataFrame({"id": [1]}), "p")
    assert stored(db) == []
    load(2)
    assert db.query("MATCH (a)-->(b) RETURN a.id, b.id").rows == [(1, 2)]


def test_a_missing_package_is_named(db, monkeypatch):
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    result = db.query("RETURN date('2024-05-01')")
    for convert in [result.to_pandas, result.to_arrow]:
        with pytest.raises(ImportError, match="pip install pyarrow"):
            convert()
    assert result.rows == [(date(2024, 5, 1),)]


def test_a_frame_and_its_columns_are_parameters_that_match_what_they_came_from(db):
    db.query("CREATE (:d {day: date('2020-01-01'), s: 'a'}), (:d {day: date('2020-01-02')})")
    frame = db.query("MATCH (n:d) RETURN n.day AS day, n.s AS s ORDER BY day").to_pandas()
    assert len(db.query("MATCH (n:d) WHERE n.day IN $days RETURN n", {"days": frame.day})) == 2
    rows = [{"day": date(2020, 1, 1), "s": "a"}, {"day": date(2020, 1, 2), "s": None}]
    given = {"frame": frame, "column": frame.s}
    assert db.query("RETURN $frame, $column", given).rows == [(rows, ["a", None])]


def test_a_named_index_is_not_lost_and_a_series_is_no_frame(db):
    sums = pd.DataFrame({"k": [1, 1], "n": [2, 3]}).groupby("k").sum()
    with pytest.raises(cg.DataError, match="index `k` would be lost"):
        db.load_nodes(sums, "sum")
    with pytest.raises(TypeError, match="Series"):
        db.load_nodes(sums.n, "sum")
    db.load_nodes(sums.reset_index(), "sum")
    assert stored(db) == [{"k": 1, "n": 5}]


def test_any_frame_that_can_be_loaded_is_a_parameter(db):
    assert db.query("RETURN $rows", {"rows": pa.table({"k": [1]})}).rows == [([{"k": 1}],)]
    with pytest.raises(cg.DataError, match="index `k` would be lost"):
        db.query("RETURN $rows", {"rows": pd.DataFrame({"k": [1], "n": [2]}).set_index("k")})
