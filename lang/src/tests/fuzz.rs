//! Checks that random queries over a small graph never panic, and that one that fails changes
//! nothing.
//!
//! `CHRONICLE_FUZZ_SECONDS` sets how long the run lasts, and `CHRONICLE_FUZZ_SEED` sets its first
//! seed.

use std::panic::AssertUnwindSafe;
use std::time::{Duration, Instant};

use fastrand::Rng;

use crate::{Database, ErrorKind, Map, Options, functions};

const QUICK_CASES: u64 = 600;

const GRAPH: &str = "CREATE (a:A {k: 1, s: 'x'})-[:T {k: 1}]->(b:B {k: 2.5, l: [1, 2]})-[:U]->(c:A:B {k: 'y'}), \
                     (c)-[:T {k: 2}]->(a), (a)-[:T]->(a), (a)-[:U]->(b), ({d: date('2020')})";

/// In a template, `#x` is replaced by a random template from the row for `x`. There are only a few
/// variable names, so most uses of them are in scope.
const TEMPLATES: &[(char, &[&str])] = &[
    (
        'q',
        &[
            "#m #c #z",
            "#m #c #c #z",
            "#m #z",
            "#m RETURN #e AS x UNION #m RETURN #e AS x",
            "CYPHER 5 #m MATCH #Q #z",
            "#m MATCH q = #S #Q #z",
            "EXPLAIN #m #c #z",
            "PROFILE #m #c #z",
        ],
    ),
    (
        'm',
        &[
            "MATCH p = (a#l)-[r]->(b#l) UNWIND [1, 'x', null] AS v",
            "OPTIONAL MATCH p = (a#l)<-[r#t]-(b) WITH *, #k AS v",
        ],
    ),
    (
        'z',
        &[
            "RETURN #e, #e AS y #o",
            "RETURN #e AS x, #g #o",
            "RETURN DISTINCT a, b, r, p, v #o",
            "RETURN *",
            "RETURN #g",
            "FINISH",
            "#w",
        ],
    ),
    (
        'o',
        &[
            "",
            "",
            "",
            "ORDER BY #e",
            "ORDER BY 1 DESC LIMIT 2",
            "ORDER BY #e DESC, #e SKIP 1 LIMIT #k",
        ],
    ),
    (
        'g',
        &[
            "count(*)",
            "count(DISTINCT #e)",
            "collect(#e)",
            "sum(#e)",
            "avg(#e)",
            "min(#e)",
            "percentileCont(#e, #k)",
            "stDev(#e)",
        ],
    ),
    (
        'c',
        &[
            "MATCH #P WHERE #b",
            "OPTIONAL MATCH #P, #P",
            "OPTIONAL MATCH #P WHERE #b",
            "WITH * WHERE #b",
            "WITH * #o",
            "#w",
            "#w",
            "WITH a, b, r, p, #g AS v",
            "WITH DISTINCT b AS a, a AS b, r, p, #e AS v #o",
            "WITH #e AS a, b, #e AS r, p, v",
            "UNWIND #e AS u",
            "CALL (*) { #c RETURN #e AS s #o }",
            "OPTIONAL CALL (*) { #c RETURN #g AS t }",
            "CALL (*) { #w }",
            "CALL { WITH a MATCH (a)--(s) RETURN s UNION ALL RETURN 1 AS s }",
            "MATCH q = shortestPath((a)-[#t*#n]-(#N))",
            "MATCH q = allShortestPaths((#N)-[*#n]->(b)) WHERE #b",
            "OPTIONAL MATCH #P, q = #S #Q WHERE #b",
            "MATCH #S (q = #Q WHERE #b AND all(x IN nodes(q) WHERE x.k <> #k))",
            "MATCH (a:A)-[e:T]->(#N) #H WHERE a.k = #e",
            "CALL (*) { #w } IN TRANSACTIONS OF 2 ROWS ON ERROR CONTINUE REPORT STATUS AS st",
            "CALL db.labels() YIELD label",
            "CALL stored(#e) YIELD out",
        ],
    ),
    (
        'w',
        &[
            "CREATE (a)-[:T {k: #e}]->(:B {k: #e})",
            "MERGE (m:A {k: #e}) ON CREATE SET m.s = #e ON MATCH SET a += #e",
            "MERGE (a)-[:U]-(b)",
            "SET a.k = #e, b:A",
            "SET r = #e",
            "SET a:$(#D) REMOVE b:$(#D)",
            "MERGE (a)-[:$(#D)]->(:$(#D))",
            "SET b[#e] = #e",
            "REMOVE a.k, b:B",
            "DELETE #e",
            "DETACH DELETE a, p",
            "DELETE r",
            "FOREACH (v IN #e | #w)",
            "FOREACH (i IN [1, 2] | #w)",
        ],
    ),
    ('P', &["(#N)#R(#N)", "(#N)", "(#N)#R(#N)#R(#N)"]),
    ('Q', &["#P", "(#N) #G (#N)", "#G", "(#N)#R(#N) #G", "(#N) #G (#N) #G"]),
    (
        'G',
        &["((#l)-[#t]-())#K", "((g#l)-[h#t]->(j) WHERE g.k <> j.k OR #b)#K", "((g)--()<--(g))#K"],
    ),
    ('K', &["+", "*", "{2}", "{,2}", "{3,1}"]),
    ('S', &["", "ANY", "ANY 2", "ALL SHORTEST", "SHORTEST 1", "SHORTEST $p", "SHORTEST 2 GROUPS"]),
    ('H', &["USING INDEX a:A(k)", "USING SCAN a:A", "USING INDEX e:T(k)", "USING JOIN ON a"]),
    ('D', &["'A'", "['T', 'B']", "[]", "#v"]),
    ('N', &["a", "b", "c", "#l", "c#l {k: #e}", "d#l WHERE #b", "c:A WHERE c.k > #k"]),
    (
        'R',
        &[
            "-->",
            "<-[#t]-",
            "-[#t {k: #k}]-",
            "-[#t*#n]->",
            "-[r]-",
            "-[e#t WHERE e.k > #k]->{0,2}",
        ],
    ),
    ('l', &["", "", ":A", ":B", ":A|B", ":!A", ":Missing", " IS A", ":$any(#D)"]),
    ('t', &["", ":T", ":T|U", ":!T", ":$(#D)"]),
    ('n', &["", "0..", "0..1", "..2", "2", "3..1"]),
    (
        'b',
        &[
            "#e = #e",
            "#e < #e <= #e",
            "a.k >= #k",
            "#b AND #b",
            "#b OR NOT #b",
            "#e IS NULL",
            "#v IS NFD NORMALIZED",
            "#e IN #L",
            "a#l IS NOT NULL",
            "(a)#R(b)",
            "EXISTS { #P WHERE #b }",
            "any(x IN #L WHERE x > #e)",
            "#e STARTS WITH #e",
            "#e =~ #e",
            "#e IS :: LIST<INT>",
        ],
    ),
    (
        'L',
        &[
            "[#e, #e]",
            "nodes(p)",
            "b.l",
            "[#P | #e]",
            "[x IN #L WHERE #b | [x, #e]]",
            "COLLECT { MATCH #P RETURN #e }",
            "#L[#k..#e]",
            "keys(a)",
        ],
    ),
    (
        'e',
        &[
            "#k",
            "#v",
            "#v",
            "#v",
            "#b",
            "#L",
            "#f",
            "#f",
            "#e + #e",
            "#v * #e",
            "#v / #k",
            "-#v",
            "#v[#e]",
            "{k: #e}",
            "a {.*, v}",
            "CASE #e WHEN #e THEN #e ELSE #e END",
            "reduce(s = #e, x IN #L | s + x)",
            "COUNT { #P }",
            "size((a)#R())",
            "properties(#v)",
            "labels(a)",
            "type(r)",
        ],
    ),
    ('v', &["a", "b", "r", "p", "v", "v", "a.k", "a.k", "b.k", "r.k", "a.s", "$p"]),
    (
        'k',
        &[
            "0",
            "1",
            "1",
            "2",
            "-1",
            "0.5",
            "9223372036854775807",
            "'x'",
            "'k'",
            "null",
            "true",
            "duration('P1D')",
            "datetime()",
        ],
    ),
];

fn expand(template: &str, depth: usize, rng: &mut Rng) -> String {
    let mut pieces = template.split('#');
    let mut text = pieces.next().unwrap().to_owned();
    for (symbol, rest) in pieces.map(|piece| piece.split_at(1)) {
        let choice = match symbol {
            "e" | "L" | "b" if depth > 5 => "v".to_owned(),
            "f" => {
                let function = rng.choice(functions::all().collect::<Vec<_>>()).unwrap();
                format!("{}({})", function.name, vec!["#v"; function.required].join(", "))
            }
            _ => (*rng
                .choice(TEMPLATES.iter().find(|row| symbol.starts_with(row.0)).unwrap().1)
                .unwrap())
            .to_owned(),
        };
        text += &(expand(&choice, depth + 1, rng) + rest);
    }
    text
}

fn contents(db: &Database) -> String {
    let found = db
        .query("MATCH (n) RETURN collect([n, [(n)-[r]->(m) | [r, id(m)]]])", &Map::new())
        .unwrap();
    found.text(&found.rows[0][0])
}

/// Runs a query, and returns whether it succeeded. If it fails, the graph's contents must still
/// equal `before`, unless it commits in batches.
fn check(db: &Database, query: &str, before: &str) -> bool {
    let options = Options {
        timeout: Some(Duration::from_secs(2)),
        memory: Some(64 << 20),
        ..Options::default()
    };
    match db.query_with(query, &Map::from([("p".into(), 2.into())]), &options) {
        Ok(found) => {
            assert!(found.rows.iter().all(|row| row.len() == found.columns.len()));
            assert!(found.rows.iter().flatten().all(|value| !found.text(value).is_empty()));
            true
        }
        Err(error) => {
            assert_ne!(error.kind(), ErrorKind::StorageError, "{error}");
            assert!(
                error.span().is_none_or(|span| query.get(span).is_some()),
                "{}",
                error.render(query)
            );
            if !query.contains("IN TRANSACTIONS") {
                assert_eq!(contents(db), before);
            }
            false
        }
    }
}

#[test]
fn random_queries_run_or_fail_cleanly() {
    let setting = |name| std::env::var(name).map_or(0, |value| value.parse::<u64>().expect(name));
    let (first, seconds) = (setting("CHRONICLE_FUZZ_SEED"), setting("CHRONICLE_FUZZ_SECONDS"));
    let db = Database::in_memory().unwrap();
    let run = |statement: &str| drop(db.query(statement, &Map::new()).unwrap());
    run("CREATE INDEX FOR (n:A) ON (n.k)");
    run("CREATE QUERY stored($x) AS MATCH (n {k: $x}) RETURN n AS out");
    let (start, mut cases, mut succeeded, mut before) = (Instant::now(), 0, 0, None);
    while cases < QUICK_CASES || start.elapsed().as_secs() < seconds {
        let graph = before.take().unwrap_or_else(|| {
            ["MATCH (n) DETACH DELETE n", GRAPH].into_iter().for_each(run);
            contents(&db)
        });
        let query = expand("#q", 0, &mut Rng::with_seed(first + cases));
        let outcome = std::panic::catch_unwind(AssertUnwindSafe(|| {
            (check(&db, &query, &graph), contents(&db))
        }));
        let (ok, after) = outcome.unwrap_or_else(|_| panic!("seed {}: {query}", first + cases));
        before = (after == graph).then_some(graph);
        (cases, succeeded) = (cases + 1, succeeded + u64::from(ok));
    }
    println!("{cases} queries, {succeeded} succeeded");
    assert!(succeeded > cases / 4, "only {succeeded} queries succeeded");
}
