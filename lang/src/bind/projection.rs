//! Binds `WITH` and `RETURN`, with their grouping, `DISTINCT`, `ORDER BY`, `SKIP`, `LIMIT` and
//! `WHERE`.

use chronicle_engine::Value;
use chronicle_grammar::ast::{
    self, Clause, ClauseKind, ExprKind, Name, Projection, ProjectionItem,
};
use rustc_hash::FxHashSet;

use super::expr::Typed;
use super::function::{find, find_aggregates, is_aggregate};
use super::{Binder, Scope, Ty, invalid};
use crate::Result;
use crate::expr::{Condition, Expr, Slot};
use crate::logical::{LogicalOp, Operator};

pub(super) const NOT_PASSED: &str = "the WITH before does not pass it on";
const NOT_GROUPED: &str =
    "beside an aggregate, only a variable or property that is also a column of its own can be used";
const NOT_PROJECTED: &str = "after DISTINCT or an aggregate, only the columns can be used";

/// Returns whether `expr` is a variable or a chain of properties on one. An expression that
/// contains an aggregate may use only such grouping keys.
fn is_simple(expr: &ast::Expr) -> bool {
    match &expr.kind {
        ExprKind::Property(of, _) => is_simple(of),
        other => matches!(other, ExprKind::Variable(_)),
    }
}

/// Returns a test of whether an expression is a variable whose name an item gives to another value.
pub(super) fn renamed(items: &[ProjectionItem]) -> impl Fn(&ast::Expr) -> bool {
    let is_itself = |item: &&ProjectionItem| matches!(&item.expr.kind, ExprKind::Variable(name) if *name == item.name.text);
    let renamed: FxHashSet<&String> =
        items.iter().filter(|item| !is_itself(item)).map(|item| &item.name.text).collect();
    move |expr: &ast::Expr| matches!(&expr.kind, ExprKind::Variable(name) if renamed.contains(name))
}

/// Holds the sort keys and the `WHERE` conditions that follow the items of a projection.
struct Tail {
    keys: Vec<(Expr, bool)>,
    conditions: Vec<Condition>,
}

impl Binder<'_> {
    pub(super) fn projection(
        &mut self,
        projection: &Projection,
        clause: &Clause,
        filter: Option<&ast::Expr>,
        operators: &mut Vec<Operator>,
    ) -> Result<()> {
        let items = self.items(projection, clause)?;
        let repeated = self.repeated_items(&items, &projection.order)?;
        let groups = items.iter().any(|item| !find_aggregates(&item.expr).is_empty());
        let before: Vec<String> = self.scope.variables.keys().cloned().collect();
        let mut bound = match groups {
            true => self.group(&items, &before, operators)?,
            false => items.iter().map(|item| self.expr(&item.expr)).collect::<Result<_>>()?,
        };
        if groups || projection.distinct {
            operators.push(self.project(&items, bound));
            operators.extend(
                projection.distinct.then(|| Operator::new(LogicalOp::Distinct, items.len(), "")),
            );
            self.scope.lost = Some((before.clone(), NOT_PROJECTED));
            self.scope.substitutes = repeated;
            let tail = self.tail_of_columns(&items, projection, filter)?;
            self.scope.substitutes.clear();
            self.tail(tail, projection, operators)?;
        } else {
            self.scope.substitutes = repeated;
            let tail = self.tail_of_both(&items, &mut bound, projection, filter, operators)?;
            self.tail(tail, projection, operators)?;
            let is_with = matches!(clause.kind, ClauseKind::With { .. });
            let csv_line = self.scope.csv_line.filter(|_| is_with);
            let mut project = self.project(&items, bound);
            if let (Some(line), LogicalOp::Project(exprs)) = (csv_line, &mut project.op) {
                exprs.extend([Expr::Slot(line), Expr::Slot(line + 1)]);
                self.scope.add_csv_slots();
                project.width = self.scope.width;
            }
            operators.push(project);
        }
        self.scope.lost = Some((before, NOT_PASSED));
        Ok(())
    }

    /// Returns the items of a projection, with `*` expanded into the variables that it stands for.
    fn items(&self, projection: &Projection, clause: &Clause) -> Result<Vec<ProjectionItem>> {
        let is_return = matches!(clause.kind, ClauseKind::Return(_));
        let mut seen = FxHashSet::default();
        for ProjectionItem { expr, name, aliased } in &projection.items {
            if !seen.insert(&name.text) {
                return Err(invalid(
                    name.span,
                    format!("there are two columns named `{}`", name.text),
                ));
            } else if !is_return && !aliased && !matches!(expr.kind, ExprKind::Variable(_)) {
                return Err(invalid(expr.span, "an expression in WITH needs a name")
                    .with_hint("add AS name"));
            }
        }
        let mut names = match projection.star {
            true if self.scope.imports_star => self.names_in_sight(),
            true => self.scope.variables.keys().cloned().collect(),
            false => Vec::new(),
        };
        if projection.star && names.is_empty() && is_return && self.outer.len() <= 1 {
            return Err(invalid(clause.span, "there are no variables for `*` to return"));
        }
        names.sort();
        let starred = names.into_iter().filter(|name| !seen.contains(name)).map(|text| {
            let expr = ast::Expr { kind: ExprKind::Variable(text.clone()), span: clause.span };
            ProjectionItem { expr, name: Name { text, span: clause.span }, aliased: false }
        });
        Ok(starred.chain(projection.items.iter().cloned()).collect())
    }

    /// Starts a new row with the items as its variables.
    fn project(&mut self, items: &[ProjectionItem], bound: Vec<Typed>) -> Operator {
        let names = items.iter().map(|item| item.name.text.clone());
        self.new_row(names.zip(bound).collect())
    }

    /// Starts a new row that keeps only the named variables of the current one.
    pub(super) fn keep_only(&mut self, names: Vec<String>) -> Operator {
        let kept = names.into_iter().filter_map(|name| {
            let (slot, ty) = *self.scope.variables.get(&name)?;
            Some((name, (Expr::Slot(slot), ty)))
        });
        self.new_row(kept.collect())
    }

    fn new_row(&mut self, columns: Vec<(String, Typed)>) -> Operator {
        self.scope = Scope::new(self.scope.visible.clone());
        let detail = columns.iter().map(|(name, _)| &**name).collect::<Vec<_>>().join(", ");
        let exprs = columns.into_iter().map(|(name, (expr, ty))| {
            self.scope.add(&name, ty);
            expr
        });
        Operator::new(LogicalOp::Project(exprs.collect()), self.scope.width, detail)
    }

    /// Adds the aggregation operator, and binds the items against the rows that it produces.
    fn group(
        &mut self,
        items: &[ProjectionItem],
        before: &[String],
        operators: &mut Vec<Operator>,
    ) -> Result<Vec<Typed>> {
        let mut scope = Scope::new(self.scope.visible.clone());
        scope.lost = Some((before.to_vec(), NOT_GROUPED));
        let (mut keys, mut aggregates, mut texts) = (Vec::new(), Vec::new(), Vec::new());
        let calls: Vec<Vec<&ast::Expr>> =
            items.iter().map(|item| find_aggregates(&item.expr)).collect();
        let mut bound: Vec<Option<Typed>> = vec![None; items.len()];
        for (at, item) in items.iter().enumerate().filter(|(at, _)| calls[*at].is_empty()) {
            let ((key, ty), slot) = (self.expr(&item.expr)?, scope.add_slot());
            match &item.expr.kind {
                ExprKind::Variable(name) => _ = scope.variables.insert(name.clone(), (slot, ty)),
                _ if is_simple(&item.expr) => scope.projected.push((item.expr.clone(), slot, ty)),
                _ => {}
            }
            keys.push(key);
            texts.push(self.quote(item.expr.span));
            bound[at] = Some((Expr::Slot(slot), ty));
        }
        for call in calls.into_iter().flatten() {
            self.context.budget.tick(scope.projected.len())?;
            if scope.projected.iter().all(|(known, ..)| known != call) {
                let ((aggregate, ty), slot) = (self.aggregate(call)?, scope.add_slot());
                scope.projected.push((call.clone(), slot, ty));
                aggregates.push(aggregate);
                texts.push(self.quote(call.span));
            }
        }
        let op = LogicalOp::Aggregate { keys, aggregates };
        operators.push(Operator::new(op, scope.width, texts.join(", ")));
        self.scope = scope;
        items
            .iter()
            .zip(bound)
            .map(|(item, key)| key.map_or_else(|| self.expr(&item.expr), Ok))
            .collect()
    }

    /// Binds `ORDER BY` and `WHERE` against the projected row. A repeat of an item's expression
    /// there reads that item's column.
    fn tail_of_columns(
        &mut self,
        items: &[ProjectionItem],
        projection: &Projection,
        filter: Option<&ast::Expr>,
    ) -> Result<Tail> {
        // If an alias reuses the name of a variable, the name refers to the new column here.
        let is_renamed = renamed(items);
        let columns = items.iter().zip(self.scope.variables.values()).filter(|(item, _)| {
            !find_aggregates(&item.expr).is_empty() || find(&item.expr, &is_renamed).is_empty()
        });
        let all: Vec<(ast::Expr, Slot, Ty)> =
            columns.map(|(i, (slot, ty))| (i.expr.clone(), *slot, *ty)).collect();
        let mut keys = Vec::new();
        for key in &projection.order {
            let is_mixed = !find_aggregates(&key.expr).is_empty();
            let usable =
                |e: &ast::Expr| !is_mixed || *e == key.expr || is_simple(e) || is_aggregate(e);
            self.scope.projected = all.iter().filter(|(expr, ..)| usable(expr)).cloned().collect();
            keys.push((self.expr(&key.expr)?.0, key.descending));
        }
        self.scope.projected = all;
        let conditions = self.conditions(filter)?;
        self.scope.projected.clear();
        Ok(Tail { keys, conditions })
    }

    /// Binds `ORDER BY` and `WHERE` so that they see both the items and the variables from before
    /// the projection.
    ///
    /// Only the items that they read are computed first. The other items are computed after
    /// `LIMIT`, for the rows that remain.
    fn tail_of_both(
        &mut self,
        items: &[ProjectionItem],
        bound: &mut [Typed],
        projection: &Projection,
        filter: Option<&ast::Expr>,
        operators: &mut Vec<Operator>,
    ) -> Result<Tail> {
        if projection.order.is_empty() && filter.is_none() {
            return Ok(Tail { keys: Vec::new(), conditions: Vec::new() });
        }
        let start = self.scope.width;
        for (at, (item, (expr, ty))) in items.iter().zip(&*bound).enumerate() {
            self.scope
                .variables
                .insert(item.name.text.clone(), (expr.as_slot().unwrap_or(start + at), *ty));
        }
        let mut keys = Vec::new();
        for key in &projection.order {
            let expr = self.expr(&key.expr)?.0;
            // With a limit, a cheap item is inlined into its sort key. A later key is then computed
            // only for the rows that the earlier keys do not rule out.
            let item = expr.as_slot().and_then(|slot| bound.get(slot.checked_sub(start)?));
            let inlined = item.filter(|(item, _)| projection.limit.is_some() && is_cheap(item));
            keys.push((inlined.map_or(expr, |(item, _)| item.clone()), key.descending));
        }
        let conditions = self.conditions(filter)?;
        let exprs = keys.iter().map(|(expr, _)| expr).chain(conditions.iter().map(|c| &c.expr));
        let read: FxHashSet<Slot> = exprs.flat_map(|expr| expr.reads(0)).collect();
        let (mut first, mut names) = (Vec::new(), Vec::new());
        for ((slot, (expr, _)), item) in
            (start..).zip(bound).zip(items).filter(|((slot, _), _)| read.contains(slot))
        {
            first.push((slot, std::mem::replace(expr, Expr::Slot(slot))));
            names.push(&*item.name.text);
            self.scope.width = slot + 1;
        }
        if !first.is_empty() {
            operators.push(Operator::new(
                LogicalOp::Let(first),
                self.scope.width,
                names.join(", "),
            ));
        }
        Ok(Tail { keys, conditions })
    }

    fn tail(
        &mut self,
        Tail { keys, conditions }: Tail,
        projection: &Projection,
        operators: &mut Vec<Operator>,
    ) -> Result<()> {
        let width = self.scope.width;
        if !keys.is_empty() {
            let text = |key: &ast::SortItem| {
                self.quote(key.expr.span) + if key.descending { " DESC" } else { "" }
            };
            let detail = projection.order.iter().map(text).collect::<Vec<_>>().join(", ");
            operators.push(Operator::new(LogicalOp::Sort(keys), width, detail));
        }
        for (count, op) in [
            (&projection.skip, LogicalOp::Skip as fn(Expr) -> LogicalOp),
            (&projection.limit, LogicalOp::Limit),
        ] {
            let Some(count) = count else { continue };
            let (expr, _) = self.typed(count, crate::functions::Types::INTEGER)?;
            if !expr.reads(0).is_empty() {
                return Err(invalid(
                    count.span,
                    "SKIP and LIMIT cannot depend on the rows that they count",
                ));
            } else if matches!(expr, Expr::Const(Value::Int(..0))) {
                return Err(invalid(count.span, "SKIP and LIMIT cannot be negative"));
            }
            operators.push(Operator::new(op(expr), width, self.quote(count.span)));
        }
        operators.extend(Operator::filter(conditions, width));
        Ok(())
    }
}

/// Returns whether computing `expr` twice for a few rows is cheaper than computing it once for all
/// rows.
fn is_cheap(expr: &Expr) -> bool {
    expr.as_property().is_some()
}
