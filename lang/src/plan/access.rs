//! Chooses whether to find the nodes for one variable by id, through an index or by scanning.

use std::ops::Bound;

use chronicle_engine::{Graph, Index, Name};
use chronicle_grammar::ast::{ComparisonOp, PredicateOp};

use super::{Access, Probe};
use crate::Result;
use crate::expr::{Expr, Key, LabelTest, Slot};

/// A restriction that a condition places on a value. Its operand can be computed before the nodes
/// are looked up.
#[derive(Clone, Copy)]
enum Restriction<'e> {
    Compares(ComparisonOp, &'e Expr),
    In(&'e Expr),
    StartsWith(&'e Expr),
    Exists,
}

/// Collects the restrictions that the conditions place on one node variable.
#[derive(Default)]
pub(super) struct Restrictions<'e> {
    labels: Vec<&'e Key>,
    id: Vec<Restriction<'e>>,
    properties: Vec<(Name, Restriction<'e>)>,
}

impl<'e> Restrictions<'e> {
    /// Collects the restrictions on the node in `slot`. `is_known` says whether another slot is
    /// already filled when this node is looked up.
    pub fn gather(
        slot: Slot,
        conditions: impl Iterator<Item = &'e Expr>,
        is_known: impl Fn(Slot) -> bool,
    ) -> Self {
        let mut restrictions = Self::default();
        let usable = |expr: &Expr| expr.reads(0).into_iter().all(&is_known) && !expr.is_random();
        for condition in conditions {
            match condition {
                Expr::HasLabels(of, LabelTest::Is(label)) if of.as_slot() == Some(slot) => {
                    restrictions.labels.push(label);
                }
                Expr::Comparison(first, rest) => {
                    let mut left = &**first;
                    for (op, right) in rest {
                        if usable(right) {
                            restrictions.note(slot, left, Restriction::Compares(*op, right));
                        } else if usable(left) {
                            restrictions.note(
                                slot,
                                right,
                                Restriction::Compares(mirrored(*op), left),
                            );
                        }
                        left = right;
                    }
                }
                Expr::Predicate(PredicateOp::In, pair) if usable(&pair[1]) => {
                    restrictions.note(slot, &pair[0], Restriction::In(&pair[1]));
                }
                Expr::Predicate(PredicateOp::StartsWith, pair) if usable(&pair[1]) => {
                    restrictions.note(slot, &pair[0], Restriction::StartsWith(&pair[1]));
                }
                Expr::Not(inner) => {
                    if let Expr::IsNull(subject) = &**inner {
                        restrictions.note(slot, subject, Restriction::Exists);
                    }
                }
                _ => {}
            }
        }
        restrictions
    }

    fn note(&mut self, slot: Slot, subject: &Expr, restriction: Restriction<'e>) {
        if let Some((of, Key { name: Some(key), .. })) = subject.as_property()
            && of == slot
        {
            self.properties.push((*key, restriction));
        } else if subject.as_function_of_slot() == Some(("id", slot)) {
            self.id.push(restriction);
        }
    }

    /// Returns the rarest of the labels and the number of nodes that have it. If there are no
    /// labels, it returns the number of all nodes.
    pub fn population(&self, graph: &dyn Graph) -> Result<(Option<&'e Key>, f64)> {
        let mut rarest = (None, graph.node_count(None)?);
        for label in &self.labels {
            let count = label.name.map_or(Ok(0), |name| graph.node_count(Some(name)))?;
            if count <= rarest.1 {
                rarest = (Some(*label), count);
            }
        }
        Ok((rarest.0, rarest.1 as f64))
    }

    /// Returns the cheapest way to find the nodes, an estimate of how many it gives, and its
    /// description for `EXPLAIN`.
    pub fn best(&self, graph: &dyn Graph, use_indexes: bool) -> Result<(Access, f64, String)> {
        let (label, count) = self.population(graph)?;
        let detail = label.map_or(String::new(), |label| format!(":{}", label.text));
        // A scan gets a penalty so that a seek wins even on a tiny graph, because the plan is
        // cached and the graph may grow.
        let mut best = (Access::Scan(label.cloned()), count + 10.0, detail);
        if !use_indexes {
            return Ok(best);
        }
        for restriction in &self.id {
            let ids = match restriction {
                Restriction::Compares(ComparisonOp::Equal, id) => Expr::List(vec![(*id).clone()]),
                Restriction::In(ids) => (*ids).clone(),
                _ => continue,
            };
            return Ok((Access::Ids(ids), 1.0, " by id()".into()));
        }
        for index in graph.catalog().indexes().iter().filter(|index| self.has_label_of(index)) {
            let count = graph.node_count(Some(index.labels[0]))? as f64;
            if let Some((access, rows)) = self.seek(index, count)
                && rows < best.1
            {
                let keys: Vec<_> = index.keys.iter().map(|k| graph.catalog().text(*k)).collect();
                let label = graph.catalog().text(index.labels[0]);
                best = (access, rows, format!(":{label} by {}", keys.join(", ")));
            }
        }
        Ok(best)
    }

    fn has_label_of(&self, index: &Index) -> bool {
        index.kind.can_seek()
            && matches!(index.labels[..], [only] if self.labels.iter().any(|l| l.name == Some(only)))
    }

    fn about(&self, key: Name) -> impl Iterator<Item = Restriction<'e>> {
        self.properties
            .iter()
            .filter(move |(name, _)| *name == key)
            .map(|(_, restriction)| *restriction)
    }

    /// Returns a seek in `index` and its estimated rows, if the index can be used. An index omits
    /// nodes that lack one of its keys, so every key needs a restriction that rules such nodes out.
    fn seek(&self, index: &Index, count: f64) -> Option<(Access, f64)> {
        if index.keys.iter().any(|key| self.about(*key).next().is_none()) {
            return None;
        }
        let equal_to = |key: &Name| {
            self.about(*key).find_map(|restriction| match restriction {
                Restriction::Compares(ComparisonOp::Equal, value) => Some(value.clone()),
                _ => None,
            })
        };
        let equal: Vec<Expr> = index.keys.iter().map_while(equal_to).collect();
        let (last, rows) = match index.keys.get(equal.len()) {
            None => {
                let rows = if index.kind.is_unique() { 1.0 } else { 1.5 };
                (Probe::Range(Bound::Unbounded, Bound::Unbounded), rows)
            }
            Some(key) => self.probe(*key, count * 0.05f64.powi(equal.len() as i32)),
        };
        Some((Access::Seek { index: index.clone(), equal, last, descending: false }, rows))
    }

    fn probe(&self, key: Name, count: f64) -> (Probe, f64) {
        let (mut low, mut high, mut share) = (Bound::Unbounded, Bound::Unbounded, 1.0);
        for restriction in self.about(key) {
            let (end, bound) = match restriction {
                Restriction::In(list) => return (Probe::In(list.clone()), 5.0),
                Restriction::StartsWith(text) => {
                    return (Probe::Prefix(text.clone()), 2.0 + count * 0.01);
                }
                Restriction::Compares(ComparisonOp::Greater, v) => (&mut low, Bound::Excluded(v)),
                Restriction::Compares(ComparisonOp::GreaterOrEqual, v) => {
                    (&mut low, Bound::Included(v))
                }
                Restriction::Compares(ComparisonOp::Less, v) => (&mut high, Bound::Excluded(v)),
                Restriction::Compares(ComparisonOp::LessOrEqual, v) => {
                    (&mut high, Bound::Included(v))
                }
                Restriction::Compares(..) | Restriction::Exists => continue,
            };
            if matches!(end, Bound::Unbounded) {
                *end = bound.cloned();
                share *= if share == 1.0 { 0.3 } else { 0.03 };
            }
        }
        (Probe::Range(low, high), 2.0 + count * share)
    }
}

/// Returns the operator that gives the same result when the operands are swapped.
fn mirrored(op: ComparisonOp) -> ComparisonOp {
    match op {
        ComparisonOp::Less => ComparisonOp::Greater,
        ComparisonOp::LessOrEqual => ComparisonOp::GreaterOrEqual,
        ComparisonOp::Greater => ComparisonOp::Less,
        ComparisonOp::GreaterOrEqual => ComparisonOp::LessOrEqual,
        same => same,
    }
}
