//! Binds the patterns that a query matches against the graph.

use chronicle_grammar::ast::{self, Link, Name, NodePattern, RelationshipPattern, Type};
use rustc_hash::FxHashMap;

use super::placing::attach;
use super::projection::NOT_PASSED;
use super::scope::already_bound;
use super::traversal::Draft;
use super::{Binder, Ty, invalid};
use crate::expr::{Condition, Expr, Slot};
use crate::functions::Types;
use crate::logical::{
    LogicalOp, NamedPath, Operator, Pattern, PatternEdge, PatternNode, ShortestPath,
};
use crate::{Error, ErrorKind, Result};

/// A pattern may have at most this many nodes, and as many relationships. The time to plan a
/// pattern grows with the square of its size.
const MAX_NODES: usize = 500;

/// Holds a pattern while it is being bound.
#[derive(Default)]
pub(super) struct PartialPattern<'a> {
    pub pattern: Pattern,
    /// Slots below this one are filled before the pattern is matched.
    first_new: Slot,
    /// The variables that are copied from outer rows, with their slots in this row.
    imported: FxHashMap<&'a str, Slot>,
    /// Maps the slot of each node to its index in `pattern.nodes`.
    places: FxHashMap<Slot, usize>,
    nodes: Vec<(&'a NodePattern, Slot)>,
    /// The relationships and the traversals, each with its index in `pattern.edges`.
    edges: Vec<(usize, &'a RelationshipPattern)>,
    pub drafts: Vec<(usize, Draft<'a>)>,
    filters: Vec<&'a ast::Expr>,
}

/// Returns the variables of the nodes and relationships that are not inside a group.
pub(super) fn variables(pattern: &ast::Pattern) -> impl Iterator<Item = &Name> {
    let edges = pattern.relationships().map(|edge| &edge.variable);
    pattern.nodes().map(|node| &node.variable).chain(edges).flatten()
}

fn count_relationships(pattern: &ast::Pattern) -> usize {
    let count = |(link, _): &(Link, _)| {
        if let Link::Group(group, _) = link { group.steps.len() } else { 1 }
    };
    pattern.steps.iter().map(count).sum()
}

fn too_large() -> Error {
    let message = format!("one MATCH can have at most {MAX_NODES} nodes and relationships each");
    Error::new(ErrorKind::LimitExceeded, message)
}

pub(super) fn repeated(edge: &RelationshipPattern) -> Error {
    invalid(edge.span, "one relationship cannot stand in a pattern twice")
}

pub(super) fn name_of(variable: &Option<Name>) -> String {
    variable.as_ref().map_or(String::new(), |name| name.text.clone())
}

pub(super) fn conflict(name: &Name, ty: Ty, wanted: Types) -> Error {
    invalid(
        name.span,
        format!("`{}` is a {}, and cannot be used as a {wanted}", name.text, ty.types),
    )
}

impl Binder<'_> {
    /// Returns the operator that matches `patterns` and `filter`, and adds their new variables to
    /// the row.
    pub(super) fn patterns(
        &mut self,
        patterns: &[ast::Pattern],
        hints: &[ast::Hint],
        filter: Option<&ast::Expr>,
    ) -> Result<Operator> {
        if patterns.iter().map(count_relationships).sum::<usize>() > MAX_NODES {
            return Err(too_large());
        }
        let mut partial = PartialPattern::default();
        for name in patterns.iter().flat_map(variables) {
            let is_outer = self.locate(&name.text).is_some_and(|(depth, ..)| depth > 0);
            if is_outer && !partial.imported.contains_key(&*name.text) {
                let import = (self.scope.add_slot(), self.variable(&name.text, name.span)?.0);
                partial.pattern.imports.push(import);
                partial.imported.insert(&name.text, self.scope.width - 1);
            }
        }
        partial.first_new = self.scope.width;
        // The inside of a selected path is declared last, so that it fills no slot of another pattern.
        let mut selected = Vec::new();
        for written in patterns {
            match written.steps.last().filter(|_| written.selector.is_some()) {
                Some((_, end)) => {
                    let left = self.place(&written.start, &mut partial)?;
                    selected.push((written, [left, self.place(end, &mut partial)?]));
                }
                None => self.chain(written, &mut partial)?,
            }
        }
        for (written, ends) in selected {
            self.selected_path(written, ends, &mut partial)?;
        }
        let PartialPattern {
            mut pattern, first_new, nodes, edges, drafts, filters, imported, ..
        } = partial;
        (pattern.first_new, pattern.width) = (first_new, self.scope.width);
        for (node, slot) in nodes {
            self.node_conditions(node, slot, &mut pattern.conditions)?;
        }
        for (at, written) in &edges {
            self.edge_conditions(written, &mut pattern.edges[*at], &mut pattern.conditions)?;
        }
        let traversals = drafts
            .into_iter()
            .map(|(at, draft)| Ok((at, self.traversal(draft, at, &mut pattern)?)));
        let traversals = traversals.collect::<Result<Vec<_>>>()?;
        for filter in filters {
            pattern.conditions.extend(self.conditions(Some(filter))?);
        }
        for (at, node) in pattern.nodes.iter().enumerate().filter(|(_, node)| node.slot < first_new)
        {
            // A bound variable must hold a node and not null. Crossing a relationship checks that
            // for its ends, so only a node without relationships needs this condition.
            if !pattern.edges.iter().any(|edge| edge.left == at || edge.right == at) {
                let expr = Expr::IsType(
                    Box::new(Expr::Slot(node.slot)),
                    Type::NotNull(Box::new(Type::Node)),
                );
                pattern
                    .conditions
                    .push(Condition { expr, text: format!("{} IS NOT NULL", node.name) });
            }
        }
        pattern.conditions.extend(self.conditions(filter)?);
        attach(traversals, &mut pattern);
        self.hints(hints, &imported, &mut pattern)?;
        for (at, written) in edges {
            self.use_arrow(&pattern, &pattern.edges[at], written.span);
        }
        if pattern.nodes.len() > MAX_NODES {
            return Err(too_large());
        } else if pattern.is_circular() {
            let message = "a variable-length relationship's conditions depend on itself";
            return Err(Error::new(ErrorKind::SemanticError, message));
        }
        self.context.budget.tick(pattern.nodes.len() + pattern.edges.len())?;
        Ok(Operator::new(LogicalOp::Match(Box::new(pattern)), self.scope.width, ""))
    }

    fn chain<'a>(
        &mut self,
        written: &'a ast::Pattern,
        partial: &mut PartialPattern<'a>,
    ) -> Result<()> {
        let mut left = self.node(&written.start, partial)?;
        let mut parts = vec![Expr::Slot(partial.pattern.nodes[left].slot)];
        for (link, node) in &written.steps {
            left = match link {
                Link::Relationship(edge) => self.relationship(edge, left, node, partial)?,
                Link::Group(group, _) => {
                    let right = self.node(node, partial)?;
                    self.quantified_path(link, group.span, [left, right], partial)?;
                    right
                }
            };
            if let Some(edge) = partial.pattern.edges.last_mut() {
                edge.is_read |= written.variable.is_some() || !written.inner_variables.is_empty();
                parts.push(Expr::Slot(edge.slot));
            }
        }
        partial.filters.extend(&written.filters);
        if let Some(which) = written.shortest {
            return self.shortest_function(written, which, partial);
        }
        for name in written.variable.iter().chain(&written.inner_variables) {
            let (slot, expr) = (self.declare_path(name)?, Expr::Path(parts.clone()));
            partial.pattern.paths.push(NamedPath { slot, name: name.text.clone(), expr });
        }
        Ok(())
    }

    /// Adds a relationship and the node after it, and returns the index of that node.
    fn relationship<'a>(
        &mut self,
        edge: &'a RelationshipPattern,
        left: usize,
        node: &'a NodePattern,
        partial: &mut PartialPattern<'a>,
    ) -> Result<usize> {
        let ty = match edge.length {
            Some(_) => Ty::list_of(Types::RELATIONSHIP),
            None => Ty::of(Types::RELATIONSHIP),
        };
        let slot = self.element(&edge.variable, ty, partial)?;
        if edge.variable.is_some()
            && (partial.pattern.edges.iter().any(|other| other.slot == slot)
                || partial.drafts.iter().any(|(_, draft)| draft.fills(slot)))
        {
            return Err(repeated(edge));
        }
        let right = self.node(node, partial)?;
        partial.edges.push((partial.pattern.edges.len(), edge));
        partial.pattern.edges.push(PatternEdge {
            direction: edge.direction,
            length: edge.length,
            is_read: edge.variable.is_some(),
            ..PatternEdge::new(slot, [left, right], self.inside_brackets(edge))
        });
        Ok(right)
    }

    pub(super) fn inside_brackets(&self, edge: &RelationshipPattern) -> String {
        let text = self.quote(edge.span);
        text.split_once('[').map_or("", |(_, it)| it.trim_end_matches([']', '-', '>'])).into()
    }

    /// Marks the relationship that was just added as that of `shortestPath` or `allShortestPaths`.
    fn shortest_function(
        &mut self,
        written: &ast::Pattern,
        which: ast::Shortest,
        partial: &mut PartialPattern,
    ) -> Result<()> {
        let path = written.variable.as_ref().map(|name| self.declare_path(name)).transpose()?;
        let is_plain = written.inner_variables.is_empty()
            && matches!(written.steps[..], [(Link::Relationship(_), _)]);
        match partial.pattern.edges.last_mut().filter(|_| is_plain) {
            Some(edge) if edge.slot < partial.first_new => Err(invalid(
                written.span,
                "a shortest path cannot use relationships that are already bound",
            )),
            Some(edge) => {
                let all = which == ast::Shortest::All;
                edge.shortest = Some(ShortestPath { all, path, filters_first: true });
                Ok(())
            }
            None => Err(invalid(written.span, "a shortest path takes exactly one relationship")
                .with_hint("for any other pattern, write `MATCH p = SHORTEST 1 ...`")),
        }
    }

    pub(super) fn declare_path(&mut self, name: &Name) -> Result<Slot> {
        if !name.text.is_empty() && self.locate(&name.text).is_some() {
            return Err(already_bound(name));
        }
        Ok(self.scope.add(&name.text, Ty::of(Types::PATH)))
    }

    /// Adds a node and its conditions to the pattern, and returns its index.
    fn node<'a>(
        &mut self,
        node: &'a NodePattern,
        partial: &mut PartialPattern<'a>,
    ) -> Result<usize> {
        let at = self.place(node, partial)?;
        partial.nodes.push((node, partial.pattern.nodes[at].slot));
        Ok(at)
    }

    /// Adds a node to the pattern unless it is already there, and returns its index.
    fn place(&mut self, node: &NodePattern, partial: &mut PartialPattern) -> Result<usize> {
        let slot = self.element(&node.variable, Ty::of(Types::NODE), partial)?;
        Ok(*partial.places.entry(slot).or_insert_with(|| {
            partial.pattern.nodes.push(PatternNode { slot, name: name_of(&node.variable) });
            partial.pattern.nodes.len() - 1
        }))
    }

    /// Returns the slot of a node or relationship. The slot is new unless the variable is already
    /// bound.
    pub(super) fn element(
        &mut self,
        variable: &Option<Name>,
        wanted: Ty,
        partial: &PartialPattern,
    ) -> Result<Slot> {
        let Some(name) = variable else { return Ok(self.scope.add_slot()) };
        match self.locate(&name.text) {
            // A variable that `DISTINCT` or an aggregate has hidden must not be mistaken for a new
            // one.
            None if self.why_lost(&name.text).is_some_and(|why| why != NOT_PASSED) => {
                Err(self.unknown(&name.text, name.span))
            }
            None => Ok(self.scope.add(&name.text, wanted)),
            Some((_, _, ty)) if !ty.may_be(wanted.types) => Err(conflict(name, ty, wanted.types)),
            Some((_, slot, _)) => Ok(partial.imported.get(&*name.text).copied().unwrap_or(slot)),
        }
    }
}
