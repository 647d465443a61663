//! Binds a `CALL` of a procedure or a stored query.

use std::sync::Arc;

use chronicle_engine::Value;
use chronicle_grammar::ast::{
    self, Call, Imports, Name, Parameter, PredicateOp, QueryDefinition, Shown, Yields,
};

use super::scope::already_bound;
use super::{Binder, Ending, Ty, invalid};
use crate::expr::{Condition, Expr, Formal, Join, Slot, StoredQuery};
use crate::functions::Types;
use crate::host::stored::{self, Stored};
use crate::logical::{LogicalOp, Operator, Source};
use crate::{Error, ErrorKind, Result};

/// Calls between stored queries may be nested at most this deep.
const MAX_CALL_DEPTH: usize = 32;

impl Binder<'_> {
    /// Binds a `CALL`. If it is `alone` in its query and has no `YIELD`, it yields every column.
    pub(super) fn call(
        &mut self,
        call: &Call,
        alone: bool,
        operators: &mut Vec<Operator>,
    ) -> Result<()> {
        let (source, columns) = self.source(call)?;
        let start = self.scope.width;
        self.scope.width += columns.len();
        let yielded: Vec<(Name, &str)> = match &call.yields {
            Yields::Items(items) => {
                items.iter().map(|i| (i.variable.clone(), &*i.column.text)).collect()
            }
            Yields::Nothing if !alone && !columns.is_empty() => {
                let names: Vec<&str> = columns.iter().map(|(name, _)| &**name).collect();
                return Err(invalid(call.name.span, "within a query, CALL needs YIELD")
                    .with_hint(format!("add YIELD {}", names.join(", "))));
            }
            Yields::Nothing | Yields::All => columns
                .iter()
                .map(|(c, _)| (Name { text: c.clone(), span: call.name.span }, &**c))
                .collect(),
        };
        for (variable, column) in yielded {
            let names = || columns.iter().map(|(name, _)| &**name);
            let Some(at) = names().position(|name| name == column) else {
                return Err(invalid(
                    variable.span,
                    format!("`{}` has no column `{column}`", call.name.text),
                )
                .with_hint(format!("it gives: {}", names().collect::<Vec<_>>().join(", "))));
            };
            if self
                .scope
                .variables
                .insert(variable.text.clone(), (start + at, columns[at].1))
                .is_some()
            {
                return Err(already_bound(&variable)
                    .with_hint(format!("rename it: YIELD {column} AS other")));
            }
        }
        let op = LogicalOp::Apply(source, join(&columns, call.optional));
        operators.push(Operator::new(op, self.scope.width, &call.name.text));
        let column = |wanted: &str| Some(start + columns.iter().position(|(c, _)| c == wanted)?);
        let mut filters = Vec::from_iter(self.shown(&call.shown, column));
        filters.extend(self.conditions(call.filter.as_ref())?);
        operators.extend(Operator::filter(filters, self.scope.width));
        Ok(())
    }

    /// Returns the condition that keeps the rows which a `SHOW` asks for.
    fn shown(&self, shown: &Shown, column: impl Fn(&str) -> Option<Slot>) -> Option<Condition> {
        let (name, values): (&str, Value) = match shown {
            Shown::All => return None,
            Shown::OfTypes(types) => ("type", types.iter().copied().collect()),
            Shown::BuiltInFunctions | Shown::UserFunctions => {
                ("name", self.context.host.functions.values().map(|it| it.name()).collect())
            }
        };
        let pair = Box::new([Expr::Slot(column(name)?), Expr::Const(values)]);
        let is_listed = Expr::Predicate(PredicateOp::In, pair);
        let is_negated = *shown == Shown::BuiltInFunctions;
        let expr = if is_negated { Expr::Not(Box::new(is_listed)) } else { is_listed };
        Some(Condition { expr, text: format!("{name} is of the kind shown") })
    }

    fn source(&mut self, call: &Call) -> Result<(Source, Vec<(String, Ty)>)> {
        let (host, name) = (self.context.host, &call.name);
        if let Some(query) = stored::find(host, self.graph, &name.text, self.is_builtin)? {
            let query = self.stored(&query).map_err(|error| error.at(name.span))?;
            let arguments = self.arguments(call, &query.formals)?;
            let columns = query.columns.iter().map(|column| (column.clone(), Ty::ANY)).collect();
            Ok((Source::Stored(query, arguments), columns))
        } else if let Some(procedure) = host.procedure(&name.text) {
            let formals = self.callee("").formals(&procedure.signature.parameters)?;
            let arguments = self.arguments(call, &formals)?;
            let columns = procedure.signature.columns.iter();
            let columns =
                columns.map(|c| (c.name.text.clone(), Ty::of(Types::from(&c.declared)))).collect();
            Ok((Source::Procedure(procedure, formals, arguments), columns))
        } else {
            let (queries, procedures) = (stored::all(host, self.graph)?, host.all_procedures());
            let known =
                queries.iter().map(|query| &*query.name).chain(procedures.iter().map(|p| p.name()));
            let message = format!("unknown procedure or stored query `{}`", name.text);
            Err(Error::new(ErrorKind::ProcedureError, message)
                .at(name.span)
                .with_hint("SHOW QUERIES and SHOW PROCEDURES list them")
                .suggesting(&name.text, known))
        }
    }

    fn arguments(&mut self, call: &Call, formals: &[Formal]) -> Result<Vec<Option<Expr>>> {
        let Some(given) = &call.arguments else {
            return formals.iter().map(|formal| self.by_name(formal, call.name.span)).collect();
        };
        let missing = formals.iter().skip(given.len()).find(|formal| formal.default.is_none());
        let problem = match missing {
            Some(formal) => format!("needs a value for `{}`", formal.name),
            None if given.len() > formals.len() => {
                format!("takes at most {} arguments", formals.len())
            }
            None => return given.iter().map(|argument| Ok(Some(self.expr(argument)?.0))).collect(),
        };
        let names: Vec<&str> = formals.iter().map(|formal| &*formal.name).collect();
        Err(invalid(call.name.span, format!("`{}` {problem}", call.name.text)).with_hint(format!(
            "{}({})",
            call.name.text,
            names.join(", ")
        )))
    }

    /// Binds an argument of a `CALL` without parentheses to the query parameter of the same name.
    /// Returns `None` if the default applies.
    fn by_name(&mut self, formal: &Formal, span: ast::Span) -> Result<Option<Expr>> {
        let is_given = match self.is_stored {
            true => self.parameters.contains_key(&formal.name),
            false => self.context.given.contains_key(&*formal.name),
        };
        if formal.default.is_some() {
            self.assumed.push((formal.name.clone(), is_given));
        }
        (is_given || formal.default.is_none())
            .then(|| self.parameter(&formal.name, span))
            .transpose()
    }

    /// Returns a new binder for a stored query or a signature, which sees only the parameters that
    /// it declares.
    fn callee<'t>(&'t self, text: &'t str) -> Binder<'t> {
        Binder::new(self.context, self.graph, self.catalog, self.shared, text)
    }

    fn stored(&self, query: &Stored) -> Result<Arc<StoredQuery>> {
        let key = (query.name.clone(), query.builtin);
        if let Some(bound) = self.shared.bound.borrow().get(&key) {
            return Ok(Arc::clone(bound));
        } else if self.shared.calling.borrow().contains(&key) {
            let message = format!("stored query `{}` would call itself", query.name);
            return Err(Error::new(ErrorKind::SemanticError, message));
        } else if self.shared.calling.borrow().len() >= MAX_CALL_DEPTH {
            let message =
                format!("stored queries can call one another at most {MAX_CALL_DEPTH} deep");
            return Err(Error::new(ErrorKind::LimitExceeded, message));
        }
        let mut binder = Binder { is_builtin: query.builtin, ..self.callee(&query.source) };
        let bound =
            Arc::new(binder.definition(&query.parse()?).map_err(|error| query.locate(error))?);
        self.shared.bound.borrow_mut().insert(key, Arc::clone(&bound));
        Ok(bound)
    }

    pub(super) fn definition(&mut self, definition: &QueryDefinition) -> Result<StoredQuery> {
        let name = definition.name.text.clone();
        self.shared.calling.borrow_mut().push((name.clone(), self.is_builtin));
        let formals = self.formals(&definition.parameters)?;
        let (plan, columns) = self.query(&definition.body, Ending::Statement, &Imports::All)?;
        self.shared.calling.borrow_mut().pop();
        Ok(StoredQuery {
            name,
            formals,
            columns: columns.into_iter().map(|(name, _)| name).collect(),
            writes: plan.writes(),
            body: self.shared.add_subplan(plan),
        })
    }

    /// Declares the parameters. The default of each can use the parameters before it.
    fn formals(&mut self, parameters: &[Parameter]) -> Result<Arc<[Formal]>> {
        self.is_stored = true;
        let formals = parameters.iter().map(|Parameter { name, declared, default }| {
            let default = default.as_ref().map(|default| self.expr(default)).transpose()?;
            if self.parameters.insert(name.text.clone(), name.span).is_some() {
                return Err(invalid(
                    name.span,
                    format!("there are two parameters named `{}`", name.text),
                ));
            }
            Ok(Formal {
                name: name.text.clone(),
                declared: declared.clone(),
                default: default.map(|d| d.0),
            })
        });
        formals.collect()
    }
}

pub(super) fn join(columns: &[(String, Ty)], optional: bool) -> Join {
    match (columns, optional) {
        ([], _) => Join::Unit,
        (_, true) => Join::Optional,
        (_, false) => Join::Each,
    }
}
