//! GraphML, as networkx, Gephi and APOC read it.

use std::collections::BTreeSet;
use std::fmt::{self, Display, Formatter, Write as _};
use std::io::{self, Write};
use std::sync::Arc;

use chronicle_lang::Value;

use super::{Item, Writer, to_json};

/// Whether it is for nodes or edges, its name and its type. A property has one for each type that it
/// takes: a frame's `id` is a number, and a file's is text.
type Key = (&'static str, Arc<str>, &'static str);

pub(super) struct Graphml {
    source: String,
    /// GraphML declares these before the graph, which is why it needs a survey.
    surveyed: BTreeSet<Key>,
    keys: Vec<Key>,
}

impl Graphml {
    pub fn new(source: String) -> Self {
        Self { source, surveyed: BTreeSet::new(), keys: Vec::new() }
    }
}

impl Writer for Graphml {
    fn survey(&mut self, item: &Item) {
        self.surveyed.extend(data(item).map(|(key, _)| key));
    }

    fn begin(&mut self, out: &mut dyn Write) -> io::Result<()> {
        self.keys = std::mem::take(&mut self.surveyed).into_iter().collect();
        writeln!(out, r#"<?xml version="1.0" encoding="UTF-8"?>"#)?;
        writeln!(out, r#"<graphml xmlns="http://graphml.graphdrawing.org/xmlns">"#)?;
        for (at, (owner, name, kind)) in self.keys.iter().enumerate() {
            let name = Xml(name);
            writeln!(
                out,
                r#"<key id="d{at}" for="{owner}" attr.name="{name}" attr.type="{kind}"/>"#
            )?;
        }
        writeln!(out, r#"<graph edgedefault="directed">"#)
    }

    fn item(&mut self, item: &Item, out: &mut dyn Write) -> io::Result<()> {
        let (source, node, names) = (&self.source, item.node, names(item));
        let names = Xml(&names);
        match item.target {
            None => write!(out, r#"<node id="{source}/{node}" labels="{names}">"#)?,
            Some(end) => write!(
                out,
                r#"<edge source="{source}/{node}" target="{source}/{end}" label="{names}">"#
            )?,
        }
        for (key, value) in data(item) {
            let Ok(at) = self.keys.binary_search(&key) else {
                return Err(io::Error::other("a property was missed by the survey"));
            };
            write!(out, r#"<data key="d{at}">{}</data>"#, Xml(&text(&value)))?;
        }
        writeln!(out, "</{}>", element(item))
    }

    fn finish(&mut self, out: &mut dyn Write) -> io::Result<()> {
        writeln!(out, "</graph>\n</graphml>")
    }
}

fn element(item: &Item) -> &'static str {
    if item.target.is_some() { "edge" } else { "node" }
}

/// `:file` for a node's labels, `then` for an edge's type.
fn names(item: &Item) -> String {
    let mark = if item.target.is_some() { "" } else { ":" };
    item.names.iter().flat_map(|name| [mark, name]).collect()
}

/// The properties, and what viewers look for where no property has that name.
fn data<'i>(item: &'i Item) -> impl Iterator<Item = (Key, Value)> + 'i {
    let own = |name: &str| item.properties.get(name);
    let added = match item.target {
        None => {
            let caption = ["name", "title", "id"].into_iter().find_map(own).map(text);
            [("labels", Some(names(item).into())), ("label", caption.map(Value::from))]
        }
        Some(_) => [("label", Some(names(item).into())), ("weight", own("secs").cloned())],
    };
    let added = added.into_iter().filter(|(name, _)| !item.properties.contains_key(*name));
    let added = added.filter_map(|(name, value)| Some((Arc::from(name), value?)));
    let own = item.properties.iter().map(|(name, value)| (name.clone(), value.clone()));
    own.chain(added).map(|(name, value)| {
        let kind = match value {
            Value::Bool(_) => "boolean",
            Value::Int(_) => "long",
            Value::Float(_) => "double",
            _ => "string",
        };
        ((element(item), name, kind), value)
    })
}

/// GraphML has no lists, so they are JSON.
fn text(value: &Value) -> String {
    match value {
        Value::Str(text) => text.to_string(),
        Value::Temporal(time) => time.to_string(),
        Value::Float(float) => format!("{float:?}").replace("inf", "Infinity"),
        other => to_json(other).to_string(),
    }
}

/// Text for an element or an attribute, less the characters that XML 1.0 cannot hold in any form.
struct Xml<'t>(&'t str);

impl Display for Xml<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.0.chars().try_for_each(|c| match c {
            '&' => f.write_str("&amp;"),
            '<' => f.write_str("&lt;"),
            '>' => f.write_str("&gt;"),
            '"' => f.write_str("&quot;"),
            // A parser would change the first three, and a terminal obey the others.
            '\t'
            | '\n'
            | '\r'
            | '\u{7f}'..='\u{9f}'
            | '\u{202a}'..='\u{202e}'
            | '\u{2066}'..='\u{2069}' => {
                write!(f, "&#{};", u32::from(c))
            }
            '\0'..' ' | '\u{fffe}' | '\u{ffff}' => Ok(()),
            _ => f.write_char(c),
        })
    }
}
