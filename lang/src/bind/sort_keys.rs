//! Finds the parts of sort keys that repeat an item whose variable an alias hides, as in
//! `RETURN c.n AS c ORDER BY c.n`.
//!
//! The name means the new column wherever that makes sense, as in `WITH -x AS x ORDER BY -x`. The
//! part means the item only if it looks inside a value that the column no longer is.

use chronicle_grammar::ast::{Expr, ExprKind, ProjectionItem, SortItem, Type};

use super::Binder;
use super::function::find;
use super::projection::renamed;
use crate::Result;
use crate::functions::Types;

impl Binder<'_> {
    /// Returns each such part with the expression that is bound in its place.
    pub(super) fn repeated_items(
        &self,
        items: &[ProjectionItem],
        order: &[SortItem],
    ) -> Result<Vec<(Expr, Expr)>> {
        let (is_renamed, mut repeated) = (renamed(items), Vec::new());
        let is_hidden_entity = |expr: &Expr| {
            let ExprKind::Variable(name) = &expr.kind else { return false };
            let ty = self.scope.variables.get(name).map(|(_, ty)| ty);
            is_renamed(expr) && ty.is_some_and(|ty| ty.is_only(Types::NODE.or(Types::RELATIONSHIP)))
        };
        let looks_inside = |part: &Expr| {
            matches!(
                part.kind,
                ExprKind::Property(..) | ExprKind::Index(..) | ExprKind::Function { .. }
            ) && !find(part, is_hidden_entity).is_empty()
        };
        for item in items.iter().filter(|item| !find(&item.expr, &is_renamed).is_empty()) {
            self.context.budget.tick(order.len())?;
            let column = Expr { kind: ExprKind::Variable(item.name.text.clone()), ..item.expr };
            let meaning = if !find(&item.expr, looks_inside).is_empty() {
                column
            } else if let ExprKind::Property(of, key) = &item.expr.kind
                && is_renamed(of)
            {
                property_or(of, &key.text, column)
            } else {
                continue;
            };
            let parts = order.iter().flat_map(|key| find(&key.expr, |part| *part == item.expr));
            repeated.extend(parts.map(|part| (part.clone(), meaning.clone())));
        }
        Ok(repeated)
    }
}

/// Builds an expression that reads a property if `of` has properties, and is `otherwise` if not.
fn property_or(of: &Expr, key: &str, otherwise: Expr) -> Expr {
    let (expr, of) = (|kind| Expr { kind, span: of.span }, || Box::new(of.clone()));
    let holders = [Type::Map, Type::Node, Type::Relationship];
    let expected = Type::Union(holders.map(|it| Type::NotNull(it.into())).into());
    let test = expr(ExprKind::IsType { operand: of(), expected, negated: false });
    let property = expr(ExprKind::Index(of(), expr(ExprKind::Str(key.into())).into()));
    let (branches, otherwise) = (vec![(test, property)], Some(otherwise.into()));
    expr(ExprKind::Case { subject: None, branches, otherwise })
}
