//! Binds a quantified path pattern, or a path pattern under a selector, to one edge of a pattern.
//!
//! The variables are declared first, into a [`Draft`]. The conditions are bound once all the
//! variables of the `MATCH` are known.

use chronicle_grammar::ast::{self, Length, Link, Name, NodePattern, Span};

use super::group::{Repetition, same};
use super::pattern::PartialPattern;
use super::placing::Placing;
use super::{Binder, Ty};
use crate::Result;
use crate::expr::{Condition, Leg, Part, Selector, Single, Slot, Traversal};
use crate::functions::Types;
use crate::logical::{Pattern, PatternEdge};

/// A traversal whose variables are declared, and whose conditions are not bound yet.
#[derive(Default)]
pub(super) struct Draft<'a> {
    traversal: Traversal,
    parts: Vec<Repetition<'a>>,
    /// Under a selector, these are the whole pattern and its nodes outside the groups.
    selected: Option<&'a ast::Pattern>,
    nodes: Vec<(&'a NodePattern, Slot)>,
    /// The conditions on the row of the `MATCH`.
    conditions: Vec<Condition>,
}

impl Draft<'_> {
    pub fn fills(&self, slot: Slot) -> bool {
        self.traversal.fills.contains(&slot)
    }
}

impl Binder<'_> {
    pub(super) fn quantified_path<'a>(
        &mut self,
        link: &'a Link,
        span: Span,
        ends: [usize; 2],
        partial: &mut PartialPattern<'a>,
    ) -> Result<()> {
        let mut draft = Draft::default();
        self.add_part(link, &mut draft, partial)?;
        self.add_draft(draft, span, ends, partial);
        Ok(())
    }

    pub(super) fn selected_path<'a>(
        &mut self,
        written: &'a ast::Pattern,
        ends: [usize; 2],
        partial: &mut PartialPattern<'a>,
    ) -> Result<()> {
        let [left, right] = ends.map(|end| partial.pattern.nodes[end].slot);
        let nodes = vec![(&written.start, left)];
        let mut draft = Draft { selected: Some(written), nodes, ..Draft::default() };
        for (at, (link, node)) in written.steps.iter().enumerate() {
            self.add_part(link, &mut draft, partial)?;
            if at + 1 == written.steps.len() {
                draft.nodes.push((node, right));
            } else {
                let junction = self.single(&node.variable, Types::NODE, &mut draft, partial)?;
                draft.nodes.push((node, junction.slot));
                draft.traversal.junctions.push(junction);
            }
        }
        for name in written.variable.iter().chain(&written.inner_variables) {
            draft.traversal.paths.push(self.declare_path(name)?);
        }
        draft.traversal.fills.extend(&draft.traversal.paths);
        self.add_draft(draft, written.start.span.to(written.span), ends, partial);
        Ok(())
    }

    fn add_part<'a>(
        &mut self,
        link: &'a Link,
        draft: &mut Draft<'a>,
        partial: &PartialPattern,
    ) -> Result<()> {
        let written = Repetition::of(link);
        let (lists, single) = match written.repeats {
            Some(_) => (self.declare_lists(&written)?, None),
            None => {
                let variable = &written.edges[0].variable;
                (Vec::new(), Some(self.single(variable, Types::RELATIONSHIP, draft, partial)?))
            }
        };
        draft.traversal.fills.extend(lists.iter().map(|(_, slot)| slot));
        let repeats = written.repeats.unwrap_or(Length { min: 1, max: Some(1) });
        let (legs, checks, late_checks) = Default::default();
        draft.traversal.parts.push(Part { legs, repeats, checks, late_checks, lists, single });
        draft.parts.push(written);
        Ok(())
    }

    /// Gives a node or relationship inside a selected path a slot of its own. If its variable is
    /// already bound, a condition compares the two.
    fn single(
        &mut self,
        variable: &Option<Name>,
        types: Types,
        draft: &mut Draft,
        partial: &PartialPattern,
    ) -> Result<Single> {
        let first_new = self.scope.width;
        let mut slot = self.element(variable, Ty::of(types), partial)?;
        if let Some(name) = variable.as_ref().filter(|_| slot < first_new) {
            let bound = std::mem::replace(&mut slot, self.scope.add_slot());
            draft.conditions.push(same(name, [slot, bound]));
        }
        draft.traversal.fills.push(slot);
        Ok(Single { slot, conditions: Vec::new() })
    }

    fn add_draft<'a>(
        &mut self,
        mut draft: Draft<'a>,
        span: Span,
        ends: [usize; 2],
        partial: &mut PartialPattern<'a>,
    ) {
        let (mut list, mut text) = (None, self.quote(span));
        // The variable of the only relationship is the list of all the relationships.
        if let ([written], [part]) = (&draft.parts[..], &mut draft.traversal.parts[..])
            && let [only] = written.edges[..]
        {
            list = part.lists.extract_if(.., |(cell, _)| *cell == 0).next().map(|(_, slot)| slot);
            draft.traversal.fills.retain(|slot| Some(*slot) != list);
            if only.length.is_some() {
                text = self.inside_brackets(only);
            }
        }
        let is_read = list.is_some() || !draft.traversal.paths.is_empty();
        let slot = list.unwrap_or_else(|| self.scope.add_slot());
        partial.drafts.push((partial.pattern.edges.len(), draft));
        partial.pattern.edges.push(PatternEdge { is_read, ..PatternEdge::new(slot, ends, text) });
    }

    /// Binds the conditions of the traversal that is the edge of `pattern` with index `at`.
    pub(super) fn traversal(
        &mut self,
        draft: Draft,
        at: usize,
        pattern: &mut Pattern,
    ) -> Result<Traversal> {
        let Draft { mut traversal, parts, selected, nodes, mut conditions } = draft;
        let edge = &pattern.edges[at];
        let inside = [&traversal.fills[..], &[edge.slot]].concat();
        let ends = [edge.left, edge.right].map(|end| pattern.nodes[end].slot);
        let mut placing = Placing { inside, ends, list: edge.slot, reads: Vec::new() };
        for (node, slot) in nodes {
            self.node_conditions(node, slot, &mut conditions)?;
        }
        for (written, part) in parts.iter().zip(&mut traversal.parts) {
            if let Some(single) = &part.single {
                let edge = written.edges[0];
                let kinds = self.relationship_conditions(edge, single.slot, &mut conditions)?;
                part.legs.push(Leg { direction: edge.direction, kinds });
            } else {
                self.repetition(written, part)?
                    .into_iter()
                    .for_each(|it| placing.on_cells(it, part));
            }
        }
        for filter in selected.iter().flat_map(|written| &written.filters) {
            conditions.extend(self.conditions(Some(filter))?);
        }
        if let Some(selector) = selected.and_then(|written| written.selector.as_ref()) {
            let count = self.expr(&selector.count)?.0;
            traversal.selector = Some(Selector { count, groups: selector.groups });
        }
        for condition in conditions {
            self.context.budget.tick(traversal.parts.len())?;
            pattern.conditions.extend(placing.on_row(condition, &mut traversal));
        }
        Ok(Traversal { reads: placing.reads, ..traversal })
    }
}
