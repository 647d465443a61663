//! Chooses whether to find the nodes or relationships for one variable by id, through an index or
//! by scanning.

use std::ops::Bound;

use chronicle_engine::{Graph, Index, Name};
use chronicle_grammar::ast::{ComparisonOp, PredicateOp};

use super::hashing::varies;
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

/// Collects the restrictions that the conditions place on one variable.
#[derive(Default)]
pub(super) struct Restrictions<'e> {
    labels: Vec<&'e Key>,
    /// Whether the variable is a relationship. `labels` then holds its type.
    is_edge: bool,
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

    /// Says that the variable is a relationship of one of these types.
    pub fn of_edge(self, kinds: &'e [Key]) -> Self {
        let labels = if let [only] = kinds { vec![only] } else { Vec::new() };
        Self { labels, is_edge: true, id: Vec::new(), ..self }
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

    /// Returns the cheapest way to find the variable by id or through an index, an estimate of how
    /// many it gives, and its description for `EXPLAIN`. `is_allowed` can rule indexes out.
    pub fn indexed(
        &self,
        graph: &dyn Graph,
        is_allowed: impl Fn(&Index) -> bool,
    ) -> Result<Option<(Access, f64, String)>> {
        for restriction in &self.id {
            let ids = match restriction {
                Restriction::Compares(ComparisonOp::Equal, id) => Expr::List(vec![(*id).clone()]),
                Restriction::In(ids) => (*ids).clone(),
                _ => continue,
            };
            return Ok(Some((Access::Ids(ids), 1.0, " by id()".into())));
        }
        let mut best: Option<(Access, f64, String)> = None;
        for index in graph.catalog().indexes() {
            let Some(label) = self.label_of(index).filter(|_| is_allowed(index)) else { continue };
            let count = match self.is_edge {
                true => graph.edge_count(label.name)?,
                false => graph.node_count(label.name)?,
            };
            if let Some((access, rows)) = self.seek(index, count as f64)
                && best.as_ref().is_none_or(|best| rows < best.1)
            {
                let keys: Vec<_> = index.keys.iter().map(|k| graph.catalog().text(*k)).collect();
                best = Some((access, rows, format!(":{} by {}", label.text, keys.join(", "))));
            }
        }
        Ok(best)
    }

    /// Returns a property whose values an index could narrow down for each row.
    pub fn worth_indexing(&self) -> Option<Name> {
        self.properties.iter().find_map(|(key, restriction)| match restriction {
            Restriction::Compares(ComparisonOp::NotEqual, _) | Restriction::Exists => None,
            Restriction::Compares(_, value)
            | Restriction::In(value)
            | Restriction::StartsWith(value) => varies(value).then_some(*key),
        })
    }

    /// Returns the variable's label or type that a range index covers.
    fn label_of(&self, index: &Index) -> Option<&'e Key> {
        let is_usable = index.kind.can_seek() && index.is_on_edges() == self.is_edge;
        let [only] = index.labels[..] else { return None };
        self.labels.iter().copied().find(|label| is_usable && label.name == Some(only))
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
