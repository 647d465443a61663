//! Warns about labels, types and keys that a query reads but the graph does not have.

use chronicle_engine::{Graph, Name};

use crate::Warning;
use crate::bind::{Interface, NameUse, Role};
use crate::error::did_you_mean;

const MAX_WARNINGS: usize = 8;

pub(super) fn warnings(interface: &Interface, graph: &dyn Graph) -> Vec<Warning> {
    interface.name_uses.iter().filter_map(|used| warning(used, graph)).take(MAX_WARNINGS).collect()
}

fn warning(used: &NameUse, graph: &dyn Graph) -> Option<Warning> {
    let is_used = |name: Name| match used.role {
        Role::Label => graph.node_count(Some(name)).is_ok_and(|count| count > 0),
        Role::Type => graph.edge_count(Some(name)).is_ok_and(|count| count > 0),
        Role::Key => graph.catalog().is_key(name),
    };
    let text = &used.name.text;
    if graph.catalog().find(text).is_some_and(is_used) {
        return None;
    }
    let message = match used.role {
        Role::Label => format!("no node has the label `{text}`"),
        Role::Type => format!("no relationship has the type `{text}`"),
        Role::Key => format!("nothing has the property `{text}`"),
    };
    let known = graph.catalog().names().filter(|(name, _)| is_used(*name));
    let hint = did_you_mean(text, known.map(|(_, text)| text));
    Some(Warning { message, span: used.name.span.range(), hint })
}
