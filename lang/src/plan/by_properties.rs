//! Plans a search for nodes whose labels and keys are known only when the statement runs.

use chronicle_engine::Graph;
use chronicle_grammar::ast::ComparisonOp;

use super::start::Starts;
use super::{Rewrites, Step};
use crate::Result;
use crate::expr::{Condition, Expr, Key, LabelTest};

/// Returns a step that takes a row with a value for each key, and appends each node that has all the
/// labels and those values.
pub(crate) fn find_by_properties(graph: &dyn Graph, labels: &[Key], keys: &[Key]) -> Result<Step> {
    let slot = keys.len();
    let node = || Box::new(Expr::Slot(slot));
    let resolved = |key: &Key| Key { name: key.resolve(graph), text: key.text.clone() };
    let has = labels.iter().map(|label| Expr::HasLabels(node(), LabelTest::Is(resolved(label))));
    let equals = keys.iter().enumerate().map(|(at, key)| {
        let property = Box::new(Expr::Property(node(), resolved(key)));
        Expr::Comparison(property, vec![(ComparisonOp::Equal, Expr::Slot(at))])
    });
    let conditions: Vec<Expr> = has.chain(equals).collect();
    let starts = Starts {
        graph,
        rewrites: Rewrites::default(),
        slot,
        width: slot + 1,
        conditions: conditions.iter().collect(),
        hint: None,
        // Without an index, the first search then scans, and the second builds a hash table.
        rows: 2.0,
        may_hash: true,
    };
    let mut step = starts.node("", &|other| other < slot)?.step;
    for expr in conditions {
        super::hashing::note_filter(&mut step.op, &expr);
        step.filters.push(Condition { expr, text: String::new() });
    }
    Ok(step)
}
