//! Implements `:schema`, which describes what the graph holds. Counts are exact. Properties, their
//! types and the labels at the ends of relationships come from a sample, so that it is quick on any
//! graph.

use anyhow::Result;
use chronicle_lang::{Rows, Value};

use crate::terminal;

pub(super) const SAMPLE: usize = 500;

pub(super) fn describe(read_query: impl Fn(&str) -> Result<Rows>) -> Result<String> {
    let column = |query: &str| -> Result<Vec<String>> {
        let rows = read_query(query)?;
        Ok(rows.rows.iter().map(|row| text(&rows, &row[0])).collect())
    };
    let keys = |pattern: &str| {
        let query = format!(
            "MATCH {pattern} WITH x LIMIT {SAMPLE} UNWIND keys(x) AS key \
             WITH DISTINCT key, replace(valueType(x[key]), ' NOT NULL', '') AS type ORDER BY type \
             RETURN key, collect(type) ORDER BY key"
        );
        let rows = read_query(&query)?;
        let typed = |row: &Vec<Value>| {
            let types = row[1].as_list().unwrap_or_default().iter().map(|it| text(&rows, it));
            format!("{}: {}", text(&rows, &row[0]), types.collect::<Vec<_>>().join(" | "))
        };
        anyhow::Ok(rows.rows.iter().map(typed).collect::<Vec<_>>().join(", "))
    };
    let count = |pattern: &str| {
        column(&format!("MATCH {pattern} RETURN count(x)")).map(|count| count.concat())
    };
    let quoted = |name: &str| format!("`{}`", name.replace('`', "``"));

    let mut rows = Vec::new();
    for label in column("CALL db.labels()")? {
        let pattern = format!("(x:{})", quoted(&label));
        rows.push(vec![format!("(:{label})"), count(&pattern)?, keys(&pattern)?]);
    }
    for kind in column("CALL db.relationshipTypes()")? {
        let pattern = format!("(a)-[x:{}]->(b)", quoted(&kind));
        let ends = |end: &str| {
            let query = format!(
                "MATCH {pattern} WITH {end} LIMIT {SAMPLE} UNWIND labels({end}) AS label RETURN DISTINCT label ORDER BY label"
            );
            column(&query).map(|labels| match labels.len() {
                1..=3 => format!(":{}", labels.join("|")),
                _ => String::new(),
            })
        };
        let anonymous = format!("()-[x:{}]->()", quoted(&kind));
        rows.push(vec![
            format!("({})-[:{kind}]->({})", ends("a")?, ends("b")?),
            count(&anonymous)?,
            keys(&anonymous)?,
        ]);
    }
    let mut described = terminal::table(&["pattern", "count", "properties"], rows);

    for (noun, listing, kind) in [
        ("index", "INDEXES", "type"),
        ("constraint", "CONSTRAINTS", "type + coalesce(' ' + propertyType, '')"),
    ] {
        let listed = read_query(&format!(
            "SHOW {listing} YIELD * RETURN name, {kind}, [label IN labelsOrTypes | \
             CASE entityType WHEN 'NODE' THEN label ELSE '[:' + label + ']' END], properties"
        ))?;
        if !listed.rows.is_empty() {
            let cells =
                listed.rows.iter().map(|row| row.iter().map(|it| text(&listed, it)).collect());
            described +=
                &format!("\n{}", terminal::table(&[noun, "type", "labels", "properties"], cells));
        }
    }
    Ok(described)
}

fn text(rows: &Rows, value: &Value) -> String {
    match value {
        Value::Str(text) => text.to_string(),
        Value::List(items) => {
            items.iter().map(|item| text(rows, item)).collect::<Vec<_>>().join(", ")
        }
        _ => rows.text(value),
    }
}
