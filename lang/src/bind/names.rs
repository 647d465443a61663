//! Binds labels, types and keys, and notes each use so that an unknown one can get a warning.

use std::sync::Arc;

use chronicle_grammar::ast::{self, Direction, Labels, Span};

use super::{Binder, invalid};
use crate::Result;
use crate::expr::{Callee, Expr, Key, Label, LabelTest};
use crate::functions::Types;
use crate::logical::{Pattern, PatternEdge};

/// At most this many names are checked, because more warnings would distract from the result.
const MAX_NAME_USES: usize = 64;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Role {
    Label,
    Type,
    Key,
}

/// A name that a query reads. It is checked against the graph on every run, because the plan is
/// cached.
pub(crate) struct NameUse {
    pub role: Role,
    pub name: ast::Name,
}

/// A directed relationship that a query matches, with the labels that it asks for at its ends.
pub(crate) struct ArrowUse {
    pub kinds: Vec<Key>,
    pub from: Vec<Key>,
    pub to: Vec<Key>,
    pub span: Span,
}

impl Binder<'_> {
    /// Returns the key for a name that the query reads. If `role` is given, it also records the
    /// use, so that the query gets a warning if the graph lacks the name.
    pub(super) fn use_name(&mut self, role: Option<Role>, name: &ast::Name) -> Key {
        if let Some(role) = role
            && self.name_uses.len() < MAX_NAME_USES
            && !self.name_uses.iter().any(|other| other.role == role && other.name == *name)
        {
            self.name_uses.push(NameUse { role, name: name.clone() });
        }
        self.key(&name.text)
    }

    /// Records a relationship, so that the query gets a warning if the graph has it only the other
    /// way round.
    pub(super) fn use_arrow(&mut self, pattern: &Pattern, edge: &PatternEdge, span: Span) {
        let may_be_empty = edge.length.is_some_and(|length| length.min == 0);
        if may_be_empty || edge.kinds.is_empty() || self.arrow_uses.len() >= MAX_NAME_USES {
            return;
        }
        let ends = match edge.direction {
            Direction::Right => [edge.left, edge.right],
            Direction::Left => [edge.right, edge.left],
            Direction::Either => return,
        };
        let [from, to] = ends.map(|end| {
            let slot = Some(pattern.nodes[end].slot);
            let labels = pattern.conditions.iter().filter_map(|condition| match &condition.expr {
                Expr::HasLabels(of, LabelTest::Is(label)) if of.as_slot() == slot => Some(label),
                _ => None,
            });
            labels.take(MAX_NAME_USES).cloned().collect()
        });
        self.arrow_uses.push(ArrowUse { kinds: edge.kinds.clone(), from, to, span });
    }

    /// Binds the test of whether `subject` has these labels or this type.
    pub(super) fn has_labels(
        &mut self,
        subject: Expr,
        role: Option<Role>,
        labels: &Labels,
        span: Span,
    ) -> Result<Expr> {
        let mut arguments = vec![subject];
        let test = self.label_test(role, labels, &mut arguments)?;
        Ok(match arguments.len() {
            1 => Expr::HasLabels(Box::new(arguments.remove(0)), test),
            _ => Expr::Call(Callee::HasLabels(Arc::new(test)), arguments, span),
        })
    }

    /// Adds the expression of each dynamic label to `arguments`.
    fn label_test(
        &mut self,
        role: Option<Role>,
        labels: &Labels,
        arguments: &mut Vec<Expr>,
    ) -> Result<LabelTest> {
        let mut all = |tests: &[Labels]| -> Result<_> {
            tests.iter().map(|test| self.label_test(role, test, arguments)).collect()
        };
        Ok(match labels {
            Labels::And(tests) => LabelTest::And(all(tests)?),
            Labels::Or(tests) => LabelTest::Or(all(tests)?),
            Labels::Not(inner) => {
                LabelTest::Not(Box::new(self.label_test(role, inner, arguments)?))
            }
            Labels::Name(name) => LabelTest::Is(self.use_name(role, name)),
            Labels::Wildcard => LabelTest::Any,
            Labels::Dynamic { any, names } => {
                arguments.push(self.dynamic_label(names)?);
                LabelTest::Dynamic { argument: arguments.len() - 1, any: *any }
            }
        })
    }

    /// Binds a label or type that a clause writes.
    pub(super) fn label(&mut self, label: &ast::Label) -> Result<Label> {
        match label {
            ast::Label::Name(name) => Ok(Label::Fixed(self.key(&name.text))),
            ast::Label::Dynamic(names) => self.dynamic_label(names).map(Label::Dynamic),
        }
    }

    fn dynamic_label(&mut self, names: &ast::Expr) -> Result<Expr> {
        match self.typed(names, Types::STRING.or(Types::LIST))? {
            (_, ty) if ty.types == Types::NULL => {
                Err(invalid(names.span, "a label or type cannot be null"))
            }
            (expr, _) => Ok(expr),
        }
    }
}
