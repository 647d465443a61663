//! Binds a query clause by clause.

use chronicle_grammar::ast::{self, Clause, ClauseKind, Imports, Name, SingleQuery};

use super::scope::already_bound;
use super::{Binder, Ty, Visible, call, invalid};
use crate::Result;
use crate::expr::{Expr, Join};
use crate::logical::{LogicalOp, LogicalPlan, Operator, Source};

pub(super) type Columns = Vec<(String, Ty)>;

/// Says which clauses a query may end with.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Ending {
    /// The query must end with `RETURN`, `FINISH` or a write, or consist of one `CALL`.
    Statement,
    /// The query may end with any clause, as it may inside `EXISTS { }`.
    Any,
}

impl Binder<'_> {
    /// Binds a query. The rows of its plan hold exactly the returned columns, so they are empty if
    /// the query has no `RETURN`.
    pub(super) fn query(
        &mut self,
        query: &ast::Query,
        ending: Ending,
        imports: &Imports,
    ) -> Result<(LogicalPlan, Columns)> {
        let (mut plans, mut columns) = (Vec::new(), Columns::new());
        for part in &query.parts {
            let visible = match (imports, part.clauses.first().map(|clause| &clause.kind)) {
                (Imports::Named(names), _) => {
                    Visible::Only(names.iter().map(|n| n.text.clone()).collect())
                }
                (Imports::All, _) | (Imports::LeadingWith, Some(ClauseKind::With { .. })) => {
                    Visible::All
                }
                (Imports::LeadingWith, _) => Visible::None,
            };
            let imports_once = *imports == Imports::LeadingWith;
            let ((mut operators, own), _) =
                self.nested(visible, |binder| binder.part(part, ending, imports_once))?;
            if query.parts.len() > 1 && operators.iter().any(super::load::is_batched) {
                return Err(invalid(part.span, "IN TRANSACTIONS cannot be used in a UNION"));
            }
            if plans.is_empty() {
                columns = own;
            } else {
                operators.push(align(&mut columns, &own, part)?);
            }
            plans.push(LogicalPlan { operators });
        }
        if plans.len() == 1 {
            return Ok((plans.remove(0), columns));
        }
        let mut operators = vec![Operator::new(LogicalOp::Union(plans), columns.len(), "")];
        if !query.all && !columns.is_empty() {
            operators.push(Operator::new(LogicalOp::Distinct, columns.len(), ""));
        }
        Ok((LogicalPlan { operators }, columns))
    }

    /// Binds one part of a `UNION`, or a whole query that has none. If `imports_once` is true, only
    /// a leading `WITH` sees the outer variables.
    fn part(
        &mut self,
        part: &SingleQuery,
        ending: Ending,
        imports_once: bool,
    ) -> Result<(Vec<Operator>, Columns)> {
        let arguments = part.view.iter().flat_map(|view| &view.arguments);
        let arguments =
            arguments.map(|argument| Ok(self.expr(argument)?.0)).collect::<Result<_>>()?;
        let (mut operators, mut returns) = (Vec::new(), false);
        for (at, clause) in part.clauses.iter().enumerate() {
            if returns {
                let is_finished = part.clauses[at - 1].kind == ClauseKind::Finish;
                let last = if is_finished { "FINISH" } else { "RETURN" };
                return Err(invalid(clause.span, format!("nothing can follow {last}"))
                    .with_hint("use WITH to go on"));
            }
            let is_lone_call =
                part.clauses.len() == 1 && matches!(clause.kind, ClauseKind::Call(_));
            self.scope.imports_star = imports_once;
            self.clause(clause, is_lone_call, &mut operators)?;
            if imports_once {
                self.scope.visible = Visible::None;
            }
            if is_lone_call && !self.scope.variables.is_empty() {
                let names = self.scope.variables.keys().cloned().collect();
                operators.push(self.keep_only(names));
                returns = true;
            }
            returns |= matches!(clause.kind, ClauseKind::Return(_) | ClauseKind::Finish);
        }
        let has_effect = operators
            .last()
            .is_some_and(|last| last.writes || matches!(last.op, LogicalOp::Apply(_, Join::Unit)));
        if let Some(last) =
            part.clauses.last().filter(|_| !returns && !has_effect && ending != Ending::Any)
        {
            return Err(invalid(last.span, "a query cannot end here").with_hint("add RETURN"));
        }
        let variables = self.scope.variables.iter().filter(|_| returns);
        let columns: Columns = variables.map(|(name, (_, ty))| (name.clone(), *ty)).collect();
        let Some(view) = &part.view else { return Ok((operators, columns)) };
        let factory =
            self.context.host.view(&view.name.text).map_err(|error| error.at(view.name.span))?;
        let operator = Operator::new(
            LogicalOp::Use(factory, arguments, LogicalPlan { operators }),
            columns.len(),
            self.quote(view.name.span.to(view.span)),
        );
        if operator.writes {
            return Err(invalid(view.span, "a view can be read, but not written"));
        }
        Ok((vec![operator], columns))
    }

    pub(super) fn clauses(&mut self, clauses: &[Clause]) -> Result<Vec<Operator>> {
        let mut operators = Vec::new();
        clauses.iter().try_for_each(|clause| self.clause(clause, false, &mut operators))?;
        Ok(operators)
    }

    fn clause(
        &mut self,
        clause: &Clause,
        alone: bool,
        operators: &mut Vec<Operator>,
    ) -> Result<()> {
        self.context.budget.tick(self.scope.width / 8)?;
        let (first, mut updates) = (operators.len(), Vec::new());
        match &clause.kind {
            ClauseKind::Match { optional: false, patterns, hints, filter } => {
                operators.push(self.patterns(patterns, hints, filter.as_ref())?);
            }
            ClauseKind::Match { optional: true, patterns, hints, filter } => {
                operators.push(self.optional_match(patterns, hints, filter.as_ref())?);
            }
            ClauseKind::Unwind { list, variable } => {
                let (items, ty) = self.expr(list)?;
                let is_list = ty.is_only(crate::functions::Types::LIST);
                let slot =
                    self.declare(variable, if is_list { Ty::of(ty.items) } else { Ty::ANY })?;
                operators.push(Operator::new(
                    LogicalOp::Unwind(items, slot),
                    self.scope.width,
                    self.quote(list.span.to(clause.span)),
                ));
            }
            ClauseKind::With { projection, filter } => {
                self.projection(projection, clause, filter.as_ref(), operators)?
            }
            ClauseKind::Return(projection) => {
                self.projection(projection, clause, None, operators)?
            }
            ClauseKind::Finish => operators.push(self.keep_only(Vec::new())),
            ClauseKind::Call(call) => self.call(call, alone, operators)?,
            ClauseKind::Subquery { optional, imports, query, batching } => {
                let (plan, join) = self.call_subquery(query, imports, *optional)?;
                let source = match batching {
                    Some(it) => Source::Batched(plan, Box::new(self.batching(it, operators)?)),
                    None => Source::Subquery(plan),
                };
                operators.push(Operator::new(LogicalOp::Apply(source, join), self.scope.width, ""));
            }
            ClauseKind::LoadCsv { address, has_headers, variable, delimiter } => {
                operators.push(self.load_csv(address, *has_headers, variable, *delimiter)?)
            }
            ClauseKind::Merge { pattern, on_create, on_match } => {
                operators.push(self.merge(pattern, [on_create, on_match], clause.span)?);
            }
            ClauseKind::Foreach { variable, list, body } => {
                operators.push(self.foreach(variable, list, body)?)
            }
            ClauseKind::Create(patterns) => {
                patterns
                    .iter()
                    .try_for_each(|pattern| self.create(pattern, false, &mut updates))?;
            }
            ClauseKind::Set(items) => updates = self.set(items)?,
            ClauseKind::Remove(items) => updates = self.remove(items)?,
            ClauseKind::Delete { detach, targets } => updates = self.delete(targets, *detach)?,
        }
        if !updates.is_empty() {
            let detail = self.quote(clause.span);
            operators.push(Operator::new(LogicalOp::Update(updates), self.scope.width, detail));
        }
        operators[first..].iter_mut().for_each(|operator| operator.span = Some(clause.span));
        Ok(())
    }

    fn optional_match(
        &mut self,
        patterns: &[ast::Pattern],
        hints: &[ast::Hint],
        filter: Option<&ast::Expr>,
    ) -> Result<Operator> {
        let (matching, inner) =
            self.nested(Visible::All, |binder| binder.patterns(patterns, hints, filter))?;
        let start = self.scope.width;
        let variables = inner.variables.into_iter();
        self.scope.variables.extend(variables.map(|(name, (slot, ty))| (name, (start + slot, ty))));
        self.scope.width += inner.width;
        Ok(Operator::new(
            LogicalOp::Apply(
                Source::Subquery(LogicalPlan { operators: vec![matching] }),
                Join::Optional,
            ),
            self.scope.width,
            "",
        ))
    }

    fn call_subquery(
        &mut self,
        query: &ast::Query,
        imports: &Imports,
        optional: bool,
    ) -> Result<(LogicalPlan, Join)> {
        if let Imports::Named(names) = imports {
            names.iter().try_for_each(|name| self.variable(&name.text, name.span).map(drop))?;
        }
        let (plan, columns) = self.query(query, Ending::Statement, imports)?;
        for (text, ty) in &columns {
            let name = Name { text: text.clone(), span: query.span };
            let hint = "a subquery must RETURN new names: use AS";
            self.declare(&name, *ty).map_err(|_| already_bound(&name).with_hint(hint))?;
        }
        Ok((plan, call::join(&columns, optional)))
    }
}

/// Reorders the columns of a later part of a `UNION` to match the first part, and widens the types
/// in `columns` to cover both.
fn align(columns: &mut Columns, own: &Columns, part: &SingleQuery) -> Result<Operator> {
    let mut exprs = Vec::new();
    for (name, ty) in columns.iter_mut() {
        if let Some(at) = own.iter().position(|(other, _)| other == name) {
            *ty = Ty::of(ty.types.or(own[at].1.types));
            exprs.push(Expr::Slot(at));
        }
    }
    if exprs.len() != columns.len() || own.len() != columns.len() {
        let names: Vec<&str> = columns.iter().map(|(name, _)| &**name).collect();
        let span = part.clauses.last().map_or(part.span, |clause| clause.span);
        return Err(invalid(span, "all parts of a UNION must return the same columns")
            .with_hint(format!("the first returns: {}", names.join(", "))));
    }
    Ok(Operator::new(LogicalOp::Project(exprs), columns.len(), ""))
}
