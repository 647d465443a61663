//! Runs the scripts in `scripts/`, each on a new database.
//!
//! A script is blocks with an empty line between them: a statement, `----`, and what it gives.
//! `UPDATE_SCRIPTS=1` writes the present results back, to be read in the diff.

use std::fs;

use super::{database, lines, run};
use crate::Database;

fn outcome(db: &Database, statement: &str) -> String {
    let rows = match run(db, statement) {
        Ok(rows) => rows,
        Err(error) => return format!("{}: {}", error.kind(), error.render(statement)),
    };
    let mut out: Vec<String> =
        rows.warnings.iter().map(|warning| format!("warning: {warning}")).collect();
    match &rows.plan {
        // Times differ from run to run.
        Some(plan) => out.push(
            regex::Regex::new(r", [\d.]+ ms").unwrap().replace_all(plan.trim_end(), "").into(),
        ),
        None if rows.columns.is_empty() => {}
        None => out.extend([rows.columns.join(" | ")].into_iter().chain(lines(&rows))),
    }
    if rows.stats != crate::Stats::default() || out.is_empty() {
        out.push(serde_json::to_string(&rows.stats).unwrap());
    }
    out.join("\n")
}

#[test]
fn scripts_give_what_they_say() {
    let files = fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/src/tests/scripts")).unwrap();
    let paths: Vec<_> = files.map(|file| file.unwrap().path()).collect();
    assert!(!paths.is_empty());
    for path in paths {
        let (db, script) = (database(""), fs::read_to_string(&path).unwrap().replace("\r\n", "\n"));
        let blocks = script.trim_end().split("\n\n").map(|block| {
            let statement = block.split("\n----").next().unwrap();
            (block, format!("{statement}\n----\n{}", outcome(&db, statement)))
        });
        if std::env::var_os("UPDATE_SCRIPTS").is_some() {
            fs::write(&path, blocks.map(|(_, new)| new).collect::<Vec<_>>().join("\n\n") + "\n")
                .unwrap();
        } else {
            blocks.for_each(|(old, new)| {
                assert!(old == new, "{}:\n{old}\n\nis now\n\n{new}", path.display())
            });
        }
    }
}
