//! Writes `{"nodes": [...], "edges": [...]}`, with one item on each line.

use std::io::{self, Write};

use serde_json::json;

use super::{Item, Writer, to_json};
use crate::terminal;

const BETWEEN_LISTS: &str = "\n], \"edges\": [";

#[derive(Default)]
pub(super) struct Json {
    has_nodes: bool,
    has_edges: bool,
}

impl Writer for Json {
    fn begin(&mut self, out: &mut dyn Write) -> io::Result<()> {
        out.write_all(b"{\"nodes\": [")
    }

    fn item(&mut self, item: &Item, out: &mut dyn Write) -> io::Result<()> {
        let properties = item.properties.iter().map(|(key, value)| (&**key, to_json(value)));
        let (mut object, listed, opening) = match item.target {
            None => (json!({"id": item.node, "labels": item.names}), &mut self.has_nodes, ""),
            Some(end) => {
                let edge = json!({"type": item.names.first(), "start": item.node, "end": end});
                (edge, &mut self.has_edges, BETWEEN_LISTS)
            }
        };
        object["properties"] = properties.collect();
        let before = if std::mem::replace(listed, true) { "," } else { opening };
        write!(out, "{before}\n{}", terminal::safe(&object.to_string()))
    }

    fn finish(&mut self, out: &mut dyn Write) -> io::Result<()> {
        writeln!(out, "{}\n]}}", if self.has_edges { "" } else { BETWEEN_LISTS })
    }
}
