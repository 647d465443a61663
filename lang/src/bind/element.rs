//! Binds the conditions that are written inside one node or relationship of a pattern.

use chronicle_grammar::ast::{
    self, ComparisonOp, ExprKind, Labels, NodePattern, RelationshipPattern,
};

use super::names::Role;
use super::pattern::name_of;
use super::{Binder, Ty, Visible, invalid};
use crate::Result;
use crate::expr::{Condition, Expr, Key, Slot};
use crate::functions::Types;
use crate::logical::PatternEdge;

impl Binder<'_> {
    pub(super) fn node_conditions(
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
            let expr = self.has_labels(Expr::Slot(slot), Some(Role::Label), labels, node.span)?;
            let text = if let Labels::Name(label) = labels {
                format!("{name}:{}", label.text)
            } else {
                self.quote(node.span)
            };
            into.push(Condition { expr, text });
        }
        self.inline(&name, slot, node.properties.as_ref(), node.filter.as_ref(), into)
    }

    pub(super) fn edge_conditions(
        &mut self,
        written: &RelationshipPattern,
        edge: &mut PatternEdge,
        into: &mut Vec<Condition>,
    ) -> Result<()> {
        if written.length.is_none() {
            edge.kinds = self.relationship_conditions(written, edge.slot, into)?;
            return Ok(());
        }
        let mut each = Vec::new();
        (edge.kinds, _) = self.nested(Visible::All, |binder| {
            let slot = binder.scope.add(&name_of(&written.variable), Ty::of(Types::RELATIONSHIP));
            binder.relationship_conditions(written, slot, &mut each)
        })?;
        edge.each_edge = each.into_iter().map(|condition| condition.expr).collect();
        Ok(())
    }

    /// Binds the conditions on the one relationship in `slot`. Returns the types whose edges must
    /// be listed, or no types if any may match.
    pub(super) fn relationship_conditions(
        &mut self,
        written: &RelationshipPattern,
        slot: Slot,
        into: &mut Vec<Condition>,
    ) -> Result<Vec<Key>> {
        let kinds = written.types.as_ref().and_then(|types| self.alternatives(types));
        if let (Some(types), None) = (&written.types, &kinds) {
            let expr = self.has_labels(Expr::Slot(slot), Some(Role::Type), types, written.span)?;
            into.push(Condition { expr, text: self.quote(written.span) });
        }
        let name = name_of(&written.variable);
        self.inline(&name, slot, written.properties.as_ref(), written.filter.as_ref(), into)?;
        Ok(kinds.unwrap_or_default())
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
