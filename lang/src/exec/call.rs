//! Runs subqueries, stored queries and procedures, and opens views.

use chronicle_engine::Value;
use chronicle_grammar::ast::Type;

use super::{Bindings, Executor, Flow, Halt};
use crate::budget::{Meter, SizeCounter};
use crate::expr::{Expr, Formal};
use crate::host::{Context, Procedure, ViewFactory};
use crate::plan::Source;
use crate::{Error, ErrorKind, Result, functions};

impl Executor<'_> {
    /// Runs `source` for `row`, and calls `each` with every row that it produces.
    pub(super) fn call(
        &self,
        source: &Source,
        row: &[Value],
        each: &mut dyn FnMut(&[Value]) -> Flow,
    ) -> Flow {
        match source {
            Source::Csv(source) => self.load_csv(source, row, each),
            Source::Subquery(plan) | Source::Batched(plan, _) => {
                self.within(row).run(plan, &mut |batch| batch.rows().try_for_each(&mut *each))
            }
            Source::Stored(query, arguments) => {
                let arguments = self.arguments(&query.name, &query.formals, arguments, row)?;
                let inner = Executor { bindings: Bindings::new(&arguments), ..*self };
                let mut is_callers = false;
                let flow = inner.run(self.run.subplan(query.body), &mut |batch| {
                    batch.rows().try_for_each(&mut *each).inspect_err(|_| is_callers = true)
                });
                flow.map_err(|halt| match halt {
                    Halt::Failed(error) if !is_callers => error.in_query(&query.name, None).into(),
                    other => other,
                })
            }
            Source::Procedure(procedure, formals, arguments) => {
                let arguments = self.arguments(procedure.name(), formals, arguments, row)?;
                let rows = self.procedure_rows(procedure, &arguments)?;
                // The rows stay in memory while the steps after this one run.
                let mut size = SizeCounter::default();
                size.add(rows.iter().flatten());
                let _held = self.run.budget.hold(size.bytes + size_of_val(&rows[..]))?;
                rows.into_iter().try_for_each(|row| {
                    let row = row.into_iter().map(|value| self.run.budget.made(value));
                    each(&row.collect::<Result<Vec<_>>>()?)
                })
            }
        }
    }

    /// Runs a procedure. The memory that it has charged is released when it returns.
    fn procedure_rows(
        &self,
        procedure: &Procedure,
        arguments: &[Value],
    ) -> Result<Vec<Vec<Value>>> {
        let rows = self.with_context(|context| procedure.call(context, arguments))?;
        self.run.budget.check().map(|()| rows)
    }

    fn with_context<T>(&self, work: impl FnOnce(&Context) -> T) -> T {
        let Self { graph, snapshot, run, .. } = *self;
        work(&Context {
            graph,
            snapshot,
            subgraph: run.subgraph,
            host: run.host,
            meter: &Meter::new(&run.budget),
        })
    }

    /// Evaluates arguments on `row`, fills in defaults, and checks their types.
    pub(super) fn arguments(
        &self,
        callee: &str,
        formals: &[Formal],
        given: &[Option<Expr>],
        row: &[Value],
    ) -> Result<Vec<Value>> {
        let mut values = Vec::with_capacity(formals.len());
        for (at, formal) in formals.iter().enumerate() {
            let value = match (given.get(at), &formal.default) {
                (Some(Some(expr)), _) => self.eval(expr, row)?,
                (_, Some(default)) => {
                    Executor { bindings: Bindings::new(&values), ..*self }.eval(default, &[])?
                }
                (_, None) => {
                    let message = format!("`{callee}` needs a value for `{}`", formal.name);
                    return Err(Error::new(ErrorKind::ParameterMissing, message));
                }
            };
            values.push(self.conform(value, &formal.declared, callee, &formal.name)?);
        }
        Ok(values)
    }

    /// Checks an argument against its declared type. An integer is converted where a float is
    /// declared. A string is converted where a date, time or duration is declared, because JSON has
    /// no such types.
    pub(super) fn conform(
        &self,
        value: Value,
        declared: &Type,
        callee: &str,
        name: &str,
    ) -> Result<Value> {
        if functions::conforms(&value, declared) {
            return Ok(value);
        }
        let wanted = if let Type::NotNull(inner) = declared { inner } else { declared };
        let conversion = match (&value, wanted) {
            (Value::Int(_), Type::Float) => functions::find("toFloat"),
            (Value::Str(_), Type::Date) => functions::find("date"),
            (Value::Str(_), Type::LocalTime) => functions::find("localtime"),
            (Value::Str(_), Type::Time) => functions::find("time"),
            (Value::Str(_), Type::LocalDateTime) => functions::find("localdatetime"),
            (Value::Str(_), Type::DateTime) => functions::find("datetime"),
            (Value::Str(_), Type::Duration) => functions::find("duration"),
            _ => None,
        };
        let Some(conversion) = conversion else {
            let found = value.type_name();
            let message = format!("`{name}` of `{callee}` must be {declared}, not {found}");
            return Err(Error::new(ErrorKind::TypeError, message));
        };
        conversion.call(&[value], &self.run.env())
    }

    /// Runs `work` on a view, or on the graph in use if the host makes none for these arguments.
    pub fn in_view(
        &self,
        view: &ViewFactory,
        arguments: &[Value],
        work: impl FnOnce(&Executor) -> Flow,
    ) -> Flow {
        match self.with_context(|context| self.run.views.open(view, context, arguments))? {
            Some(view) => {
                work(&Executor { graph: &view.over(self.run.unviewed(self.snapshot)), ..*self })
            }
            None => work(self),
        }
    }
}
