//! Chooses whether to find the nodes or relationships for one variable by id, through an index or
//! by scanning.

use std::ops::Bound;

use chronicle_engine::{Graph, Index, Name};
use chronicle_grammar::ast::{ComparisonOp, LogicOp, PredicateOp};

use super::hashing::varies;
use super::{Access, Probe};
use crate::Result;
use crate::expr::{Expr, Key, LabelTest, Slot};

/// The list after `IN` is taken to have this many values.
const LIST_VALUES: f64 = 5.0;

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
    /// The variable has at least one label or type from each of these lists.
    choices: Vec<Vec<&'e Key>>,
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
                Expr::HasLabels(..) | Expr::Logic(LogicOp::Or, _) => {
                    restrictions.choices.extend(alternatives(slot, condition));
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
        // Seeks of edges are not checked for repeats, so each type counts once.
        let mut kinds: Vec<&Key> = kinds.iter().collect();
        kinds.sort_by_key(|kind| kind.name);
        kinds.dedup_by_key(|kind| kind.name);
        let (labels, choices) = match kinds.len() {
            0 | 1 => (kinds, Vec::new()),
            _ => (Vec::new(), vec![kinds]),
        };
        Self { labels, choices, is_edge: true, id: Vec::new(), ..self }
    }

    fn note(&mut self, slot: Slot, subject: &Expr, restriction: Restriction<'e>) {
        if let Some((of, Key { name: Some(key), .. })) = subject.as_property()
            && of == slot
        {
            self.properties.push((*key, restriction));
        } else if matches!(subject.as_function_of_slot(), Some(("id" | "elementId", of)) if of == slot)
        {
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
        let mut best = self.seek_among(&self.labels, graph, &is_allowed)?;
        for choice in &self.choices {
            let each = choice.iter().map(|label| self.seek_among(&[*label], graph, &is_allowed));
            let Some(each) = each.collect::<Result<Option<Vec<_>>>>()? else { continue };
            let rows = each.iter().map(|it| it.1).sum();
            if best.as_ref().is_none_or(|best| rows < best.1) {
                let (seeks, details): (_, Vec<_>) = each.into_iter().map(|it| (it.0, it.2)).unzip();
                best = Some((Access::AnyOf(seeks), rows, details.join(" or ")));
            }
        }
        Ok(best)
    }

    /// Returns the cheapest seek in an index of one of these labels or types.
    fn seek_among(
        &self,
        labels: &[&Key],
        graph: &dyn Graph,
        is_allowed: impl Fn(&Index) -> bool,
    ) -> Result<Option<(Access, f64, String)>> {
        let mut best: Option<(Access, f64, String)> = None;
        for index in graph.catalog().indexes() {
            let label = self.label_of(index, labels).filter(|_| is_allowed(index));
            let Some(label) = label else { continue };
            let count = match self.is_edge {
                true => graph.edge_count(label.name)?,
                false => graph.node_count(label.name)?,
            };
            if let Some((access, rows)) = self.seek(graph, index, count as f64)?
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

    /// Returns the one of these labels or types that a range index covers.
    fn label_of<'k>(&self, index: &Index, labels: &[&'k Key]) -> Option<&'k Key> {
        let is_usable = index.kind.can_seek() && index.is_on_edges() == self.is_edge;
        let [only] = index.labels[..] else { return None };
        labels.iter().copied().find(|label| is_usable && label.name == Some(only))
    }

    fn about(&self, key: Name) -> impl Iterator<Item = Restriction<'e>> {
        self.properties
            .iter()
            .filter(move |(name, _)| *name == key)
            .map(|(_, restriction)| *restriction)
    }

    /// Returns a seek in `index` and its estimated rows, if the index can be used. An index omits
    /// nodes that lack one of its keys, so every key needs a restriction that rules such nodes out.
    fn seek(&self, graph: &dyn Graph, index: &Index, count: f64) -> Result<Option<(Access, f64)>> {
        if index.keys.iter().any(|key| self.about(*key).next().is_none()) {
            return Ok(None);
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
        // A value that many share, such as a tenant or a status, narrows the search much less.
        let values = match &last {
            _ if equal.len() == index.keys.len() => 1.0,
            Probe::In(_) if equal.len() + 1 == index.keys.len() => LIST_VALUES,
            _ => 0.0,
        };
        let is_shared = values > 0.0 && !index.kind.is_unique();
        let shared = if is_shared { values * graph.entries_per_value(index)? } else { 0.0 };
        let rows = rows.max(shared.min(count));
        Ok(Some((Access::Seek { index: index.clone(), equal, last, descending: false }, rows)))
    }

    fn probe(&self, key: Name, count: f64) -> (Probe, f64) {
        let (mut low, mut high, mut share) = (Bound::Unbounded, Bound::Unbounded, 1.0);
        for restriction in self.about(key) {
            let (end, bound) = match restriction {
                Restriction::In(list) => return (Probe::In(list.clone()), LIST_VALUES),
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

/// Returns the labels in a condition such as `n:A|B` or `n:A OR n:B`, on the node in `slot`.
fn alternatives(slot: Slot, condition: &Expr) -> Option<Vec<&Key>> {
    let branches = match condition {
        Expr::Logic(LogicOp::Or, branches) => &branches[..],
        other => std::slice::from_ref(other),
    };
    let mut labels = Vec::new();
    for branch in branches {
        let Expr::HasLabels(of, test) = branch else { return None };
        let tests =
            if let LabelTest::Or(tests) = test { tests } else { std::slice::from_ref(test) };
        for test in tests {
            let LabelTest::Is(label) = test else { return None };
            labels.push((of.as_slot() == Some(slot)).then_some(label)?);
        }
    }
    Some(labels)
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
