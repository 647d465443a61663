//! Points out the steps whose cost grows with the square of the data, or faster.

use std::sync::Arc;

use chronicle_grammar::ast::Span;

use super::access::Restrictions;
use super::estimate::edge_count;
use super::join::{NodeEstimate, OrderSearch};
use super::partial::{PartialPlan, seen_from};
use super::{Access, Factor, Memo, Op, Plan, Source, Step, Walk};
use crate::budget::with_stack;
use crate::expr::{Expr, Slot};
use crate::{Category, Warning};

/// A scan gets a warning if it is expected to run this often, and to read this many nodes in all.
const MANY_SCANS: f64 = 100.0;
const MANY_READS: f64 = 1e6;

impl OrderSearch<'_> {
    /// Returns a warning if it is slow to scan for a node in each row of a plan. Its span is set later.
    pub(super) fn repeated_scan(&self, plan: &PartialPlan, at: usize) -> Option<Warning> {
        let NodeEstimate { label, count } = self.nodes[at];
        let edges = self
            .pattern
            .edges
            .iter()
            .filter(|it| plan.rows >= MANY_SCANS && [it.left, it.right].contains(&at));
        let reached = edges
            .flat_map(|it| edge_count(self.graph, &it.kinds, label, seen_from(it, it.right == at)));
        let reads = reached.fold(count, f64::max);
        if plan.rows.min(reads) < MANY_SCANS || plan.rows * reads < MANY_READS {
            return None;
        }
        let nodes = label.map_or("nodes".into(), |label| format!("`{}` nodes", label.text));
        let hint =
            self.missing_index(plan).unwrap_or("join them by a relationship or by `=`".into());
        let message = format!("this reads all {count} {nodes} again for each row");
        Some(Warning { message, span: 0..0, hint: Some(hint), category: Category::Performance })
    }

    /// Names an index that would narrow down a node or relationship which is still to be matched.
    fn missing_index(&self, plan: &PartialPlan) -> Option<String> {
        let key = |slot: Slot| {
            let conditions = self.starts(plan, slot).conditions.into_iter();
            let key =
                Restrictions::gather(slot, conditions, |slot| plan.has(slot)).worth_indexing();
            key.filter(|_| !plan.has(slot)).map(|key| self.graph.catalog().text(key))
        };
        let mut nodes = self.pattern.nodes.iter().zip(&self.nodes);
        let of_node =
            nodes.find_map(|(node, known)| Some(index_hint(&known.label?.text, &key(node.slot)?)));
        of_node.or_else(|| {
            self.pattern.edges.iter().find_map(|edge| {
                let ([kind], key) = (&edge.kinds[..], written(&key(edge.slot)?)) else {
                    return None;
                };
                let kind = written(&kind.text);
                Some(format!("add an index with CREATE INDEX FOR ()-[r:{kind}]-() ON (r.{key})"))
            })
        })
    }
}

/// Returns a warning if a step finds nodes through a hash table, which each transaction of a batched
/// call must build again.
fn repeated_table(step: &Step) -> Option<Warning> {
    let Op::Nodes(_, Access::Hashed(Some(label), lookup)) = &step.op else { return None };
    let (_, key) = lookup.keys.iter().find_map(Expr::as_property)?;
    let message = format!("this reads all `{}` nodes again for each transaction", label.text);
    let hint = Some(index_hint(&label.text, &key.text));
    lookup.is_frequent.then_some(Warning {
        message,
        span: 0..0,
        hint,
        category: Category::Performance,
    })
}

fn index_hint(label: &str, key: &str) -> String {
    format!("add an index with CREATE INDEX FOR (n:{}) ON (n.{})", written(label), written(key))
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
    is_in_batch: bool,
}

impl Findings {
    /// `span` is that of the clause around the plan, for the steps that have none of their own.
    pub fn add_plan(&mut self, plan: &Plan, span: Option<Span>) {
        // A subquery that reads no variable runs once, so its first step is not repeated.
        let once = usize::from(plan.captures.as_ref().is_some_and(Vec::is_empty));
        for (at, step) in plan.steps.iter().enumerate() {
            with_stack(|| self.add_step(step, span, at >= once));
        }
    }

    fn add_step(&mut self, step: &Step, span: Option<Span>, repeats: bool) {
        let (span, was_in_batch) = (step.span.or(span), self.is_in_batch);
        let scan = step.warning.as_deref().filter(|_| repeats).cloned();
        if let Some(warning) = scan.or_else(|| repeated_table(step).filter(|_| was_in_batch)) {
            self.warnings.push(Warning { span: span.unwrap_or_default().range(), ..warning });
        }
        match &step.op {
            Op::Expand(hop, Walk::All | Walk::Traverse(_)) => {
                self.has_open_paths |=
                    hop.length.is_some_and(|it| it.max.is_none_or(|max| max > 3));
            }
            Op::Count(counting) => self.add_factor(&counting.factor, span),
            _ => step.gathered().into_iter().for_each(|step| self.add_step(step, span, true)),
        }
        self.is_in_batch |= matches!(step.op, Op::Apply(Source::Batched(..), _));
        step.plans().into_iter().for_each(|plan| self.add_plan(plan, span));
        self.is_in_batch = was_in_batch;
    }

    fn add_factor(&mut self, factor: &Factor, span: Option<Span>) {
        self.add_step(&factor.step, span, factor.memo != Memo::Constant);
        factor.rest.iter().for_each(|factor| self.add_factor(factor, span));
    }

    /// Returns what is most likely to help if the statement runs out of time.
    pub fn advice(&self) -> Option<Arc<str>> {
        match self.warnings.first() {
            Some(warning) => Some(warning.to_string().into()),
            None => self.has_open_paths.then(|| "bound its paths as in `*1..3`".into()),
        }
    }
}
