//! Points out the steps whose cost grows with the square of the data, or faster.

use std::sync::Arc;

use super::{Factor, Memo, Op, Plan, Step, Walk};
use crate::Warning;
use crate::budget::with_stack;

/// A scan gets a warning if it is expected to run this often, and to read this many nodes in all.
const MANY_SCANS: f64 = 100.0;
const MANY_READS: f64 = 1e6;

/// Returns a warning if scanning `count` nodes for each of `rows` rows is slow. `index` is the
/// label and property of an index that would help. The warning's span is set later.
pub(super) fn repeated_scan(
    (rows, count): (f64, f64),
    label: Option<&str>,
    index: Option<(&str, &str)>,
) -> Option<Box<Warning>> {
    if rows.min(count) < MANY_SCANS || rows * count < MANY_READS {
        return None;
    }
    let nodes = label.map_or("nodes".into(), |label| format!("`{label}` nodes"));
    let hint = match index.map(|(label, key)| (written(label), written(key))) {
        Some((label, key)) => {
            format!("add an index with CREATE INDEX FOR (n:{label}) ON (n.{key})")
        }
        None => "join them by a relationship or by `=`".into(),
    };
    let message = format!("this reads all {count} {nodes} again for each row");
    Some(Box::new(Warning { message, span: 0..0, hint: Some(hint) }))
}

/// Returns a name as a statement must write it.
fn written(name: &str) -> String {
    let is_word = name.chars().all(|c| c.is_alphanumeric() || c == '_')
        && name.starts_with(|c: char| !c.is_numeric());
    if is_word { name.into() } else { format!("`{}`", name.replace('`', "``")) }
}

/// Collects the warnings of a statement's plans.
#[derive(Default)]
pub(super) struct Findings {
    pub warnings: Vec<Warning>,
    has_open_paths: bool,
}

impl Findings {
    pub fn add_plan(&mut self, plan: &Plan) {
        plan.steps.iter().for_each(|step| with_stack(|| self.add_step(step, true)));
    }

    fn add_step(&mut self, step: &Step, repeats: bool) {
        if let (true, Some(warning), Some(span)) = (repeats, &step.warning, step.span) {
            self.warnings.push(Warning { span: span.range(), ..Warning::clone(warning) });
        }
        match &step.op {
            Op::Expand(hop, Walk::All | Walk::Traverse(_)) => {
                self.has_open_paths |=
                    hop.length.is_some_and(|it| it.max.is_none_or(|max| max > 3));
            }
            Op::Count(counting) => self.add_factor(&counting.factor),
            _ => step.gathered().into_iter().for_each(|step| self.add_step(step, true)),
        }
        step.plans().into_iter().for_each(|plan| self.add_plan(plan));
    }

    fn add_factor(&mut self, factor: &Factor) {
        self.add_step(&factor.step, factor.memo != Memo::Constant);
        factor.rest.iter().for_each(|factor| self.add_factor(factor));
    }

    /// Returns what is most likely to help if the statement runs out of time.
    pub fn advice(&self) -> Option<Arc<str>> {
        match self.warnings.first() {
            Some(warning) => Some(warning.to_string().into()),
            None => self.has_open_paths.then(|| "bound its paths as in `*1..3`".into()),
        }
    }
}
