//! Compares quantified path patterns and selectors with the fixed-length patterns that they stand
//! for, on small random graphs.

use std::collections::BTreeMap;

use fastrand::Rng;

use super::{check, database, run};
use crate::{Database, Value};

const CASES: u64 = 150;
const EDGES: usize = 6;

/// `@` stands for the variable.
const ARROWS: [&str; 6] = ["-[@]->", "-[@]-", "-[@]-", "<-[@]-", "-[@:T]-", "-[@:!T]->"];
/// These are conditions on one repetition. `#x`, `#y` and `#z` are its first, second and last node,
/// and `#r` is its first relationship. `j1` is the node after the first part.
const INNER: [&str; 12] = [
    "true",
    "true",
    "true",
    "true",
    "#r.k > 0",
    "#x.k > 0",
    "#y:A",
    "#x.k <= #z.k",
    "#r.k <> #z.k",
    "#z <> a",
    "#y.k <= b.k",
    "#x.k <> j1.k",
];
const ON_PATH: [&str; 12] = [
    "true",
    "true",
    "true",
    "true",
    "true",
    "b:A",
    "j1.k > 0",
    "j1.k = a.k",
    "length(p) % 2 = 0",
    "all(n IN nodes(p) WHERE n.k > 0)",
    "none(e IN relationships(p) WHERE e.k = 0)",
    "size(all0) <> 1",
];
const REPEATS: [Option<(usize, usize)>; 8] = [
    None,
    Some((0, 99)),
    Some((1, 99)),
    Some((1, 99)),
    Some((2, 99)),
    Some((0, 1)),
    Some((1, 2)),
    Some((2, 2)),
];

struct Part {
    arrows: Vec<&'static str>,
    repeats: Option<(usize, usize)>,
    condition: &'static str,
}

fn pick<T: Copy>(rng: &mut Rng, options: &[T]) -> T {
    options[rng.usize(..options.len())]
}

fn random_graph(rng: &mut Rng) -> Database {
    let node = |at| format!("(n{at}{} {{k: {}}})", pick(rng, &["", ":A"]), rng.u8(..3));
    let mut parts: Vec<String> = (0..4).map(node).collect();
    for _ in 0..EDGES {
        let (from, to, kind) = (rng.u8(..4), rng.u8(..4), pick(rng, &["T", "U"]));
        parts.push(format!("(n{from})-[:{kind} {{k: {}}}]->(n{to})", rng.u8(..3)));
    }
    database(&format!("CREATE {}", parts.join(", ")))
}

impl Part {
    fn random(rng: &mut Rng) -> Self {
        let repeats = pick(rng, &REPEATS);
        let count = if repeats.is_some() { pick(rng, &[1, 1, 2]) } else { 1 };
        let arrows = (0..count).map(|_| pick(rng, &ARROWS)).collect();
        Self { arrows, repeats, condition: pick(rng, &INNER) }
    }

    /// Returns one repetition without its first node, and its condition.
    fn chain(&self, nodes: &[String], edge: &str) -> (String, String) {
        let steps = self.arrows.iter().zip(&nodes[1..]).enumerate().map(|(at, (arrow, node))| {
            format!("{}({node})", arrow.replace('@', if at == 0 { edge } else { "" }))
        });
        let names =
            [("#x", &*nodes[0]), ("#y", &nodes[1]), ("#z", &nodes[nodes.len() - 1]), ("#r", edge)];
        let condition =
            names.iter().fold(self.condition.into(), |text: String, (a, b)| text.replace(a, b));
        (steps.collect(), condition)
    }
}

/// Returns the name of the node before the part with this index.
fn junction(parts: &[Part], at: usize) -> String {
    match at {
        0 => "a".into(),
        _ if at == parts.len() => "b".into(),
        _ => format!("j{at}"),
    }
}

/// Returns the pattern, its conditions, and the list of the first nodes of its first part.
fn quantified(parts: &[Part]) -> (String, Vec<String>, String) {
    let (mut text, mut conditions) = ("(a)".to_owned(), Vec::new());
    for (at, part) in parts.iter().enumerate() {
        let ends = [junction(parts, at), junction(parts, at + 1)];
        if let Some((min, max)) = part.repeats {
            let nodes: Vec<_> = (0..=part.arrows.len()).map(|n| format!("x{at}_{n}")).collect();
            let (chain, condition) = part.chain(&nodes, &format!("r{at}"));
            let max = if max > EDGES { String::new() } else { max.to_string() };
            let filter =
                if condition == "true" { String::new() } else { format!(" WHERE {condition}") };
            text += &format!(" (({}){chain}{filter}){{{min},{max}}} ({})", nodes[0], ends[1]);
        } else {
            let (chain, condition) = part.chain(&ends, &format!("r{at}"));
            text += &chain;
            conditions.push(condition);
        }
    }
    (text, conditions, if parts[0].repeats.is_some() { "x0_0" } else { "[a]" }.into())
}

/// Does the same as `quantified`, with each part written out the given number of times.
fn written_out(parts: &[Part], counts: &[usize]) -> (String, Vec<String>, String) {
    let (mut text, mut conditions, mut firsts, mut last) =
        ("(n0)".to_owned(), Vec::new(), Vec::new(), 0);
    let mut junctions = vec!["n0 AS a".to_owned()];
    for (at, (part, count)) in parts.iter().zip(counts).enumerate() {
        for _ in 0..*count {
            let nodes: Vec<_> =
                (last..=last + part.arrows.len()).map(|n| format!("n{n}")).collect();
            let (chain, condition) = part.chain(&nodes, &format!("e{last}"));
            text += &chain;
            conditions.push(condition);
            firsts.extend((at == 0).then(|| nodes[0].clone()));
            last += part.arrows.len();
        }
        junctions.push(format!("n{last} AS {}", junction(parts, at + 1)));
    }
    (
        format!("{text} WITH *, {}", junctions.join(", ")),
        conditions,
        format!("[{}]", firsts.join(", ")),
    )
}

/// Returns every choice of repetitions that needs no more edges than the graph has.
fn all_counts(parts: &[Part], room: usize) -> Vec<Vec<usize>> {
    let Some((part, rest)) = parts.split_first() else { return vec![Vec::new()] };
    let (min, max) = part.repeats.unwrap_or((1, 1));
    let with = |count: usize| {
        let tails = all_counts(rest, room - count * part.arrows.len());
        tails.into_iter().map(move |tail| [vec![count], tail].concat())
    };
    (min..=max.min(room / part.arrows.len())).flat_map(with).collect()
}

/// Maps each pair of ends to its rows, shortest first.
fn by_ends(db: &Database, queries: &[String]) -> BTreeMap<Vec<Value>, Vec<Vec<Value>>> {
    let mut found = BTreeMap::<_, Vec<_>>::new();
    for query in queries {
        for row in run(db, query).unwrap_or_else(|error| panic!("{}", error.render(query))).rows {
            found.entry(row[..2].to_vec()).or_default().push(row[2..].to_vec());
        }
    }
    found.values_mut().for_each(|rows| rows.sort());
    found
}

#[test]
fn traversals_give_the_matches_of_their_fixed_length_patterns() {
    let mut compared = 0;
    for seed in 0..CASES {
        let rng = &mut Rng::with_seed(seed);
        let db = random_graph(rng);
        let parts: Vec<_> = (0..pick(rng, &[1, 1, 2, 2, 3])).map(|_| Part::random(rng)).collect();
        let (on_path, returns_list) = (pick(rng, &ON_PATH), rng.bool());
        let query = |start: &str,
                     (pattern, mut conditions, list): (String, Vec<String>, String),
                     end: &str| {
            conditions.push(on_path.into());
            conditions.retain(|condition| condition != "true");
            let filter = if conditions.is_empty() {
                String::new()
            } else {
                format!(" WHERE {}", conditions.join(" AND "))
            };
            let listed = if returns_list { "all0" } else { "0" };
            let text = format!(
                "{start}{pattern}{filter}{end} RETURN a, b, length(p), relationships(p), {listed}, [j1]"
            );
            text.replace("all0", &list).replace("j1", &junction(&parts, 1))
        };
        let fixed = all_counts(&parts, EDGES).into_iter();
        let fixed: Vec<_> =
            fixed.map(|counts| query("MATCH p = ", written_out(&parts, &counts), "")).collect();
        let all = by_ends(&db, &fixed);
        for before in ["", "MATCH (a)", "MATCH (b)", "MATCH (a), (b)"] {
            let (count, groups) = (pick(rng, &[1, 1, 2, 3]), rng.bool());
            let selector = format!("SHORTEST {count} {}", if groups { "GROUPS" } else { "" });
            let plain = query(&format!("{before} MATCH (p = "), quantified(&parts), ")");
            assert_eq!(by_ends(&db, std::slice::from_ref(&plain)), all, "seed {seed}: {plain}");
            let text = query(&format!("{before} MATCH {selector} (p = "), quantified(&parts), ")");
            let selected = by_ends(&db, std::slice::from_ref(&text));
            assert!(selected.keys().eq(all.keys()), "seed {seed}: {text}");
            for (found, all) in selected.values().zip(all.values()) {
                let lengths = all.chunk_by(|a, b| a[0] == b[0]);
                let wanted = if groups {
                    lengths.take(count).flatten().count()
                } else {
                    count.min(all.len())
                };
                let copies = |rows: &[Vec<Value>], row| rows.iter().filter(|it| *it == row).count();
                assert!(
                    found.iter().map(|row| &row[0]).eq(all[..wanted].iter().map(|row| &row[0]))
                        && found.iter().all(|row| copies(found, row) <= copies(all, row)),
                    "seed {seed}: {text}: {found:?} of {all:?}"
                );
                compared += found.len() as u64;
            }
        }
    }
    assert!(compared > 10 * CASES, "only {compared} paths were compared");
}

/// The clique has far more trails than could be listed.
#[test]
fn a_selector_does_not_list_the_trails_that_lead_nowhere() {
    let db = database(
        "UNWIND range(1, 12) AS k CREATE (:C {k: k});
         MATCH (a:C), (b:C) WHERE a.k < b.k CREATE (a)-[:T]->(b);
         MATCH (c:C {k: 1}) CREATE (:Leaf)-[:T]->(:Stem)-[:T]->(c)",
    );
    for (pattern, expected) in [
        ("SHORTEST 2 (:Leaf)--+(:Leaf)", "0 | null"),
        ("SHORTEST 2 (:Leaf)--+(:Stem)", "1 | 1"),
        ("SHORTEST 2 (:Leaf)--+()", "25 | 5"),
        ("SHORTEST 3 GROUPS (:Stem)--+(:Stem)", "0 | null"),
        ("ANY (:Stem)--+(:C {k: 5})--+(:Leaf)", "0 | null"),
        ("ANY (q = (:C {k: 2})--+(:Leaf) WHERE none(n IN nodes(q) WHERE n:Stem))", "0 | null"),
    ] {
        check(&db, &format!("MATCH p = {pattern} RETURN count(*), max(length(p))"), &[expected]);
    }
}
