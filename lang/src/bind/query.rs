//! Binding a query clause by clause.

use chronicle_grammar::ast::{self, Clause, ClauseKind, Imports, Name, SingleQuery};

use super::scope::already_bound;
use super::{Binder, Ty, Visible, call, invalid};
use crate::Result;
use crate::plan::{Expr, Join, Op, Plan, Source, Step, Update, rewrite};

pub(super) type Columns = Vec<(String, Ty)>;

/// What a query may end with.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Ending {
    /// `RETURN`, a write, or a `CALL` that is the whole query.
    Statement,
    /// Anything, as in `EXISTS { }`.
    Any,
}

impl Binder<'_> {
    /// The plan gives rows with exactly the columns, which are none without a `RETURN`.
    pub(super) fn query(
        &mut self,
        query: &ast::Query,
        ending: Ending,
        imports: &Imports,
    ) -> Result<(Plan, Columns)> {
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
            let ((mut steps, own), _) =
                self.nested(visible, |binder| binder.part(part, ending, imports_once))?;
            if plans.is_empty() {
                columns = own;
            } else {
                steps.push(align(&mut columns, &own, part)?);
            }
            plans.push(self.finish(steps));
        }
        if plans.len() == 1 {
            return Ok((plans.remove(0), columns));
        }
        let mut steps = vec![Step::new(Op::Union(plans), columns.len(), "")];
        if !query.all && !columns.is_empty() {
            steps.push(Step::new(Op::Distinct, columns.len(), ""));
        }
        Ok((Plan { steps }, columns))
    }

    pub(super) fn finish(&self, mut steps: Vec<Step>) -> Plan {
        rewrite(&mut steps, self.graph, self.context.rewrites);
        Plan { steps }
    }

    /// With `imports_once`, only a leading `WITH` sees the outer variables.
    fn part(
        &mut self,
        part: &SingleQuery,
        ending: Ending,
        imports_once: bool,
    ) -> Result<(Vec<Step>, Columns)> {
        let arguments = part.view.iter().flat_map(|view| &view.arguments);
        let arguments =
            arguments.map(|argument| Ok(self.expr(argument)?.0)).collect::<Result<_>>()?;
        let (mut steps, mut returns) = (Vec::new(), false);
        for clause in &part.clauses {
            if returns {
                return Err(invalid(clause.span, "nothing can follow RETURN")
                    .with_hint("use WITH to go on"));
            }
            let is_lone_call =
                part.clauses.len() == 1 && matches!(clause.kind, ClauseKind::Call(_));
            self.scope.imports_star = imports_once;
            self.clause(clause, is_lone_call, &mut steps)?;
            if imports_once {
                self.scope.visible = Visible::None;
            }
            if is_lone_call && !self.scope.variables.is_empty() {
                let names = self.scope.variables.keys().cloned().collect();
                steps.push(self.keep_only(names));
                returns = true;
            }
            returns |= matches!(clause.kind, ClauseKind::Return(_));
        }
        let has_effect =
            steps.last().is_some_and(|s| s.writes || matches!(s.op, Op::Apply(_, Join::Unit)));
        if let Some(last) =
            part.clauses.last().filter(|_| !returns && !has_effect && ending != Ending::Any)
        {
            return Err(invalid(last.span, "a query cannot end here").with_hint("add RETURN"));
        }
        let variables = self.scope.variables.iter().filter(|_| returns);
        let columns: Columns = variables.map(|(name, (_, ty))| (name.clone(), *ty)).collect();
        let Some(view) = &part.view else { return Ok((steps, columns)) };
        let factory =
            self.context.host.view(&view.name.text).map_err(|error| error.at(view.name.span))?;
        let step = Step::new(
            Op::Use(factory, arguments, self.finish(steps)),
            columns.len(),
            self.quote(view.name.span.to(view.span)),
        );
        if step.writes {
            return Err(invalid(view.span, "a view can be read, but not written"));
        }
        Ok((vec![step], columns))
    }

    pub(super) fn clauses(&mut self, clauses: &[Clause]) -> Result<Vec<Step>> {
        let mut steps = Vec::new();
        clauses.iter().try_for_each(|clause| self.clause(clause, false, &mut steps))?;
        Ok(steps)
    }

    fn clause(&mut self, clause: &Clause, alone: bool, steps: &mut Vec<Step>) -> Result<()> {
        self.context.budget.tick(self.scope.width / 8)?;
        let (first, mut updates) = (steps.len(), Vec::new());
        match &clause.kind {
            ClauseKind::Match { optional: false, patterns, filter } => {
                steps.extend(self.patterns(patterns, filter.as_ref())?);
            }
            ClauseKind::Match { optional: true, patterns, filter } => {
                steps.push(self.optional_match(patterns, filter.as_ref())?);
            }
            ClauseKind::Unwind { list, variable } => {
                let (items, ty) = self.expr(list)?;
                let is_list = ty.is_only(crate::functions::Types::LIST);
                let slot =
                    self.declare(variable, if is_list { Ty::of(ty.items) } else { Ty::ANY })?;
                steps.push(Step::new(
                    Op::Unwind(items, slot),
                    self.scope.width,
                    self.quote(list.span.to(clause.span)),
                ));
            }
            ClauseKind::With { projection, filter } => {
                self.projection(projection, clause, filter.as_ref(), steps)?
            }
            ClauseKind::Return(projection) => self.projection(projection, clause, None, steps)?,
            ClauseKind::Call(call) => self.call(call, alone, steps)?,
            ClauseKind::Subquery { optional, imports, query } => {
                steps.push(self.call_subquery(query, imports, *optional)?)
            }
            ClauseKind::Merge { pattern, on_create, on_match } => {
                steps.push(self.merge(pattern, [on_create, on_match], clause.span)?);
            }
            ClauseKind::Foreach { variable, list, body } => {
                steps.push(self.foreach(variable, list, body)?)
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
        let is_blind = !updates.is_empty() && creates_blindly(&updates);
        let follows_blind = std::mem::replace(&mut self.scope.created_blindly, is_blind);
        match steps.last_mut() {
            _ if updates.is_empty() => {}
            // A script of many CREATEs would otherwise copy its ever wider row for each.
            Some(Step { op: Op::Update(before), width, span, .. }) if follows_blind && is_blind => {
                before.extend(updates);
                *width = self.scope.width;
                *span = span.map(|span| span.to(clause.span));
            }
            _ => steps.push(Step::new(
                Op::Update(updates),
                self.scope.width,
                self.quote(clause.span),
            )),
        }
        steps[first..].iter_mut().for_each(|step| step.span = Some(clause.span));
        Ok(())
    }

    fn optional_match(
        &mut self,
        patterns: &[ast::Pattern],
        filter: Option<&ast::Expr>,
    ) -> Result<Step> {
        let (steps, inner) =
            self.nested(Visible::All, |binder| binder.patterns(patterns, filter))?;
        let start = self.scope.width;
        let variables = inner.variables.into_iter();
        self.scope.variables.extend(variables.map(|(name, (slot, ty))| (name, (start + slot, ty))));
        self.scope.width += inner.width;
        Ok(Step::new(
            Op::Apply(Source::Subquery(self.finish(steps)), Join::Optional),
            self.scope.width,
            "",
        ))
    }

    fn call_subquery(
        &mut self,
        query: &ast::Query,
        imports: &Imports,
        optional: bool,
    ) -> Result<Step> {
        if let Imports::Named(names) = imports {
            names.iter().try_for_each(|name| self.variable(&name.text, name.span).map(drop))?;
        }
        let (plan, columns) = self.query(query, Ending::Statement, imports)?;
        for (text, ty) in &columns {
            let name = Name { text: text.clone(), span: query.span };
            let hint = "a subquery must RETURN new names: use AS";
            self.declare(&name, *ty).map_err(|_| already_bound(&name).with_hint(hint))?;
        }
        Ok(Step::new(
            Op::Apply(Source::Subquery(plan), call::join(&columns, optional)),
            self.scope.width,
            "",
        ))
    }
}

/// Whether these only create, and look for no pattern that one of them might have made.
fn creates_blindly(updates: &[Update]) -> bool {
    updates.iter().all(|update| match update {
        Update::CreateNode { properties, .. } | Update::CreateEdge { properties, .. } => {
            let mut looks = false;
            properties
                .iter()
                .for_each(|map| map.walk(&mut |e, _| looks |= matches!(e, Expr::Subquery { .. })));
            !looks
        }
        Update::Let(..) => true,
        _ => false,
    })
}

/// Puts a later part of a `UNION` in the order of the first part's columns, and widens their types.
fn align(columns: &mut Columns, own: &Columns, part: &SingleQuery) -> Result<Step> {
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
    Ok(Step::new(Op::Project(exprs), columns.len(), ""))
}
