//! Binds `SET`, `REMOVE`, `DELETE` and `FOREACH`.

use chronicle_engine::Value;
use chronicle_grammar::ast::{self, Clause, ExprKind, Name, RemoveItem, SetItem};

use super::expr::{ENTITY, HAS_PROPERTIES};
use super::{Binder, Ty, Visible, invalid};
use crate::Result;
use crate::expr::{Expr, Join, Update};
use crate::functions::Types;
use crate::logical::{LogicalOp, LogicalPlan, Operator, Source};

impl Binder<'_> {
    pub(super) fn set(&mut self, items: &[SetItem]) -> Result<Vec<Update>> {
        let mut updates = Vec::new();
        for item in items {
            match item {
                SetItem::Property { target, key, value } => {
                    let value = self.expr(value)?.0;
                    updates.push(self.set_property(target, key, value)?);
                }
                SetItem::Properties { variable, value, merge } => {
                    updates.push(Update::SetProperties {
                        target: self.target(variable, ENTITY)?,
                        value: self.typed(value, HAS_PROPERTIES)?.0,
                        keep_others: *merge,
                    })
                }
                SetItem::Labels { variable, labels } => {
                    updates.extend(self.set_labels(variable, labels, true)?)
                }
            }
        }
        Ok(updates)
    }

    pub(super) fn remove(&mut self, items: &[RemoveItem]) -> Result<Vec<Update>> {
        let mut updates = Vec::new();
        for item in items {
            match item {
                RemoveItem::Property { target, key } => {
                    updates.push(self.set_property(target, key, Expr::Const(Value::Null))?);
                }
                RemoveItem::Labels { variable, labels } => {
                    updates.extend(self.set_labels(variable, labels, false)?)
                }
            }
        }
        Ok(updates)
    }

    pub(super) fn delete(&mut self, targets: &[ast::Expr], detach: bool) -> Result<Vec<Update>> {
        let delete = |target: &ast::Expr| match target.kind {
            ExprKind::HasLabels(..) => {
                Err(invalid(target.span, "DELETE does not take labels").with_hint("use REMOVE"))
            }
            _ => {
                Ok(Update::Delete { target: self.typed(target, ENTITY.or(Types::PATH))?.0, detach })
            }
        };
        targets.iter().map(delete).collect()
    }

    /// Binds `FOREACH` so that the whole body runs for one item before it runs for the next.
    pub(super) fn foreach(
        &mut self,
        variable: &Name,
        list: &ast::Expr,
        body: &[Clause],
    ) -> Result<Operator> {
        let (operators, _) = self.nested(Visible::All, |binder| {
            let (items, ty) = binder.typed(list, Types::LIST)?;
            let slot = binder.declare(variable, Ty::of(ty.items))?;
            let (body, _) = binder.nested(Visible::All, |binder| binder.clauses(body))?;
            let each =
                LogicalOp::Apply(Source::Subquery(LogicalPlan { operators: body }), Join::Unit);
            Ok(vec![
                Operator::new(LogicalOp::Unwind(items, slot), 1, binder.quote(list.span)),
                Operator::new(each, 1, ""),
            ])
        })?;
        Ok(Operator::new(
            LogicalOp::Apply(Source::Subquery(LogicalPlan { operators }), Join::Unit),
            self.scope.width,
            "FOREACH",
        ))
    }

    fn set_property(&mut self, target: &ast::Expr, key: &ast::Expr, value: Expr) -> Result<Update> {
        Ok(Update::SetProperty {
            target: self.typed(target, ENTITY)?.0,
            key: self.typed(key, Types::STRING)?.0,
            value,
        })
    }

    fn set_labels(
        &mut self,
        variable: &Name,
        labels: &[ast::Label],
        present: bool,
    ) -> Result<Vec<Update>> {
        let target = self.target(variable, Types::NODE)?;
        let update = |label| {
            Ok(Update::SetLabel { target: target.clone(), label: self.label(label)?, present })
        };
        labels.iter().map(update).collect()
    }

    fn target(&mut self, variable: &Name, wanted: Types) -> Result<Expr> {
        let (target, ty) = self.variable(&variable.text, variable.span)?;
        ty.require(wanted, variable.span).map(|()| target)
    }
}
