//! Binds one part of a traversal, which is a quantified path pattern or a relationship.

use chronicle_grammar::ast::{
    self, ComparisonOp, Length, Link, Name, NodePattern, RelationshipPattern,
};

use super::pattern::{conflict, repeated};
use super::scope::already_bound;
use super::{Binder, Ty, Visible};
use crate::Result;
use crate::expr::{Condition, Expr, Leg, Part, Slot};
use crate::functions::Types;

/// The elements of one repetition of a link.
pub(super) struct Repetition<'a> {
    pub edges: Vec<&'a RelationshipPattern>,
    /// This is empty if the link is just a relationship.
    nodes: Vec<&'a NodePattern>,
    filters: &'a [ast::Expr],
    /// This is `None` for a relationship without a quantifier.
    pub repeats: Option<Length>,
    span: ast::Span,
}

impl<'a> Repetition<'a> {
    pub fn of(link: &'a Link) -> Self {
        match link {
            Link::Relationship(edge) => Self {
                edges: vec![edge],
                nodes: Vec::new(),
                filters: &[],
                repeats: edge.length,
                span: edge.span,
            },
            Link::Group(group, length) => Self {
                edges: group.relationships().collect(),
                nodes: group.nodes().collect(),
                filters: &group.filters,
                repeats: Some(*length),
                span: group.span,
            },
        }
    }

    /// Returns the variable and the type of each cell.
    fn cells(&self) -> impl Iterator<Item = (&'a Option<Name>, Types)> {
        let edges = self.edges.iter().map(|edge| (&edge.variable, Types::RELATIONSHIP));
        edges.chain(self.nodes.iter().map(|node| (&node.variable, Types::NODE)))
    }
}

/// Returns the condition that two slots hold the same node or relationship.
pub(super) fn same(name: &Name, slots: [Slot; 2]) -> Condition {
    let [first, second] = slots.map(Expr::Slot);
    let expr = Expr::Comparison(Box::new(first), vec![(ComparisonOp::Equal, second)]);
    Condition { expr, text: name.text.clone() }
}

impl Binder<'_> {
    /// Declares the variables of a repetition as lists. Returns the cell and the slot of each, but
    /// leaves out those that nothing can read.
    pub(super) fn declare_lists(&mut self, written: &Repetition) -> Result<Vec<(Slot, Slot)>> {
        let (mut lists, first_new) = (Vec::new(), self.scope.width);
        for (cell, (variable, types)) in written.cells().enumerate() {
            let Some(name) = variable else { continue };
            match self.locate(&name.text) {
                Some((0, slot, _)) if slot >= first_new => {}
                Some(_) => {
                    return Err(
                        already_bound(name).with_hint("a variable under a quantifier must be new")
                    );
                }
                None if self.is_mentioned_outside(name, written.span) => {
                    lists.push((cell, self.scope.add(&name.text, Ty::list_of(types))))
                }
                None => {}
            }
        }
        Ok(lists)
    }

    /// Adds the legs of a repetition to `part`, and returns the conditions on its row.
    pub(super) fn repetition(
        &mut self,
        written: &Repetition,
        part: &mut Part,
    ) -> Result<Vec<Expr>> {
        let mut conditions = Vec::new();
        self.nested(Visible::All, |binder| {
            for (variable, types) in written.cells() {
                let cell = binder.scope.add_slot();
                let Some(name) = variable else { continue };
                match *binder
                    .scope
                    .variables
                    .entry(name.text.clone())
                    .or_insert((cell, Ty::of(types)))
                {
                    (first, _) if first == cell => {}
                    (_, ty) if !ty.may_be(types) => return Err(conflict(name, ty, types)),
                    _ if let Some(edge) = written.edges.get(cell) => return Err(repeated(edge)),
                    (first, _) => conditions.push(same(name, [first, cell])),
                }
            }
            for (cell, node) in (written.edges.len()..).zip(&written.nodes) {
                binder.node_conditions(node, cell, &mut conditions)?;
            }
            for (cell, edge) in written.edges.iter().enumerate() {
                let kinds = binder.relationship_conditions(edge, cell, &mut conditions)?;
                part.legs.push(Leg { direction: edge.direction, kinds });
            }
            for filter in written.filters {
                conditions.extend(binder.conditions(Some(filter))?);
            }
            Ok(())
        })?;
        Ok(conditions.into_iter().map(|condition| condition.expr).collect())
    }
}
