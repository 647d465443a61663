//! Tells which variables a step reads and which slots it fills.

use std::ops::Bound;

use super::{Access, Factor, Hop, Op, Plan, Probe, Role, Source, Step, Walk};
use crate::budget::with_stack;
use crate::expr::{Expr, Key, Slot};

/// A variable, as the number of rows outwards and the slot in that row. It has a key if only that
/// property is read.
pub(super) type Variable<'k> = (usize, Slot, Option<&'k Key>);

impl Step {
    /// Returns the step's own expressions, each with the number of nested rows that it runs in.
    pub(super) fn exprs(&self) -> Vec<(&Expr, usize)> {
        let mut all: Vec<&Expr> = self.filters.iter().map(|filter| &filter.expr).collect();
        let mut nested = Vec::new();
        match &self.op {
            Op::Let(slots) => all.extend(slots.iter().map(|(_, expr)| expr)),
            Op::Project(exprs) | Op::Use(_, exprs, _) => all.extend(exprs),
            Op::Unwind(expr, _) | Op::Skip(expr) | Op::Limit(expr) => all.push(expr),
            Op::Nodes(_, access) => access.add_exprs(&mut all),
            Op::Edges(edges) => edges.access.add_exprs(&mut all),
            Op::Expand(hop, _) => nested.extend(hop.each_edge.iter().chain(&hop.each_node)),
            Op::Aggregate(groups) => {
                all.extend(&groups.keys);
                all.extend(groups.aggregates.iter().flat_map(|aggregate| &aggregate.arguments));
            }
            Op::Sort(sort) => {
                all.extend(sort.keys.iter().map(|(key, _)| key));
                all.extend(sort.distinct.iter().flatten());
            }
            Op::Apply(Source::Stored(_, given) | Source::Procedure(_, _, given), _) => {
                all.extend(given.iter().flatten());
            }
            Op::Apply(Source::Csv(file), _) => all.push(&file.address),
            Op::Update(updates) => all.extend(updates.iter().flat_map(update_exprs)),
            Op::Merge(merge) => {
                all.extend(merge.on_match.iter().chain(&merge.on_create).flat_map(update_exprs));
            }
            Op::Filter | Op::Count(_) | Op::Zip(_) | Op::Distinct | Op::Union(_) => {}
            Op::CountNodes(_) | Op::CountEdges(_) | Op::Apply(..) => {}
        }
        all.into_iter().map(|expr| (expr, 0)).chain(nested.into_iter().map(|e| (e, 1))).collect()
    }

    /// Returns the plans that the step holds.
    pub(super) fn plans(&self) -> Vec<&Plan> {
        match &self.op {
            Op::Apply(Source::Subquery(plan) | Source::Batched(plan, _), _) => vec![plan],
            Op::Use(_, _, plan) => vec![plan],
            Op::Union(plans) => plans.iter().collect(),
            Op::Merge(merge) => vec![&merge.find, &merge.create],
            _ => vec![],
        }
    }

    /// Returns the steps that a rewrite has gathered into this one. They work on the same row.
    pub(super) fn gathered(&self) -> Vec<&Step> {
        let mut steps = Vec::new();
        match &self.op {
            Op::Count(counting) => counting.factor.add_steps(&mut steps),
            Op::Zip(branches) => steps.extend(branches.iter().flat_map(|branch| &branch.steps)),
            _ => {}
        }
        steps
    }

    /// Returns the variables that the step reads, which may include those that it fills. Returns
    /// `None` if anything else but the graph and the parameters can change its rows.
    pub(super) fn variables(&self) -> Option<Vec<Variable<'_>>> {
        let mut read = Vec::new();
        match &self.op {
            _ if self.writes => return None,
            Op::Expand(_, Walk::Traverse(_)) | Op::Use(..) => return None,
            Op::Expand(hop, walk) => {
                let edge = matches!(walk, Walk::Known { .. }).then_some(hop.edge);
                read.extend(hop.slots().chain(edge).map(|slot| (0, slot, None)));
            }
            Op::Apply(Source::Subquery(plan), _) => read = plan.outer_variables()?,
            Op::Apply(..) => return None,
            Op::Union(plans) => {
                for plan in plans {
                    let outer = plan.outer_variables()?.into_iter();
                    read.extend(outer.map(|(out, slot, key)| (out + 1, slot, key)));
                }
            }
            _ => {}
        }
        for step in self.gathered() {
            read.extend(step.variables()?);
        }
        for (expr, nested) in self.exprs() {
            if expr.is_random() {
                return None;
            }
            // The walk visits what a property is read from directly after that property.
            let mut latest = None;
            expr.walk(&mut |expr, depth| match (expr, latest.take()) {
                (Expr::Property(_, key), _) => latest = Some(key),
                (Expr::Slot(slot), key) if depth + nested == 0 => read.push((0, *slot, key)),
                (Expr::Outer(out, slot), key) if *out >= depth + nested => {
                    read.push((out - depth - nested, *slot, key));
                }
                _ => {}
            });
        }
        Some(read)
    }

    /// Returns the slots that a step fills, if it only extends each row on its own. `before` is the
    /// width of the rows that it receives.
    pub(super) fn fills(&self, before: usize) -> Option<Vec<Slot>> {
        Some(match &self.op {
            _ if self.writes => return None,
            Op::Filter => vec![],
            Op::Let(slots) => slots.iter().map(|(slot, _)| *slot).collect(),
            Op::Unwind(_, slot) | Op::Nodes(slot, _) => vec![*slot],
            Op::Edges(edges) => vec![edges.slot],
            Op::Count(counting) => vec![counting.weight],
            Op::Zip(branches) => branches.iter().flat_map(|it| it.fills.iter().copied()).collect(),
            Op::Apply(..) => (before..self.width).collect(),
            Op::Expand(hop, walk) => {
                let mut slots = Vec::from_iter((!hop.to_is_bound).then_some(hop.to));
                match walk {
                    Walk::Known { from_is_bound } => {
                        slots.extend((!from_is_bound).then_some(hop.from));
                        return Some(slots);
                    }
                    Walk::Shortest { wanted, .. } => slots.extend(wanted.path),
                    Walk::Traverse(traversal) => slots.extend(&traversal.fills),
                    Walk::All | Walk::Reach => {}
                }
                let matched = hop.meets.iter().filter(|meet| meet.role == Role::Matched);
                slots.extend(matched.map(|meet| meet.hop.edge).chain([hop.edge]));
                slots
            }
            _ => return None,
        })
    }
}

impl Plan {
    /// Returns the variables of enclosing rows that the plan reads, as the nearest of those rows
    /// sees them. Returns `None` whenever [`Step::variables`] does.
    pub(super) fn outer_variables(&self) -> Option<Vec<Variable<'_>>> {
        let mut read = Vec::new();
        for step in &self.steps {
            let own = with_stack(|| step.variables())?.into_iter();
            read.extend(own.filter_map(|(out, slot, key)| Some((out.checked_sub(1)?, slot, key))));
        }
        read.sort_unstable_by_key(|(out, slot, key)| (*out, *slot, key.map(|key| &key.text)));
        read.dedup();
        Some(read)
    }
}

impl Factor {
    fn add_steps<'f>(&'f self, steps: &mut Vec<&'f Step>) {
        steps.push(&self.step);
        self.rest.iter().for_each(|factor| factor.add_steps(steps));
    }
}

impl Hop {
    fn slots(&self) -> impl Iterator<Item = Slot> {
        let hops = std::iter::once(self).chain(self.meets.iter().map(|meet| &meet.hop));
        hops.flat_map(|hop| hop.apart_from.iter().copied().chain([hop.from, hop.to]))
    }
}

impl Access {
    fn add_exprs<'a>(&'a self, exprs: &mut Vec<&'a Expr>) {
        match self {
            Self::Scan(_) | Self::Ends(..) | Self::Ordered { .. } => {}
            Self::AnyOf(seeks) => seeks.iter().for_each(|seek| seek.add_exprs(exprs)),
            Self::Ids(ids) => exprs.push(ids),
            Self::Hashed(_, lookup) => exprs.extend(&lookup.probes),
            Self::Seek { equal, last, .. } => {
                exprs.extend(equal);
                match last {
                    Probe::Prefix(expr) | Probe::In(expr) => exprs.push(expr),
                    Probe::Range(low, high) => {
                        exprs.extend([low, high].into_iter().filter_map(|bound| match bound {
                            Bound::Included(expr) | Bound::Excluded(expr) => Some(expr),
                            Bound::Unbounded => None,
                        }));
                    }
                }
            }
        }
    }
}

/// Returns the expressions that compute an update's values.
fn update_exprs(update: &crate::expr::Update) -> Option<&Expr> {
    use crate::expr::Update;
    match update {
        Update::CreateNode { properties, .. } | Update::CreateEdge { properties, .. } => {
            properties.as_ref()
        }
        Update::SetProperty { value, .. } | Update::SetProperties { value, .. } => Some(value),
        _ => None,
    }
}
