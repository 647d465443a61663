//! Writes GraphML in the form that networkx, Gephi and APOC read.

use std::collections::BTreeSet;
use std::io::{self, Write};
use std::sync::Arc;

use chronicle_lang::Value;
use quick_xml::events::{BytesDecl, BytesEnd, BytesStart, BytesText, Event};

use super::{Item, Writer, to_json};

const NAMESPACE: &str = "http://graphml.graphdrawing.org/xmlns";

/// A key consists of the element that it belongs to (node or edge), a name and a type. A property
/// needs one key for each type that it has: a frame's `id` is a number, while a file's is text.
type Key = (&'static str, Arc<str>, &'static str);

pub(super) struct Graphml {
    source: String,
    /// GraphML declares all keys before the graph, so a first pass over the items collects them
    /// here.
    seen_keys: BTreeSet<Key>,
    keys: Vec<Key>,
}

impl Graphml {
    pub fn new(source: String) -> Self {
        Self { source, seen_keys: BTreeSet::new(), keys: Vec::new() }
    }
}

impl Writer for Graphml {
    fn prescan(&mut self, item: &Item) {
        self.seen_keys.extend(data(item).map(|(key, _)| key));
    }

    fn begin(&mut self, out: &mut dyn Write) -> io::Result<()> {
        self.keys = std::mem::take(&mut self.seen_keys).into_iter().collect();
        write_line(out, Event::Decl(BytesDecl::new("1.0", Some("UTF-8"), None)))?;
        write_line(out, Event::Start(tag("graphml", &[("xmlns", NAMESPACE)])))?;
        for (at, (owner, name, kind)) in self.keys.iter().enumerate() {
            let id = format!("d{at}");
            let attributes =
                [("id", &*id), ("for", owner), ("attr.name", name), ("attr.type", kind)];
            write_line(out, Event::Empty(tag("key", &attributes)))?;
        }
        write_line(out, Event::Start(tag("graph", &[("edgedefault", "directed")])))
    }

    fn item(&mut self, item: &Item, out: &mut dyn Write) -> io::Result<()> {
        let id = |node| format!("{}/{node}", self.source);
        let (node, names) = (id(item.node), names(item));
        let start = match item.target {
            None => tag("node", &[("id", &node), ("labels", &names)]),
            Some(end) => tag("edge", &[("source", &node), ("target", &id(end)), ("label", &names)]),
        };
        let mut xml = quick_xml::Writer::new(&mut *out);
        xml.write_event(Event::Start(start.borrow()))?;
        for (key, value) in data(item) {
            let Ok(at) = self.keys.binary_search(&key) else {
                return Err(io::Error::other("a property was missed by the prescan"));
            };
            xml.create_element("data")
                .with_attribute(("key", &*format!("d{at}")))
                .write_text_content(BytesText::from_escaped(escape(&text(&value))))?;
        }
        write_line(out, Event::End(start.to_end()))
    }

    fn finish(&mut self, out: &mut dyn Write) -> io::Result<()> {
        write_line(out, Event::End(BytesEnd::new("graph")))?;
        write_line(out, Event::End(BytesEnd::new("graphml")))
    }
}

fn write_line(out: &mut dyn Write, event: Event) -> io::Result<()> {
    quick_xml::Writer::new(&mut *out).write_event(event)?;
    writeln!(out)
}

fn tag(name: &'static str, attributes: &[(&str, &str)]) -> BytesStart<'static> {
    let mut tag = BytesStart::new(name);
    for (key, value) in attributes {
        tag.push_attribute((key.as_bytes(), escape(value).as_bytes()));
    }
    tag
}

fn element(item: &Item) -> &'static str {
    if item.target.is_some() { "edge" } else { "node" }
}

/// Formats a node's labels as in `:file`, and an edge's type as in `then`.
fn names(item: &Item) -> String {
    let mark = if item.target.is_some() { "" } else { ":" };
    item.names.iter().flat_map(|name| [mark, name]).collect()
}

/// Returns an item's properties. It adds the `labels`, `label` and `weight` that graph viewers look
/// for, unless the item has a property of that name.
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

/// Formats a value. GraphML has no lists, so they are written as JSON.
fn text(value: &Value) -> String {
    match value {
        Value::Str(text) => text.to_string(),
        Value::Temporal(time) => time.to_string(),
        Value::Float(float) => format!("{float:?}").replace("inf", "Infinity"),
        other => to_json(other).to_string(),
    }
}

/// Escapes recorded text. The library escapes `<`, `>` and `&`, but no control characters.
fn escape(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for character in quick_xml::escape::partial_escape(text).chars() {
        match character {
            '"' => escaped += "&quot;",
            // An XML parser would normalise the first three, and a terminal would act on the
            // others.
            '\t'
            | '\n'
            | '\r'
            | '\u{7f}'..='\u{9f}'
            | '\u{202a}'..='\u{202e}'
            | '\u{2066}'..='\u{2069}' => {
                escaped += &format!("&#{};", u32::from(character));
            }
            // XML 1.0 cannot represent these characters in any form.
            '\0'..' ' | '\u{fffe}' | '\u{ffff}' => {}
            _ => escaped.push(character),
        }
    }
    escaped
}
