"""Sends and receives each type of value with Neo4j's Python driver."""

import datetime as dt
import math
import unittest

import pytz  # type: ignore[import-untyped]
from neo4j.spatial import CartesianPoint, WGS84Point
from neo4j.time import Date, DateTime, Duration, Time
from servers import Case, one

# The driver handles only the zones of pytz correctly.
PLUS_TWO, OSLO = pytz.FixedOffset(120), pytz.timezone("Europe/Oslo")

# Each value stands beside the Cypher that means the same.
STORABLE = [
    (True, "true"),
    *((n, str(n)) for bits in (4, 7, 15, 31) for n in (2**bits - 1, 2**bits, -(2**bits) - 1)),
    (2**63 - 1, "9223372036854775807"),
    (-(2**63), "-9223372036854775808"),
    (0.1, "0.1"),
    (math.inf, "1.0 / 0.0"),
    ("", "''"),
    ("größe 漢字 🦀\0", "'größe 漢字 🦀\\u0000'"),
    ("ab" * 70_000, "reduce(s = '', _ IN range(1, 700) | s + '" + "ab" * 100 + "')"),
    (list(range(70_000)), "range(0, 69999)"),
    (Date(1969, 7, 20), "date('1969-07-20')"),
    (Time(23, 59, 59, 999_999_999), "localtime('23:59:59.999999999')"),
    (dt.time(1, 2, 3, tzinfo=PLUS_TWO), "time('01:02:03+02:00')"),
    (DateTime(1901, 2, 3, 4, 5, 6, 7), "localdatetime('1901-02-03T04:05:06.000000007')"),
    (
        dt.datetime(1969, 12, 31, 23, 59, 59, 5, PLUS_TWO),
        "datetime('1969-12-31T23:59:59.000005+02')",
    ),
    (OSLO.localize(dt.datetime(2026, 7, 1, 12)), "datetime('2026-07-01T12:00[Europe/Oslo]')"),
    (Duration(months=14, days=-3, seconds=5, nanoseconds=6), "duration('P14M-3DT5.000000006S')"),
    (Duration(seconds=-0.5), "duration('PT-0.5S')"),
    (CartesianPoint((1.0, 2.5)), "point({x: 1, y: 2.5})"),
    (CartesianPoint((1.0, 2.0, 3.0)), "point({x: 1, y: 2, z: 3})"),
    (WGS84Point((12.5, 55.5)), "point({longitude: 12.5, latitude: 55.5})"),
    (WGS84Point((12.5, 55.5, 9.0)), "point({longitude: 12.5, latitude: 55.5, height: 9})"),
]


class Values(Case):
    def setUp(self) -> None:
        super().setUp()
        self.driver = self.connect(self.serve("--db", "graph"))

    def test_each_value_means_what_it_should_and_can_be_stored(self) -> None:
        for value, cypher in STORABLE:
            with self.subTest(cypher[:60]):
                self.assertIs(one(self.driver, f"RETURN $v = {cypher}", v=value), True)
                self.assertEqual(one(self.driver, f"RETURN {cypher}"), value)
                node = one(self.driver, "CREATE (n {v: $v}) RETURN elementId(n)", v=value)
                stored = "MATCH (n) WHERE elementId(n) = $id RETURN n.v"
                self.assertEqual(one(self.driver, stored, id=node), value)

    def test_nulls_maps_and_odd_floats_come_back(self) -> None:
        nested = {"a": [None, {"": [1, "b", []]}], **{f"k{n}": n for n in range(300)}}
        self.assertEqual(one(self.driver, "RETURN $v", v=nested), nested)
        self.assertTrue(math.isnan(one(self.driver, "RETURN $v", v=math.nan)))
        self.assertEqual(str(one(self.driver, "RETURN $v", v=-0.0)), "-0.0")

    def test_the_hour_that_comes_twice_keeps_its_offset(self) -> None:
        for is_summer, offset in [(True, "+02:00"), (False, "+01:00")]:
            moment = OSLO.localize(dt.datetime(2026, 10, 25, 2, 30), is_summer)
            self.assertEqual(one(self.driver, "RETURN $v.offset", v=moment), offset)
            self.assertEqual(one(self.driver, "RETURN $v", v=moment).iso_format()[-6:], offset)

    def test_nodes_relationships_and_paths_have_their_parts(self) -> None:
        query = """CREATE p = (a:A:B {n: 1})-[r:R {w: 2}]->(b {n: 2})<-[:S]-(a)-[:LOOP]->(a)
            RETURN a, r, p, [elementId(a), elementId(r), elementId(b)], {inside: [b]}"""
        a, r, path, ids, nested = self.driver.execute_query(query).records[0]
        self.assertEqual((a.labels, dict(a)), ({"A", "B"}, {"n": 1}))
        self.assertEqual((r.type, dict(r)), ("R", {"w": 2}))
        self.assertEqual([r.start_node.element_id, r.element_id, r.end_node.element_id], ids)
        self.assertEqual([node["n"] for node in path.nodes], [1, 2, 1, 1])
        steps = [(it.start_node["n"], it.type, it.end_node["n"]) for it in path.relationships]
        self.assertEqual(steps, [(1, "R", 2), (1, "S", 2), (1, "LOOP", 1)])
        self.assertEqual(nested["inside"][0]["n"], 2)
        self.assertEqual(len(one(self.driver, "MATCH p = (:A) RETURN p")), 0)

    def test_what_cypher_has_no_type_for_is_refused_by_name(self) -> None:
        with self.fails("ClientError.Statement.TypeError", "`picture`: byte arrays"):
            one(self.driver, "RETURN $picture", picture=[b"\x89PNG"])
        with self.fails("ClientError.Statement.ArgumentError", "SRID 4326"):
            one(self.driver, "RETURN $v", v=WGS84Point((0, 91)))
        self.assertEqual(one(self.driver, "RETURN 1"), 1)


if __name__ == "__main__":
    unittest.main()
