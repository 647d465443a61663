//! Checks that steps which handle many rows at once give what they would give row by row.

use fastrand::Rng;

use super::equivalence::{answer, pick};
use super::{database, lines, run};
use crate::Database;
use crate::plan::Rewrites;

const NUMBERS: &[&str] = &["0", "1", "2", "-3", "1.0", "2.5", "0.0 / 0.0", "9007199254740993"];
const OTHERS: &[&str] = &["null", "'a'", "'ab'", "''", "true", "[1]", "9007199254740992.0"];

fn value(rng: &mut Rng) -> &'static str {
    let values = if rng.bool() { NUMBERS } else { OTHERS };
    pick(rng, values)
}

/// The property `n` is always a number and `s` always a string, but `x` may be anything.
fn graph(rng: &mut Rng) -> Database {
    let properties = |rng: &mut Rng| {
        format!("{{n: {}, s: {}, x: {}}}", pick(rng, NUMBERS), pick(rng, &OTHERS[1..4]), value(rng))
    };
    let mut parts = Vec::new();
    for id in 0..90 {
        parts.push(format!("(n{id}{} {})", pick(rng, &[":A", ":B"]), properties(rng)));
    }
    for _ in 0..200 {
        let from = if rng.bool() { rng.u8(..3) } else { rng.u8(..90) };
        parts.push(format!("(n{from})-[:R {}]->(n{})", properties(rng), rng.u8(..90)));
    }
    database(&format!("CREATE {}", parts.join(", ")))
}

fn operand(rng: &mut Rng, variables: &[&str]) -> String {
    let property = format!("{}.{}", pick(rng, variables), pick(rng, &["n", "n", "s", "x"]));
    match rng.u8(..8) {
        0 => format!("{property} * 2 - {}.n", pick(rng, variables)),
        1 => format!("exp(1 / {property})"),
        _ => property,
    }
}

/// Returns a query in which `<` and `>` that are doubled enclose each expression under test.
fn query(rng: &mut Rng) -> String {
    let (pattern, variables): (_, &[&str]) = match rng.u8(..5) {
        0 => ("(b)", &["b"]),
        1 => ("(a:A)-[r:R]->(b)", &["a", "r", "b", "b"]),
        2 => ("(a:A)-[r]-(b)", &["a", "r", "b", "b"]),
        3 => ("(:A)<-[:R]-(a)-[r:R]->(b:B)", &["a", "r", "b"]),
        _ => ("(a:B) OPTIONAL MATCH (a)-[r:R]->(b)", &["a", "r", "b"]),
    };
    let condition = |rng: &mut Rng| {
        let right = if rng.u8(..4) == 0 { operand(rng, variables) } else { value(rng).into() };
        let op = pick(rng, &["=", "<>", "<>", "<", "<=", ">", ">="]);
        format!("<<{} {op} {right}>>", operand(rng, variables))
    };
    let (first, second) = (condition(rng), condition(rng));
    let filter = match rng.u8(..3) {
        0 => String::new(),
        1 => format!("WHERE {first}"),
        _ => format!("WHERE {first} AND {second}"),
    };
    let (key, function) = (operand(rng, variables), pick(rng, &["sum", "avg", "min", "max"]));
    let end = match rng.u8(..3) {
        0 => "RETURN id(b)".into(),
        1 => format!("RETURN b.s, {function}(<<{key}>>)"),
        _ => format!("RETURN id(b) ORDER BY <<{key}>> {}, id(b) LIMIT 7", pick(rng, &["", "DESC"])),
    };
    format!("MATCH {pattern} {filter} {end}")
}

#[test]
fn filters_sums_and_sort_keys_agree_with_the_general_evaluator() {
    let (mut answered, mut refused) = (0, 0);
    for seed in 0..4 {
        let rng = &mut Rng::with_seed(seed);
        // With no rewrite of the order, both forms meet their rows and their errors in one order.
        let db = graph(rng).with_rewrites(Rewrites::from_bits(!0b10));
        for _ in 0..100 {
            let text = query(rng);
            let [fast, general] = ["(", "coalesce("].map(|open| {
                let text = text.replace("<<", open).replace(">>", ")");
                run(&db, &text).map(|rows| lines(&rows)).map_err(|error| error.kind())
            });
            assert_eq!(fast, general, "seed {seed}: {text}");
            answered += usize::from(fast.as_ref().is_ok_and(|rows| !rows.is_empty()));
            refused += usize::from(fast.is_err());
        }
    }
    assert!(answered > 120 && refused > 20, "{answered} answered, {refused} refused");
}

#[test]
fn expanding_many_rows_agrees_with_walking_from_each() {
    let db = graph(&mut Rng::with_seed(0));
    let rows = |text: String| answer(&db, &text);
    for (left, right) in [("-", "->"), ("<-", "-")] {
        for end in ["(c)", "(c:A)", "(c) WHERE c.n > 0 AND c:B AND c.s <> 'a'"] {
            let start = format!("MATCH (a)<-[:R]-(b){left}");
            let hop = |length| format!("{start}[:R{length}]{right}{end} RETURN id(a), id(c)");
            assert!(rows(hop("")).len() > 10);
            assert_eq!(rows(hop("")), rows(hop("*1..1")), "{}", hop(""));

            let paths = format!("MATCH (a) WHERE id(a) < 6 MATCH (a){left}[:R*1..3]{right}{end}");
            let mut walked = rows(format!("{paths} RETURN id(a), id(c)"));
            walked.dedup();
            assert_eq!(rows(format!("{paths} RETURN DISTINCT id(a), id(c)")), walked, "{paths}");
        }
    }
}

#[test]
fn a_seek_leaves_out_only_the_filters_that_its_index_has_checked() {
    let (plain, indexed) = (graph(&mut Rng::with_seed(1)), graph(&mut Rng::with_seed(1)));
    for keys in ["n.n", "n.x", "n.s, n.x"] {
        run(&indexed, &format!("CREATE INDEX FOR (n:A) ON ({keys})")).unwrap();
    }
    let (rng, mut answered) = (&mut Rng::with_seed(2), 0);
    for _ in 0..400 {
        let key = pick(rng, &["n", "x"]);
        let condition = |rng: &mut Rng| {
            let operand = if rng.u8(..4) == 0 { "v" } else { value(rng) };
            format!("a.{key} {} {operand}", pick(rng, &["=", "<", "<=", ">", ">="]))
        };
        let conditions: Vec<_> = (0..rng.u8(1..4)).map(|_| condition(rng)).collect();
        let text = format!(
            "{} MATCH (a:A{}) WHERE {} RETURN id(a), count(*)",
            pick(rng, &["UNWIND [1, 'a', 0.0 / 0.0, null, 2] AS v", "WITH 0 AS v"]),
            pick(rng, &["", "", " {s: 'a'}"]),
            conditions.join(" AND ")
        );
        let expected = answer(&plain, &text);
        assert_eq!(answer(&indexed, &text), expected, "{text}");
        answered += usize::from(!expected.is_empty());
    }
    assert!(answered > 60, "{answered}");
}
