//! Writes a Cypher script for Neo4j 5 or for Chronicle itself, with one statement on each line.
//!
//! The `id` property does not identify a node: a frame and an event may both have id 1, and two
//! users may both have an `export.ts`. Every node therefore also gets the label `Chronicle` and a
//! unique `chronicle_key`.

use std::collections::BTreeMap;
use std::io::{self, Write};

use chronicle_lang::{Map, Temporal, Value};
use rustc_hash::FxHashSet;

use super::{Item, Writer, to_json};
use crate::terminal;

const HEADER: &str = "\
CREATE CONSTRAINT chronicle_key IF NOT EXISTS FOR (n:Chronicle) REQUIRE n.chronicle_key IS UNIQUE;
CALL db.awaitIndexes(300);
";

/// Batches are limited in size because each statement is parsed whole and runs as one transaction.
const BATCH_ROWS: usize = 200;
const BATCH_BYTES: usize = 256 << 10;

/// At most this many different statements collect rows at the same time.
const MAX_BATCHES: usize = 64;

#[derive(Default)]
pub(super) struct Cypher {
    source: String,
    /// Maps the text of each statement to the rows collected for it and their size in bytes.
    batches: BTreeMap<String, (Vec<String>, usize)>,
    /// `start` is the node whose relationships are being written. `reached` holds the type and
    /// target of those written so far.
    start: Option<i64>,
    reached: FxHashSet<(String, i64)>,
}

impl Cypher {
    pub fn new(source: String) -> Self {
        Self { source, ..Self::default() }
    }

    fn add(&mut self, action: String, row: String, out: &mut dyn Write) -> io::Result<()> {
        let (rows, bytes) = self.batches.entry(action.clone()).or_default();
        *bytes += row.len();
        rows.push(row);
        if rows.len() >= BATCH_ROWS || *bytes >= BATCH_BYTES {
            statement(&action, rows, out)?;
            self.batches.remove(&action);
        }
        if self.batches.len() > MAX_BATCHES { self.finish(out) } else { Ok(()) }
    }
}

impl Writer for Cypher {
    fn begin(&mut self, out: &mut dyn Write) -> io::Result<()> {
        out.write_all(HEADER.as_bytes())
    }

    fn item(&mut self, item: &Item, out: &mut dyn Write) -> io::Result<()> {
        let (start, properties) =
            (format!("'{}/{}'", self.source, item.node), map(item.properties));
        let names: String = item.names.iter().map(|text| format!(":{}", name(text))).collect();
        let Some(target) = item.target else {
            let labels = if names.is_empty() { names } else { format!(", n{names}") };
            let action =
                format!("MERGE (n:Chronicle {{chronicle_key: row.key}}) SET n += row.p{labels}");
            return self.add(action, format!("{{key: {start}, p: {properties}}}"), out);
        };
        let end = format!("'{}/{target}'", self.source);
        match self.start.replace(item.node) {
            None => self.finish(out)?,
            Some(before) if before != item.node => self.reached = FxHashSet::default(),
            Some(_) => {}
        }
        let row = format!("{{a: {start}, b: {end}, p: {properties}}}");
        let action = |verb| {
            format!(
                "MATCH (a:Chronicle {{chronicle_key: row.a}}) MATCH (b:Chronicle {{chronicle_key: row.b}}) \
                 {verb} (a)-[r{names}]->(b) SET r += row.p"
            )
        };
        if self.reached.insert((names.clone(), target)) {
            return self.add(action("MERGE"), row, out);
        }
        // `MERGE` would collapse parallel relationships that a user created into one.
        self.finish(out)?;
        statement(&action("CREATE"), &[row], out)
    }

    fn finish(&mut self, out: &mut dyn Write) -> io::Result<()> {
        let mut batches = std::mem::take(&mut self.batches).into_iter();
        batches.try_for_each(|(action, (rows, _))| statement(&action, &rows, out))
    }
}

fn statement(action: &str, rows: &[String], out: &mut dyn Write) -> io::Result<()> {
    writeln!(out, "UNWIND [{}] AS row {action};", rows.join(", "))
}

/// Formats properties as a map. It omits a `chronicle_key` from an earlier load, which would
/// overwrite the new key.
fn map(properties: &Map) -> String {
    let kept = properties.iter().filter(|(key, _)| &***key != "chronicle_key");
    let entries: Vec<_> =
        kept.map(|(key, value)| format!("{}: {}", name(key), literal(value))).collect();
    format!("{{{}}}", entries.join(", "))
}

/// Formats a label, type or key. Neo4j decodes `\u0060` before it parses, even between backticks,
/// and no escape prevents that. Backslashes are therefore replaced, and so are the characters that
/// would need a backslash escape.
fn name(text: &str) -> String {
    let is_word = |c: char| c.is_ascii_alphanumeric() || c == '_';
    if text.starts_with(|c: char| !c.is_ascii_digit()) && text.chars().all(is_word) {
        return text.into();
    }
    let text = terminal::safe(text).replace(['\\', '\n', '\t'], "_").replace('`', "``");
    format!("`{}`", if text.is_empty() { "_" } else { &text })
}

/// Formats a value. Neo4j cannot store a map or a list of mixed types, so these become JSON
/// strings.
fn literal(value: &Value) -> String {
    match value {
        Value::Bool(flag) => flag.to_string(),
        Value::Int(integer) => integer.to_string(),
        Value::Float(float) if float.is_nan() => "0.0/0.0".into(),
        Value::Float(float) if float.is_infinite() => format!("{:?}/0.0", float.signum()),
        Value::Float(float) => format!("{float:?}"),
        Value::Str(text) => string(text),
        Value::Temporal(time) => {
            let function = match **time {
                Temporal::DateTime { .. } => "datetime",
                Temporal::LocalDateTime { .. } => "localdatetime",
                Temporal::Date { .. } => "date",
                Temporal::Time { .. } => "time",
                Temporal::LocalTime { .. } => "localtime",
                Temporal::Duration(_) => "duration",
            };
            format!("{function}({})", string(&time.to_string()))
        }
        Value::Point(point) => point.to_string(),
        Value::List(items) if is_uniform(items) => {
            format!("[{}]", items.iter().map(literal).collect::<Vec<_>>().join(", "))
        }
        other => string(&to_json(other).to_string()),
    }
}

fn is_uniform(items: &[Value]) -> bool {
    items.iter().all(|item| {
        !matches!(item, Value::Null | Value::List(_) | Value::Map(_))
            && item.type_name() == items[0].type_name()
    })
}

/// Formats a string literal. Doubling every backslash also keeps Neo4j from reading `\u0027` as the
/// end of the string.
fn string(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for c in text.chars() {
        match c {
            '\\' | '\'' => escaped.extend(['\\', c]),
            '\n' => escaped.push_str("\\n"),
            '\r' => escaped.push_str("\\r"),
            '\t' => escaped.push_str("\\t"),
            // Some programs treat these characters as line breaks.
            '\u{2028}' => escaped.push_str("\\u2028"),
            '\u{2029}' => escaped.push_str("\\u2029"),
            _ => escaped.push(c),
        }
    }
    format!("'{}'", terminal::safe(&escaped))
}

#[cfg(test)]
mod tests {
    use chronicle_lang::Database;

    use super::*;

    #[test]
    fn any_string_float_or_point_reads_back_as_itself() {
        const PIECES: [&str; 16] = [
            "\\", "u", "0027", "'", "\"", "`", "\n", "\r", "\0", "\u{1b}", "\u{2028}", "\u{202e}",
            "😀", ";", "//", "$x",
        ];
        let (db, mut random) = (Database::in_memory().unwrap(), fastrand::Rng::with_seed(7));
        let mut values = vec![f64::NAN.into(), f64::NEG_INFINITY.into(), i64::MIN.into()];
        let point =
            "RETURN [point({x: 1e-7, y: -2}), point({latitude: 1, longitude: 2, height: 3})]";
        values.extend(db.query(point, &Map::new()).unwrap().rows.concat());
        for _ in 0..200 {
            values.push((0..8).map(|_| PIECES[random.usize(..16)]).collect::<String>().into());
            values.push(f64::from_bits(random.u64(..)).into());
        }
        for value in values {
            let text = literal(&value);
            assert!(!text.contains(char::is_control), "{text:?}");
            assert_eq!(db.query(&format!("RETURN {text}"), &Map::new()).unwrap().rows, [[value]]);
        }
    }

    /// Neo4j's linter accepts all of these values in their original form, but its server rejects
    /// them.
    #[test]
    fn what_neo4j_cannot_take_is_rewritten() {
        let list = |items: [Value; 2]| literal(&items.into_iter().collect());
        assert_eq!(list([1.into(), 2.into()]), "[1, 2]");
        assert_eq!(list([1.into(), "a".into()]), r#"'[1,"a"]'"#);
        assert_eq!(list([1.into(), Value::Null]), "'[1,null]'");
        assert_eq!(literal(&Value::map([("k", 1.into())])), r#"'{"k":1}'"#);
        assert_eq!(literal(&r"C:\users".into()), r"'C:\\users'");
        assert_eq!(name(r"a`\u0060"), "`a``_u0060`");
    }
}
