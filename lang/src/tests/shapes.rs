//! Checks that the rewrites for joins, counts, subqueries and paths change no answer, on graphs
//! that are dense enough to reach their short cuts.

use fastrand::Rng;

use super::equivalence::{answer, pick};
use super::{database, run};
use crate::plan::Rewrites;

const INDEXES: &str = "CREATE INDEX FOR (n:A) ON (n.id); CREATE INDEX FOR ()-[r:R]-() ON (r.w);";

/// The graph has loops and parallel edges, and node 0 has more edges than the others.
fn graph(rng: &mut Rng) -> String {
    let values = ["0", "1", "1.0", "2", "'a'", "null", "[1, 2]", "0.0/0.0"];
    let mut parts = Vec::new();
    for id in 0..9 {
        let (labels, x) = (pick(rng, &[":A", ":A", ":B", ":A:B", ""]), pick(rng, &values));
        parts.push(format!(
            "(n{id}{labels} {{id: {id}, x: {x}, y: {}, ys: [{}, 1]}})",
            rng.u8(..3),
            rng.u8(..3)
        ));
    }
    for edge in 0..26 {
        let (from, to) = (if edge < 10 { 0 } else { rng.u8(..9) }, rng.u8(..9));
        let kind = if edge < 10 { "R" } else { pick(rng, &["R", "S"]) };
        parts.push(format!("(n{from})-[:{kind} {{w: {}}}]->(n{to})", rng.u8(..3)));
    }
    format!("CREATE {}", parts.join(", "))
}

fn node(rng: &mut Rng, name: &str) -> String {
    format!("({name}{})", pick(rng, &["", "", "", ":A", ":B"]))
}

fn edge(rng: &mut Rng) -> String {
    let (left, right) = [("-", "->"), ("<-", "-"), ("-", "-")][rng.usize(..3)];
    let inside = [":R", ":R", ":R", ":S", ":S", ":R|S", "", ":R {w: 1}", ":S*1..2"];
    format!("{left}[{}]{right}", pick(rng, &inside))
}

fn condition(rng: &mut Rng, names: &[&str]) -> String {
    let (u, v, edge) = (pick(rng, names), pick(rng, names), edge(rng));
    match rng.u8(..17) {
        0 | 1 => format!("{u} <> {v}"),
        2 => format!("NOT ({u}){edge}({v})"),
        3 => format!("({u}){edge}({v})"),
        4 => format!("{u}.x = {v}.x"),
        5 => format!("{u}.y + 1 = {v}.id"),
        6 => format!("{u}.y IN {v}.ys"),
        7 => format!("({u}.id = 0 AND {v}.id = 1 OR {u}.id = 2 AND {v}.id = 0)"),
        8 => format!("NOT EXISTS {{ (z:B) WHERE z.x = {u}.x }}"),
        9 => format!("{u}.y < COUNT {{ (:A {{y: 1}}) }}"),
        10 => format!("COUNT {{ ({u}){edge}()--({v}) }} > 1"),
        11 => format!("{u}.id IN COLLECT {{ MATCH (z)-[:S]->() RETURN z.id }}"),
        12 => format!("EXISTS {{ ()-[r:R {{w: {u}.y}}]->(z:B) }}"),
        13 => format!("({u}.x = {v}.x OR {u}.y = {v}.id)"),
        14 => format!("NOT ({u}){edge}(:B)"),
        15 => format!("COUNT {{ ({u}){edge}(z) WHERE z <> {v} }} % 2 = 0"),
        _ => format!("{u}.id < {v}.id"),
    }
}

fn read(rng: &mut Rng) -> String {
    let names = &["a", "b", "c", "d"][..rng.usize(2..=4)];
    let mut text = format!("MATCH {}", node(rng, "a"));
    let extra = (0..rng.usize(..3)).map(|_| names.len());
    for at in (1..names.len()).chain(extra) {
        let known = &names[..at];
        let (from, to) = (pick(rng, known), names.get(at).copied().unwrap_or(pick(rng, known)));
        text += pick(rng, &[", ", ", ", ", ", " MATCH ", " OPTIONAL MATCH "]);
        text += &match rng.u8(..8) {
            0 => format!("({to} {{x: {from}.x}})"),
            1 if at < names.len() => node(rng, to),
            _ => format!("({from}){}{}", edge(rng), node(rng, to)),
        };
    }
    for word in ["WHERE", "AND"].into_iter().take(rng.usize(..3)) {
        let with = if word == "WHERE" { pick(rng, &["", "", "WITH *"]) } else { "" };
        text += &format!(" {with} {word} {}", condition(rng, names));
    }
    let (u, v) = (pick(rng, names), pick(rng, names));
    text + &match rng.u8(..13) {
        0..3 => " RETURN count(*)".into(),
        3 => format!(" RETURN {u}.id, count({v})"),
        4 => format!(" RETURN sum({u}.id), avg({v}.y), min({u}.id), count(*)"),
        5 => format!(
            " RETURN a.id, count(DISTINCT {u}), max(coalesce({v}.id, 9)), count(DISTINCT b.y)"
        ),
        6 => format!(" RETURN DISTINCT {u}.id"),
        7 => format!(" WITH {u} AS p, {v} AS q RETURN p.y, count(*), sum(p.id)"),
        9 => format!(
            " CALL ({u}) {{ MATCH (z) WHERE z.y = {u}.y RETURN max(z.id) AS m }} RETURN {u}.id, m"
        ),
        10 => format!(" RETURN COLLECT {{ MATCH (z:B) WHERE z.y <= {v}.y RETURN {u}.x }}"),
        8 => format!(" CALL {{ MATCH (z:B) RETURN z.y AS y }} RETURN {u}.id, sum(y)"),
        _ => format!(
            " RETURN {}",
            names.iter().map(|it| format!("{it}.id")).collect::<Vec<_>>().join(", ")
        ),
    }
}

#[test]
fn joins_and_counts_change_no_answer() {
    let seeds = std::env::var("EQUIVALENCE_SEEDS").map_or(10, |count| count.parse().unwrap());
    let (mut plans, mut answered) = (String::new(), 0);
    for seed in 0..seeds {
        let rng = &mut Rng::with_seed(seed);
        let setup = graph(rng);
        let plain = database(&setup).with_rewrites(Rewrites::from_bits(0));
        let fast = database(&format!("{} {setup}", if seed % 2 == 0 { INDEXES } else { "" }));
        for _ in 0..60 {
            let (text, some) = (read(rng), Rewrites::from_bits(rng.u32(..)));
            let expected = answer(&plain, &text);
            assert_eq!(answer(&fast, &text), expected, "seed {seed}: {text}");
            assert_eq!(
                answer(&fast.with_rewrites(some), &text),
                expected,
                "seed {seed}, {some:?}: {text}"
            );
            plans
                .extend(run(&fast, &format!("EXPLAIN {text}")).unwrap().plan.filter(|_| seed < 10));
            answered += u64::from(expected.iter().any(|row| !row.starts_with('0')));
        }
    }
    assert!(answered > seeds * 20, "only {answered} queries found anything");
    for used in [
        "HashJoin b",
        "HashJoin [",
        "Seek [",
        "Intersect",
        ", NOT (",
        "Multiply",
        "Exists",
        "Zip",
        "IN [...]",
    ] {
        assert!(plans.contains(used), "no plan had {used}");
    }
}

/// Hash tables and kept subqueries must see what the statement itself writes.
#[test]
fn joins_follow_the_writes_of_their_statement() {
    let writes = [
        "MERGE (m:A {y: k})",
        "MERGE (m:M {k: k}) ON MATCH SET m.k = k + 1",
        "MERGE (m {y: k}) ON MATCH SET m.y = 2 - k",
        "MERGE (m:B {y: k}) ON MATCH SET m:A REMOVE m:B",
        "CALL (k) { MATCH (m:A {y: k}) SET m.y = (k + 1) % 3 }",
        "CALL (k) { MATCH (m:A {y: k}) WITH m ORDER BY m.id LIMIT 1 DETACH DELETE m }",
        "CALL (k) { MATCH (m:B {y: k}) REMOVE m:B WITH count(*) AS c MATCH (o {id: k}) SET o:B }",
        "CALL (k) { MATCH (m)-[r:R {w: k}]->() SET r.w = k + 1 CREATE (m)-[:S {w: k}]->(m) }",
        "CALL (k) { MATCH ()-[r {w: k}]->() WITH r ORDER BY id(r) LIMIT 1 DELETE r }",
        "CALL () { CREATE (:A {y: COUNT { (:A) }}) }",
        "CALL () { CALL () { MATCH (m:B) RETURN count(*) AS c } CREATE (:B {y: c}) }",
    ];
    for seed in 0..60 {
        let rng = &mut Rng::with_seed(seed);
        let (setup, keys) = (graph(rng), Vec::from_iter((0..8).map(|_| rng.u8(..4))));
        let text = format!("UNWIND {keys:?} AS k {}", writes[seed as usize % writes.len()]);
        let outcomes = [Rewrites::from_bits(0), Rewrites::default()].map(|rewrites| {
            let db = database(&setup).with_rewrites(rewrites);
            let stats = run(&db, &text).unwrap().stats;
            (stats, answer(&db, "MATCH (n) OPTIONAL MATCH (n)-[r]->(m) RETURN n, r, m.id"))
        });
        assert_eq!(outcomes[0], outcomes[1], "seed {seed}: {text}");
    }
}

/// A list that is too long to read is searched by seeks, whichever end it belongs to.
#[test]
fn intersections_reach_nodes_with_very_many_edges() {
    let db = database(
        "CREATE (:H {id: 0})-[:R]->(:H {id: 1});
         MATCH (h:H {id: 0}), (g:H {id: 1}) UNWIND range(2, 400) AS i CREATE (h)-[:R]->(n:N {id: i})
         FOREACH (_ IN CASE WHEN i % 5 > 0 THEN [1] ELSE [] END | CREATE (n)-[:R]->(g));
         MATCH (n:N), (m:N {id: n.id + 1}) WHERE n.id % 7 = 0 CREATE (n)-[:R]->(m)",
    );
    for text in [
        "MATCH (a)-[:R]->(b)-[:R]->(c:N), (a)-[:R]->(c) RETURN a.id, b.id, c.id",
        "MATCH (a:H {id: 0})-[:R]->(b:H), (a)-[:R]-(c)-[:R]-(b) RETURN c.id",
        "MATCH (a:H {id: 1}), (b:N) MATCH (b)-[:R]->(c:N) WHERE NOT (c)-[:R]->(a) RETURN c.id",
    ] {
        let expected = answer(&db.with_rewrites(Rewrites::from_bits(0b11)), text);
        assert!(expected.len() > 5, "{text}");
        assert_eq!(answer(&db, text), expected, "{text}");
    }
}

/// Threads must not change even the order of the rows, or the rounding of a sum.
#[test]
fn threads_give_the_rows_in_the_same_order() {
    let db = database("UNWIND range(1, 500) AS i CREATE (:N {id: i})-[:R]->(:M {x: 1.0 / i})");
    let alone = db.with_rewrites(Rewrites { parallel: false, ..Rewrites::default() });
    for end in [
        "RETURN n.id",
        "RETURN sum(m.x), collect(n.id)",
        "RETURN 1 / (n.id - 400)",
        "UNWIND range(1, n.id % 50) AS i RETURN collect(i)",
    ] {
        let text = format!("MATCH (n:N)-->(m) {end}");
        let rows = |db| run(db, &text).map(|found| found.rows).map_err(|error| error.render(&text));
        assert_eq!(rows(&db), rows(&alone), "{text}");
    }
}
