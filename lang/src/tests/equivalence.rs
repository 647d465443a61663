//! Checks that random queries give the same rows with and without indexes, and with any mix of
//! rewrites.

use std::collections::BTreeSet;

use fastrand::Rng;

use super::{database, lines, run};
use crate::Database;
use crate::plan::Rewrites;

const VALUES: &[&str] =
    &["0", "1", "1.0", "2", "2.5", "3", "'a'", "'ab'", "'b'", "null", "true", "[1]"];
const INDEXES: &str = "CREATE INDEX FOR (n:A) ON (n.x); CREATE INDEX FOR (n:B) ON (n.y);
    CREATE INDEX FOR (n:A) ON (n.y, n.x); CREATE CONSTRAINT FOR (n:B) REQUIRE n.id IS UNIQUE;";

pub(super) fn pick<'t>(rng: &mut Rng, options: &[&'t str]) -> &'t str {
    options[rng.usize(..options.len())]
}

fn graph(rng: &mut Rng) -> String {
    let mut parts = Vec::new();
    for id in 0..12 {
        let (labels, x, y) =
            (pick(rng, &[":A", ":B", ":A:B", ""]), pick(rng, VALUES), pick(rng, VALUES));
        parts.push(format!("(n{id}{labels} {{id: {id}, x: {x}, y: {y}}})"));
    }
    for _ in 0..15 {
        let (from, kind, to) = (rng.u8(..12), pick(rng, &["R", "S"]), rng.u8(..12));
        parts.push(format!("(n{from})-[:{kind} {{w: {}}}]->(n{to})", rng.u8(..3)));
    }
    let (gone, changed) = (rng.u8(..12), pick(rng, VALUES));
    format!(
        "CREATE {}; MATCH (n {{id: {gone}}}) DETACH DELETE n;
         MATCH (n:A) WHERE n.id % 4 = 0 SET n.x = {changed}, n:B REMOVE n.y",
        parts.join(", ")
    )
}

fn condition(rng: &mut Rng, variables: &[&str]) -> String {
    let property =
        |rng: &mut Rng| format!("{}.{}", pick(rng, variables), pick(rng, &["x", "x", "y", "id"]));
    let (left, op) = (property(rng), pick(rng, &["=", "=", "<", "<=", ">", ">=", "<>"]));
    let (one, two) = (pick(rng, VALUES), pick(rng, VALUES));
    match rng.u8(..11) {
        0..3 => format!("{left} {op} {one}"),
        3 => format!("{one} {op} {left}"),
        4 => format!("{left} {op} {}", property(rng)),
        5 => format!("{left} IN [{one}, {two}, 1]"),
        6 => format!("{left} {}", pick(rng, &["STARTS WITH 'a'", "IS NOT NULL", "IS NULL"])),
        7 => format!("{one} <= {left} < {two}"),
        8 => format!("id({}) IN [{one}, 5, 5]", pick(rng, variables)),
        9 => format!("({left} = {one} OR {} > {two})", property(rng)),
        _ => format!("EXISTS {{ ({})-[:R]->(z) WHERE z.x {op} {left} }}", pick(rng, variables)),
    }
}

fn query(rng: &mut Rng) -> String {
    let node = |rng: &mut Rng, name: &str| {
        format!("({name}{})", pick(rng, &[":A", ":A", ":B", ":A:B", ""]))
    };
    let edge = |rng: &mut Rng| {
        let (left, right) = [("-", "->"), ("<-", "-"), ("-", "-")][rng.usize(..3)];
        let length = pick(rng, &["", "", "", "*1..2", "*0..2", "*..4", "*2..3", "*..3 {w: 1}"]);
        format!("{left}[{}{length}]{right}", pick(rng, &[":R", ":S", ":R|S", ""]))
    };
    let (a, b, c, ab, bc) = (node(rng, "a"), node(rng, "b"), node(rng, "c"), edge(rng), edge(rng));
    let (pattern, variables): (String, &[&str]) = match rng.u8(..10) {
        0 | 1 => (a, &["a"]),
        2 | 3 => (format!("{a}{ab}{b}"), &["a", "b"]),
        4 => (format!("{a}{ab}{b}{bc}{c}"), &["a", "b", "c"]),
        5 => (format!("{a}{ab}{b}{bc}(a)"), &["a", "b"]),
        6 => (format!("{a}, {b}"), &["a", "b"]),
        7 => (format!("{a} OPTIONAL MATCH (a){ab}{b}"), &["a", "b"]),
        8 => (format!("{a}{ab}(a)"), &["a"]),
        _ => {
            let each = pick(
                rng,
                &["all(r IN relationships(p) WHERE r.w > 0)", "none(n IN nodes(p) WHERE n.id = 3)"],
            );
            let path = format!("p = allShortestPaths({a}{ab}{b})");
            return format!(
                "MATCH {path} WHERE {each} RETURN a.id, b.id, [r IN relationships(p) | id(r)]"
            );
        }
    };
    let conditions: Vec<String> = (0..rng.usize(..3)).map(|_| condition(rng, variables)).collect();
    let filter = if conditions.is_empty() {
        String::new()
    } else {
        format!("WHERE {}", conditions.join(" AND "))
    };
    let ids = variables.iter().map(|name| format!("{name}.id")).collect::<Vec<_>>().join(", ");
    let (v, order, limit) = (pick(rng, variables), pick(rng, &["", "DESC"]), rng.u8(..5));
    let key = pick(rng, &["x", "y"]);
    let end = match rng.u8(..9) {
        0 => "RETURN count(*)".into(),
        1 => format!("RETURN DISTINCT {v}.id"),
        2 => format!("RETURN {v}.id % 3, count(DISTINCT a)"),
        3 => format!("RETURN {v}.id, count(*)"),
        4 => format!(
            "RETURN {ids}, {v}.{key} AS k ORDER BY k {order}, {ids} SKIP {} LIMIT {limit}",
            rng.u8(..2)
        ),
        5 => format!("WITH * WITH * ORDER BY {v}.{key} {order}, {ids} LIMIT {limit} RETURN {ids}"),
        6 => format!(
            "RETURN DISTINCT {v}.id % 3 AS k, a.id % 2 AS m ORDER BY k {order}, m LIMIT {limit}"
        ),
        7 => format!(
            "WITH DISTINCT a.x AS x, {v}.id AS k RETURN DISTINCT k ORDER BY k LIMIT {limit}"
        ),
        _ => format!("RETURN {ids}"),
    };
    format!("MATCH {pattern} {filter} {end}")
}

pub(super) fn answer(db: &Database, text: &str) -> Vec<String> {
    let mut rows = lines(&run(db, text).unwrap_or_else(|error| panic!("{}", error.render(text))));
    if !text.contains("ORDER BY") {
        rows.sort();
    }
    rows
}

#[test]
fn indexes_and_rewrites_change_no_answer() {
    let seeds = std::env::var("EQUIVALENCE_SEEDS").map_or(12, |count| count.parse().unwrap());
    let (mut plans, mut answered) = (String::new(), 0);
    for seed in 0..seeds {
        let rng = &mut Rng::with_seed(seed);
        let setup = graph(rng);
        let plain = database(&setup).with_rewrites(Rewrites::from_bits(0));
        let indexed = database(&if seed % 2 == 0 {
            format!("{INDEXES} {setup}")
        } else {
            format!("{setup}; {INDEXES}")
        });
        for _ in 0..100 {
            let (text, some) = (query(rng), Rewrites::from_bits(rng.u32(..)));
            let expected = answer(&plain, &text);
            assert_eq!(answer(&indexed, &text), expected, "seed {seed}: {text}");
            assert_eq!(
                answer(&indexed.with_rewrites(some), &text),
                expected,
                "seed {seed}, {some:?}: {text}"
            );
            plans.extend(
                run(&indexed, &format!("EXPLAIN {text}")).unwrap().plan.filter(|_| seed < 12),
            );
            answered += u64::from(!expected.is_empty());
        }
    }
    assert!(answered > seeds * 40, "only {answered} queries found anything");
    for used in [
        "Seek",
        "by y, x",
        "by id()",
        "descending",
        "Top",
        "of distinct",
        "Reach",
        "CountNodes",
        "Connect",
        "HashJoin",
    ] {
        assert!(plans.contains(used), "no plan had {used}");
    }
}

/// The slow form of each query avoids the fast paths. Wrapping a number in `coalesce` disables the
/// numeric one, and using a slice instead of `LIMIT` forces a full sort.
#[test]
fn short_cuts_for_numbers_change_no_answer() {
    const NUMBERS: &[&str] = &[
        "0",
        "1",
        "-1",
        "3",
        "0.0",
        "-0.0",
        "1.0",
        "2.5",
        "0.0/0.0",
        "1.0/0.0",
        "9007199254740992.0",
        "9007199254740992",
        "9007199254740993",
        "9223372036854775807",
        "-9223372036854775807",
        "null",
        "'a'",
    ];
    let outcome = |db: &Database, text: &str| {
        run(db, text).map(|rows| lines(&rows)).map_err(|error| error.kind())
    };
    let mut answered = 0;
    for seed in 0..30 {
        let rng = &mut Rng::with_seed(seed);
        let some = &NUMBERS[..rng.usize(4..=NUMBERS.len())];
        let node = |id| format!("({{id: {id}, x: {}, y: {}}})", pick(rng, some), pick(rng, some));
        let db = database(&format!("CREATE {}", (0..40).map(node).collect::<Vec<_>>().join(", ")));
        for _ in 0..30 {
            let (sign, op) = (
                pick(rng, &["+", "-", "*", "/", "%", "^"]),
                pick(rng, &["=", "<>", "<", "<=", ">", ">="]),
            );
            let sum = format!("n.x {sign} {}", pick(rng, &["n.y", "2", "0.5"]));
            let value = pick(rng, &["n.x", "n.x", "sqrt(n.x)", &sum]);
            let (order, limit) = (pick(rng, &["", "DESC"]), rng.u8(1..12));
            let (distinct, fold) =
                (pick(rng, &["", "DISTINCT"]), pick(rng, &["sum", "min", "max", "avg", "count"]));
            let sorted =
                format!("MATCH (n) WITH {distinct} @ AS v, n.id % 7 AS m ORDER BY v {order}");
            let (quick, slow) = match rng.u8(..3) {
                0 => (format!("MATCH (n) WHERE @ {op} n.y RETURN n.id"), None),
                1 => (format!("MATCH (n) RETURN n.id % 3, {fold}(@)"), None),
                _ => (
                    format!("{sorted} LIMIT {limit} RETURN collect([v, m])"),
                    Some(format!("{sorted} RETURN collect([v, m])[..{limit}]")),
                ),
            };
            let slow = slow.unwrap_or(quick.clone()).replace('@', &format!("coalesce({value})"));
            let quick = quick.replace('@', value);
            let expected = outcome(&db, &slow);
            assert_eq!(outcome(&db, &quick), expected, "seed {seed}: {quick}");
            answered += usize::from(expected.is_ok());
        }
    }
    assert!(answered > 600, "{answered}");
}

/// Compares the search from both ends with listing all paths and keeping the shortest.
#[test]
fn shortest_paths_are_the_shortest_of_all() {
    for seed in 0..10 {
        let db = database(&graph(&mut Rng::with_seed(seed)));
        for edge in ["-[*..4]->", "-[:R*..5]-", "<-[*2..4]-"] {
            let all = format!(
                "MATCH p = (a){edge}(b) WHERE a <> b WITH a, b, collect(p) AS paths, min(length(p)) AS least
                 UNWIND [p IN paths WHERE length(p) = least] AS p"
            );
            let searched = format!("MATCH p = allShortestPaths((a){edge}(b))");
            let edges = "RETURN a.id, [r IN relationships(p) | id(r)]";
            assert_eq!(
                answer(&db, &format!("{searched} {edges}")),
                answer(&db, &format!("{all} {edges}"))
            );
            let alone = db.with_rewrites(Rewrites { share_search: false, ..Rewrites::default() });
            for order in ["a, b", "b, a"] {
                let text = format!("MATCH (a), (b) WITH * ORDER BY {order} {searched} {edges}");
                let sorted = |db| BTreeSet::from_iter(answer(db, &text));
                assert_eq!(sorted(&db), sorted(&alone), "{text}");
            }
            let one = format!("MATCH p = shortestPath((a){edge}(b)) RETURN a.id, b.id, length(p)");
            assert_eq!(
                answer(&db, &one),
                answer(&db, &format!("{all} RETURN DISTINCT a.id, b.id, length(p)"))
            );
        }
    }
}
