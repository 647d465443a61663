//! Binds the expressions that have variables of their own, which are comprehensions, patterns and
//! subqueries.

use chronicle_grammar::ast::{self, Imports, Name, Shortest, SubqueryKind};

use super::expr::Typed;
use super::{Binder, Ending, Ty, Visible, invalid};
use crate::Result;
use crate::expr::Expr;
use crate::functions::Types;
use crate::logical::{LogicalOp, LogicalPlan, Operator};

impl Binder<'_> {
    /// Binds `list`, and then binds `body` in a nested row. That row holds the accumulator, if
    /// there is one, and the current item.
    pub(super) fn over_items<T>(
        &mut self,
        accumulator: Option<&Name>,
        variable: &Name,
        list: &ast::Expr,
        body: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<(Box<Expr>, T)> {
        let (list, ty) = self.typed(list, Types::LIST)?;
        let (body, _) = self.nested(Visible::All, |binder| {
            accumulator.map(|name| binder.declare(name, Ty::ANY)).transpose()?;
            binder.declare(variable, Ty::of(ty.items))?;
            body(binder)
        })?;
        Ok((Box::new(list), body))
    }

    pub(super) fn comprehension(
        &mut self,
        variable: &Name,
        list: &ast::Expr,
        filter: Option<&ast::Expr>,
        map: Option<&ast::Expr>,
    ) -> Result<Typed> {
        let (list, (filter, (map, ty))) = self.over_items(None, variable, list, |binder| {
            let filter =
                filter.map_or(Ok(Expr::Const(true.into())), |filter| binder.truth(filter))?;
            Ok((filter, map.map_or(Ok((Expr::Slot(0), Ty::ANY)), |map| binder.expr(map))?))
        })?;
        Ok((
            Expr::Comprehension { list, filter: Box::new(filter), map: Box::new(map) },
            Ty::list_of(ty.types),
        ))
    }

    /// Wraps the plan from `bind` in a subquery expression, and records which variables it reads
    /// from this scope and the enclosing ones.
    fn capturing(
        &mut self,
        kind: SubqueryKind,
        bind: impl FnOnce(&mut Self) -> Result<LogicalPlan>,
    ) -> Result<Expr> {
        let (start, level) = (self.reads.len(), self.outer.len());
        let random_calls = self.random_calls;
        let plan = bind(self)?;
        let plan = self.shared.add_subplan(plan);
        let outer = self.reads[start..].iter().filter(|(of, _)| *of <= level);
        let captures = outer.map(|(of, slot)| Expr::variable(level - of, *slot)).collect();
        Ok(Expr::Subquery { kind, plan, captures, is_random: self.random_calls > random_calls })
    }

    /// Binds a subquery that matches one pattern in a nested row. If `pick` returns an expression,
    /// each match is projected to it.
    fn matches(
        &mut self,
        kind: SubqueryKind,
        pattern: &ast::Pattern,
        filter: Option<&ast::Expr>,
        pick: impl FnOnce(&mut Self) -> Result<Option<Expr>>,
    ) -> Result<Expr> {
        self.capturing(kind, |binder| {
            let (operators, _) = binder.nested(Visible::All, |binder| {
                let mut operators =
                    vec![binder.patterns(std::slice::from_ref(pattern), &[], filter)?];
                operators.extend(
                    pick(binder)?.map(|expr| Operator::new(LogicalOp::Project(vec![expr]), 1, "")),
                );
                Ok(operators)
            })?;
            Ok(LogicalPlan { operators })
        })
    }

    pub(super) fn pattern_exists(&mut self, pattern: &ast::Pattern) -> Result<Expr> {
        if let Some(new) =
            super::pattern::variables(pattern).find(|name| self.locate(&name.text).is_none())
        {
            let error = self.unknown(&new.text, new.span);
            let hint = "a pattern in WHERE cannot bring in variables: use EXISTS { ... }";
            return Err(if error.hint().is_some() { error } else { error.with_hint(hint) });
        }
        self.matches(SubqueryKind::Exists, pattern, None, |_| Ok(None))
    }

    pub(super) fn pattern_count(&mut self, pattern: &ast::Pattern) -> Result<Expr> {
        self.matches(SubqueryKind::Count, pattern, None, |_| Ok(None))
    }

    pub(super) fn pattern_comprehension(
        &mut self,
        pattern: &ast::Pattern,
        filter: Option<&ast::Expr>,
        map: &ast::Expr,
    ) -> Result<Typed> {
        let list =
            self.matches(SubqueryKind::Collect, pattern, filter, |b| Ok(Some(b.expr(map)?.0)))?;
        Ok((list, Ty::of(Types::LIST)))
    }

    /// Binds `shortestPath` or `allShortestPaths` as an expression. No other pattern has a value.
    pub(super) fn shortest_paths(&mut self, pattern: &ast::Pattern) -> Result<Typed> {
        let Some(which) = pattern.shortest else {
            return Err(invalid(pattern.span, "a pattern is a condition, and has no value")
                .with_hint("use EXISTS { ... }, COUNT { ... } or [pattern | value]"));
        };
        // No query can refer to this variable, because the grammar refuses an empty name.
        let name = Name { text: String::new(), span: pattern.span };
        let named = ast::Pattern { variable: Some(name), ..pattern.clone() };
        let pick = |binder: &mut Self| Ok(Some(binder.variable("", pattern.span)?.0));
        let paths = self.matches(SubqueryKind::Collect, &named, None, pick)?;
        Ok(match which {
            Shortest::All => (paths, Ty::list_of(Types::PATH)),
            Shortest::One => {
                (Expr::Index(Box::new([paths, Expr::Const(0.into())])), Ty::of(Types::PATH))
            }
        })
    }

    pub(super) fn subquery(&mut self, kind: SubqueryKind, query: &ast::Query) -> Result<Typed> {
        let expr = self.capturing(kind, |binder| {
            let (plan, columns) = binder.query(query, Ending::Any, &Imports::All)?;
            if plan.writes() {
                return Err(invalid(query.span, "a subquery within an expression cannot write"));
            } else if kind == SubqueryKind::Collect && columns.len() != 1 {
                return Err(invalid(query.span, "COLLECT { } must RETURN exactly one column"));
            }
            Ok(plan)
        })?;
        let types = match kind {
            SubqueryKind::Exists => Types::BOOLEAN,
            SubqueryKind::Count => Types::INTEGER,
            SubqueryKind::Collect => Types::LIST,
        };
        Ok((expr, Ty::of(types)))
    }
}
