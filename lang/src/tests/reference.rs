//! Checks that the examples in `docs/language.md` give the results shown, and that the docs name
//! every function and procedure.

use chronicle_grammar::split_statements;

use crate::{Database, Map, Value};

const PAGE: &str = include_str!("../../../docs/language.md");
/// This page describes the procedures and functions for text, graphs and times.
const QUERIES: &str = include_str!("../../../docs/queries.md");
/// This page describes the algorithms, the schema procedures and APOC.
const PROCEDURES: &str = include_str!("../../../docs/procedures.md");

fn outcome(db: &Database, statement: &str) -> Vec<String> {
    match db.query(statement, &Map::new()) {
        Ok(found) if found.columns.is_empty() => Vec::new(),
        Ok(found) => {
            let line = |row: &Vec<Value>| {
                row.iter().map(|v| found.text(v)).collect::<Vec<_>>().join(" | ")
            };
            [found.columns.join(" | ")].into_iter().chain(found.rows.iter().map(line)).collect()
        }
        Err(error) => format!("{:?}: {}", error.kind(), error.render(statement))
            .lines()
            .map(Into::into)
            .collect(),
    }
}

#[test]
fn examples_give_the_results_shown() {
    let (db, mut run) = (Database::in_memory().unwrap(), 0);
    for block in PAGE.split("```cypher").skip(1).filter_map(|rest| rest.split("```").next()) {
        for (start, statement) in split_statements(block) {
            let after = block[start + statement.len()..].lines().skip(1);
            let shown: Vec<_> = after.map_while(|line| line.strip_prefix("// ")).collect();
            assert_eq!(outcome(&db, statement), shown, "{statement}");
            run += 1;
        }
    }
    assert!(run > 10, "only {run} examples were found");
}

#[test]
fn every_function_and_procedure_is_named() {
    let db = Database::in_memory().unwrap();
    let named = |name: &str| PAGE.contains(&format!("`{name}`"));
    let shown_as_call = |name: &str| {
        [PAGE, QUERIES, PROCEDURES].iter().any(|page| page.contains(&format!("`{name}(")))
    };
    for listing in ["SHOW FUNCTIONS YIELD name", "SHOW PROCEDURES YIELD name"] {
        for row in db.query(listing, &Map::new()).unwrap().rows {
            let name = row[0].as_str().unwrap();
            // The page lists names such as `date.truncate` and `toFloatList` as a prefix and a
            // separate suffix.
            let in_parts = (1..name.len()).any(|at| named(&name[..at]) && named(&name[at..]));
            assert!(named(name) || in_parts || shown_as_call(name), "{name} is missing");
        }
    }
}
