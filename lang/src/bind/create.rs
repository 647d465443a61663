//! Binds the patterns of `CREATE` and `MERGE`.

use chronicle_grammar::ast::{
    self, Direction, Labels, Link, NodePattern, RelationshipPattern, SetItem, Span,
};

use super::expr::HAS_PROPERTIES;
use super::pattern::conflict;
use super::scope::already_bound;
use super::{Binder, Ty, Visible, invalid};
use crate::Result;
use crate::expr::{Expr, Label, Slot, Update};
use crate::functions::Types;
use crate::logical::{LogicalOp, LogicalPlan, Merge, Operator};

impl Binder<'_> {
    pub(super) fn create(
        &mut self,
        pattern: &ast::Pattern,
        merging: bool,
        into: &mut Vec<Update>,
    ) -> Result<()> {
        if pattern.shortest.is_some() || pattern.selector.is_some() {
            return Err(invalid(pattern.span, "a shortest path can be matched, but not created"));
        }
        self.initial(None, pattern.filters.first())?;
        let mut left = self.create_node(&pattern.start, pattern.steps.is_empty(), merging, into)?;
        let mut parts = vec![Expr::Slot(left)];
        for (link, node) in &pattern.steps {
            let edge = match link {
                Link::Relationship(edge) => edge,
                Link::Group(group, _) => {
                    let message = "a quantified path pattern can be matched, but not created";
                    return Err(invalid(group.span, message));
                }
            };
            let right = self.create_node(node, false, merging, into)?;
            parts.push(Expr::Slot(self.create_edge(edge, (left, right), merging, into)?));
            left = right;
        }
        for name in pattern.variable.iter().chain(&pattern.inner_variables) {
            into.push(Update::Let(self.declare_path(name)?, Expr::Path(parts.clone())));
        }
        Ok(())
    }

    fn create_node(
        &mut self,
        node: &NodePattern,
        alone: bool,
        merging: bool,
        into: &mut Vec<Update>,
    ) -> Result<Slot> {
        if let Some(name) = node.variable.as_ref().filter(|name| self.locate(&name.text).is_some())
        {
            let (bound, ty) = self.variable(&name.text, name.span)?;
            if alone || node.labels.is_some() || node.properties.is_some() {
                return Err(
                    already_bound(name).with_hint("use another name, or SET to change this node")
                );
            } else if !ty.may_be(Types::NODE) {
                return Err(conflict(name, ty, Types::NODE));
            }
            return Ok(bound.as_slot().unwrap_or_else(|| {
                into.push(Update::Let(self.scope.width, bound));
                self.scope.add_slot()
            }));
        }
        let Some(labels) = node.labels.as_ref().map_or(Some(Vec::new()), Labels::conjunction)
        else {
            return Err(invalid(node.span, "a new node takes plain labels, as in `:A:B`"));
        };
        let (written, mut labels, mut dynamic) = (labels, Vec::new(), Vec::new());
        for label in &written {
            match self.label(label)? {
                Label::Fixed(key) => labels.push(key),
                label => dynamic.push(label),
            }
        }
        let properties = self.initial(node.properties.as_ref(), node.filter.as_ref())?;
        let slot = match &node.variable {
            Some(name) => self.scope.add(&name.text, Ty::of(Types::NODE)),
            None => self.scope.add_slot(),
        };
        into.push(Update::CreateNode { slot, labels, properties, merging });
        let set = |label| Update::SetLabel { target: Expr::Slot(slot), label, present: true };
        into.extend(dynamic.into_iter().map(set));
        Ok(slot)
    }

    fn create_edge(
        &mut self,
        edge: &RelationshipPattern,
        (left, right): (Slot, Slot),
        merging: bool,
        into: &mut Vec<Update>,
    ) -> Result<Slot> {
        if let Some(name) = edge.variable.as_ref().filter(|name| self.locate(&name.text).is_some())
        {
            return Err(already_bound(name));
        } else if edge.length.is_some() {
            return Err(invalid(edge.span, "a new relationship cannot have a variable length"));
        }
        let kinds = edge.types.as_ref().and_then(Labels::conjunction);
        let Some([kind]) = kinds.as_deref() else {
            return Err(invalid(edge.span, "a new relationship needs exactly one type")
                .with_hint("as in -[:knows]->"));
        };
        let (from, to) = match edge.direction {
            Direction::Left => (right, left),
            Direction::Either if !merging => {
                return Err(invalid(edge.span, "a new relationship needs one direction")
                    .with_hint("as in -[:knows]->"));
            }
            Direction::Right | Direction::Either => (left, right),
        };
        let kind = self.label(kind)?;
        let properties = self.initial(edge.properties.as_ref(), edge.filter.as_ref())?;
        let slot = match &edge.variable {
            Some(name) => self.scope.add(&name.text, Ty::of(Types::RELATIONSHIP)),
            None => self.scope.add_slot(),
        };
        into.push(Update::CreateEdge { slot, from, kind, to, properties, merging });
        Ok(slot)
    }

    fn initial(
        &mut self,
        properties: Option<&ast::Expr>,
        filter: Option<&ast::Expr>,
    ) -> Result<Option<Expr>> {
        if let Some(filter) = filter {
            return Err(invalid(filter.span, "what is being created cannot have a WHERE"));
        }
        properties.map(|map| Ok(self.typed(map, HAS_PROPERTIES)?.0)).transpose()
    }

    pub(super) fn merge(
        &mut self,
        pattern: &ast::Pattern,
        [on_create, on_match]: [&[SetItem]; 2],
        span: Span,
    ) -> Result<Operator> {
        let mut updates = Vec::new();
        let ((), made) =
            self.nested(Visible::All, |binder| binder.create(pattern, true, &mut updates))?;
        let patterns = std::slice::from_ref(pattern);
        let (find, found) =
            self.nested(Visible::All, |binder| binder.patterns(patterns, &[], None))?;
        let mut find = vec![find];
        let mut create = vec![Operator::new(LogicalOp::Update(updates), made.width, "CREATE")];
        for (operators, scope) in [(&mut create, &made), (&mut find, &found)] {
            let slots = made.variables.keys().filter_map(|name| scope.variables.get(name));
            let exprs = slots.map(|(slot, _)| Expr::Slot(*slot)).collect();
            operators.push(Operator::new(LogicalOp::Project(exprs), made.variables.len(), ""));
        }
        for (name, (_, ty)) in &made.variables {
            self.scope.add(name, *ty);
        }
        let (find, create) = (LogicalPlan { operators: find }, LogicalPlan { operators: create });
        let merge =
            Merge { find, create, on_create: self.set(on_create)?, on_match: self.set(on_match)? };
        Ok(Operator::new(
            LogicalOp::Merge(Box::new(merge)),
            self.scope.width,
            self.quote(pattern.span.to(span)),
        ))
    }
}
