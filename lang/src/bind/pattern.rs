//! Binds the patterns that a query matches against the graph.

use chronicle_grammar::ast::{
    self, ComparisonOp, ExprKind, Labels, Name, NodePattern, RelationshipPattern, Type,
};
use rustc_hash::FxHashMap;

use super::names::Role;
use super::projection::NOT_PASSED;
use super::scope::already_bound;
use super::{Binder, Ty, Visible, invalid};
use crate::expr::{Condition, Expr, Key, Slot};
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
struct PartialPattern<'a> {
    pattern: Pattern,
    /// Slots below this one are filled before the pattern is matched.
    first_new: Slot,
    /// The variables that are copied from outer rows, with their slots in this row.
    imported: FxHashMap<&'a str, Slot>,
    /// Maps the slot of each node to its index in `pattern.nodes`.
    places: FxHashMap<Slot, usize>,
    nodes: Vec<(&'a NodePattern, Slot)>,
    edges: Vec<&'a RelationshipPattern>,
}

pub(super) fn variables(pattern: &ast::Pattern) -> impl Iterator<Item = &Name> {
    let steps = pattern.steps.iter().flat_map(|(edge, node)| [&edge.variable, &node.variable]);
    std::iter::once(&pattern.start.variable).chain(steps).flatten()
}

fn name_of(variable: &Option<Name>) -> String {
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
        filter: Option<&ast::Expr>,
    ) -> Result<Operator> {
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
        for pattern in patterns {
            self.chain(pattern, &mut partial)?;
        }
        let PartialPattern { mut pattern, first_new, nodes, edges, .. } = partial;
        (pattern.first_new, pattern.width) = (first_new, self.scope.width);
        for (node, slot) in nodes {
            self.node_conditions(node, slot, &mut pattern.conditions)?;
        }
        for (written, edge) in edges.into_iter().zip(&mut pattern.edges) {
            self.edge_conditions(written, edge, &mut pattern.conditions)?;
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
        if pattern.nodes.len().max(pattern.edges.len()) > MAX_NODES {
            let message =
                format!("one MATCH can have at most {MAX_NODES} nodes and relationships each");
            return Err(Error::new(ErrorKind::LimitExceeded, message));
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
        for (edge, node) in &written.steps {
            let ty = if edge.length.is_some() {
                Ty::list_of(Types::RELATIONSHIP)
            } else {
                Ty::of(Types::RELATIONSHIP)
            };
            let slot = self.element(&edge.variable, ty, partial)?;
            if edge.variable.is_some()
                && partial.pattern.edges.iter().any(|other| other.slot == slot)
            {
                return Err(invalid(edge.span, "one relationship cannot stand in a pattern twice"));
            }
            let right = self.node(node, partial)?;
            let text = self.quote(edge.span);
            let text = text
                .split_once('[')
                .map_or("", |(_, inside)| inside.trim_end_matches([']', '-', '>']));
            partial.pattern.edges.push(PatternEdge {
                slot,
                left,
                right,
                direction: edge.direction,
                kinds: Vec::new(),
                length: edge.length,
                each_edge: Vec::new(),
                shortest: None,
                traversal: None,
                is_read: edge.variable.is_some() || written.variable.is_some(),
                text: text.into(),
            });
            partial.edges.push(edge);
            parts.push(Expr::Slot(slot));
            left = right;
        }
        let path = written.variable.as_ref().map(|name| self.declare_path(name)).transpose()?;
        match (written.shortest, partial.pattern.edges.last_mut(), path) {
            (Some(_), Some(edge), _) if edge.slot < partial.first_new => {
                return Err(invalid(
                    written.span,
                    "a shortest path cannot use relationships that are already bound",
                ));
            }
            (Some(which), Some(edge), _) if written.steps.len() == 1 => {
                let all = which == ast::Shortest::All;
                edge.shortest = Some(ShortestPath { all, path, filters_first: true })
            }
            (Some(_), ..) => {
                return Err(invalid(
                    written.span,
                    "a shortest path takes exactly one relationship",
                ));
            }
            (None, _, Some(slot)) => {
                partial.pattern.paths.push(NamedPath {
                    slot,
                    name: name_of(&written.variable),
                    expr: Expr::Path(parts),
                });
            }
            (None, _, None) => {}
        }
        Ok(())
    }

    pub(super) fn declare_path(&mut self, name: &Name) -> Result<Slot> {
        if !name.text.is_empty() && self.locate(&name.text).is_some() {
            return Err(already_bound(name));
        }
        Ok(self.scope.add(&name.text, Ty::of(Types::PATH)))
    }

    /// Adds a node to the pattern unless it is already there, and returns its index.
    fn node<'a>(
        &mut self,
        node: &'a NodePattern,
        partial: &mut PartialPattern<'a>,
    ) -> Result<usize> {
        let slot = self.element(&node.variable, Ty::of(Types::NODE), partial)?;
        partial.nodes.push((node, slot));
        Ok(*partial.places.entry(slot).or_insert_with(|| {
            partial.pattern.nodes.push(PatternNode { slot, name: name_of(&node.variable) });
            partial.pattern.nodes.len() - 1
        }))
    }

    /// Returns the slot of a node or relationship. The slot is new unless the variable is already
    /// bound.
    fn element(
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

    fn node_conditions(
        &mut self,
        node: &NodePattern,
        slot: Slot,
        into: &mut Vec<Condition>,
    ) -> Result<()> {
        let name = name_of(&node.variable);
        let tests = match &node.labels {
            Some(Labels::And(all)) => &all[..],
            other => other.as_slice(),
        };
        for labels in tests {
            let expr = Expr::HasLabels(
                Box::new(Expr::Slot(slot)),
                self.label_test(Some(Role::Label), labels),
            );
            let text = if let Labels::Name(label) = labels {
                format!("{name}:{}", label.text)
            } else {
                self.quote(node.span)
            };
            into.push(Condition { expr, text });
        }
        self.inline(&name, slot, node.properties.as_ref(), node.filter.as_ref(), into)
    }

    fn edge_conditions(
        &mut self,
        written: &RelationshipPattern,
        edge: &mut PatternEdge,
        into: &mut Vec<Condition>,
    ) -> Result<()> {
        let kinds = written.types.as_ref().map(|types| self.alternatives(types));
        let is_plain = kinds.as_ref().is_none_or(Option::is_some);
        edge.kinds = kinds.flatten().unwrap_or_default();
        let name = name_of(&written.variable);
        let conditions = |binder: &mut Self, slot: Slot, into: &mut Vec<Condition>| {
            if let Some(types) = written.types.as_ref().filter(|_| !is_plain) {
                let expr = Expr::HasLabels(
                    Box::new(Expr::Slot(slot)),
                    binder.label_test(Some(Role::Type), types),
                );
                into.push(Condition { expr, text: binder.quote(written.span) });
            }
            binder.inline(&name, slot, written.properties.as_ref(), written.filter.as_ref(), into)
        };
        if written.length.is_none() {
            return conditions(self, edge.slot, into);
        }
        let mut each = Vec::new();
        self.nested(Visible::All, |binder| {
            let slot = binder.scope.add(&name, Ty::of(Types::RELATIONSHIP));
            conditions(binder, slot, &mut each)
        })?;
        edge.each_edge = each.into_iter().map(|condition| condition.expr).collect();
        Ok(())
    }

    /// Returns the relationship types in `:A` or `:A|B`, whose edges the store can list directly.
    /// Returns `None` for any other label expression.
    fn alternatives(&mut self, types: &Labels) -> Option<Vec<Key>> {
        let options =
            if let Labels::Or(all) = types { &all[..] } else { std::slice::from_ref(types) };
        let mut keys = Vec::new();
        for option in options {
            let Labels::Name(name) = option else { return None };
            keys.push(self.use_name(Some(Role::Type), name));
        }
        keys.sort_by(|a, b| a.text.cmp(&b.text));
        keys.dedup();
        Some(keys)
    }

    /// Binds the conditions that `{key: value}` and `WHERE` state inside a node or relationship.
    fn inline(
        &mut self,
        name: &str,
        slot: Slot,
        properties: Option<&ast::Expr>,
        filter: Option<&ast::Expr>,
        into: &mut Vec<Condition>,
    ) -> Result<()> {
        if let Some(properties) = properties {
            let ExprKind::Map(entries) = &properties.kind else {
                return Err(invalid(
                    properties.span,
                    "a parameter cannot stand for the properties to match",
                )
                .with_hint("name each one: {id: $id}"));
            };
            for (key, value) in entries {
                let property =
                    Expr::Property(Box::new(Expr::Slot(slot)), self.use_name(Some(Role::Key), key));
                let expr = Expr::Comparison(
                    Box::new(property),
                    vec![(ComparisonOp::Equal, self.expr(value)?.0)],
                );
                into.push(Condition {
                    expr,
                    text: format!("{name}.{} = {}", key.text, self.quote(value.span)),
                });
            }
        }
        into.extend(self.conditions(filter)?);
        Ok(())
    }
}
