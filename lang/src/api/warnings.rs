//! Warns about labels, types, keys and directions that a query reads but the graph does not have.

use chronicle_engine::{Direction, Graph, Name};

use crate::bind::{ArrowUse, Interface, NameUse, Role};
use crate::error::did_you_mean;
use crate::expr::Key;
use crate::{Category, Warning};

const MAX_WARNINGS: usize = 8;

pub(super) fn warnings(interface: &Interface, graph: &dyn Graph) -> Vec<Warning> {
    let names = interface.name_uses.iter().filter_map(|used| warning(used, graph));
    let arrows = interface.arrow_uses.iter().filter_map(|used| wrong_direction(used, graph));
    names.chain(arrows).chain(interface.warnings.iter().cloned()).take(MAX_WARNINGS).collect()
}

/// Warns if the counts of edges show that a relationship has no match, but may have one reversed.
fn wrong_direction(used: &ArrowUse, graph: &dyn Graph) -> Option<Warning> {
    let has_edges = |label: &Key, side| {
        let Some(label) = label.resolve(graph) else { return false };
        let mut kinds = used.kinds.iter().filter_map(|kind| kind.resolve(graph));
        kinds.any(|kind| graph.end_count(label, side, Some(kind)).is_ok_and(|count| count > 0))
    };
    let lacking = |from: &[Key], to: &[Key]| {
        let from = from.iter().map(|label| (label, Direction::Out, "starts"));
        let mut ends = from.chain(to.iter().map(|label| (label, Direction::In, "ends")));
        ends.find(|(label, side, _)| !has_edges(label, *side))
            .map(|(label, _, verb)| (label.text.clone(), verb))
    };
    let (label, verb) = lacking(&used.from, &used.to)?;
    if lacking(&used.to, &used.from).is_some() {
        return None;
    }
    let kinds = used.kinds.iter().map(|kind| &*kind.text).collect::<Vec<_>>().join("|");
    Some(Warning {
        message: format!("no `{kinds}` relationship {verb} at a node with the label `{label}`"),
        span: used.span.range(),
        category: Category::Unrecognized,
        hint: Some("they run the other way, so reverse the arrow".into()),
    })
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
    Some(Warning { message, span: used.name.span.range(), hint, category: Category::Unrecognized })
}
