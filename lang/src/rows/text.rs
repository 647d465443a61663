//! Formats values in Cypher's notation.

use std::fmt::Write;

use chronicle_engine::{Map, Value};

use super::Rows;
use crate::functions::float_text;

impl Rows {
    /// Formats a value from this result in Cypher's notation, such as `(:file {name: 'a.rs'})`.
    /// Strings are quoted, and their control characters are escaped.
    pub fn text(&self, value: &Value) -> String {
        let mut out = String::new();
        self.write(value, &mut out);
        out
    }

    fn write(&self, value: &Value, out: &mut String) {
        match value {
            Value::Null => out.push_str("null"),
            Value::Bool(value) => out.push_str(&value.to_string()),
            Value::Int(value) => out.push_str(&value.to_string()),
            Value::Float(value) => out.push_str(&float_text(*value)),
            Value::Str(text) => quote(text, out),
            Value::Temporal(value) => out.push_str(&value.to_string()),
            Value::Point(point) => out.push_str(&point.to_string()),
            Value::List(items) => {
                out.push('[');
                for (at, item) in items.iter().enumerate() {
                    out.push_str(if at == 0 { "" } else { ", " });
                    self.write(item, out);
                }
                out.push(']');
            }
            Value::Map(map) => self.write_map(map, out),
            Value::Node(_) => self.write_entity(value, ['(', ')'], out),
            Value::Edge(_) => self.write_entity(value, ['[', ']'], out),
            Value::Path(path) => {
                self.write(&path.start.into(), out);
                for (edge, from) in path.edges.iter().zip(path.nodes()) {
                    out.push_str(if edge.from == from { "-" } else { "<-" });
                    self.write(&(*edge).into(), out);
                    out.push_str(if edge.from == from { "->" } else { "-" });
                    self.write(&edge.other(from).into(), out);
                }
            }
            other => out.push_str(other.type_name()),
        }
    }

    fn write_entity(&self, value: &Value, [open, close]: [char; 2], out: &mut String) {
        out.push(open);
        for label in self.labels(value) {
            out.push(':');
            name(label, out);
        }
        if let Some(properties) = self.properties(value).filter(|map| !map.is_empty()) {
            out.push_str(if self.labels(value).is_empty() { "" } else { " " });
            self.write_map(properties, out);
        }
        out.push(close);
    }

    fn write_map(&self, map: &Map, out: &mut String) {
        out.push('{');
        for (at, (key, value)) in map.iter().enumerate() {
            out.push_str(if at == 0 { "" } else { ", " });
            name(key, out);
            out.push_str(": ");
            self.write(value, out);
        }
        out.push('}');
    }
}

fn name(text: &str, out: &mut String) {
    let is_plain = text.starts_with(|c: char| !c.is_numeric())
        && text.chars().all(|c| c.is_alphanumeric() || c == '_');
    if is_plain {
        out.push_str(text)
    } else {
        out.push_str(&format!("`{}`", text.replace('`', "``")))
    }
}

fn quote(text: &str, out: &mut String) {
    out.push('\'');
    for c in text.chars() {
        match c {
            '\\' | '\'' => out.extend(['\\', c]),
            '\n' => out.push_str("\\n"),
            '\r' => out.push_str("\\r"),
            '\t' => out.push_str("\\t"),
            c if c.is_control() => _ = write!(out, "\\u{:04X}", u32::from(c)),
            c => out.push(c),
        }
    }
    out.push('\'');
}
