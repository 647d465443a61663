//! Binds the clauses that load data, which are `LOAD CSV` and `CALL { } IN TRANSACTIONS`.

use chronicle_engine::Value;
use chronicle_grammar::ast::{self, Name};

use super::expr::Typed;
use super::{Binder, Ty, Visible, invalid};
use crate::Result;
use crate::expr::{Batching, CsvSource, Expr, Join};
use crate::functions::Types;
use crate::logical::{LogicalOp, Operator, Source};

const DEFAULT_BATCH_ROWS: i64 = 1000;

pub(super) fn is_batched(operator: &Operator) -> bool {
    matches!(operator.op, LogicalOp::Apply(Source::Batched(..), _))
}

impl Binder<'_> {
    pub(super) fn load_csv(
        &mut self,
        address: &ast::Expr,
        has_headers: bool,
        variable: &Name,
        delimiter: Option<char>,
    ) -> Result<Operator> {
        let detail = self.quote(address.span);
        let source =
            CsvSource { address: self.typed(address, Types::STRING)?.0, has_headers, delimiter };
        let ty = if has_headers { Ty::of(Types::MAP) } else { Ty::list_of(Types::STRING) };
        self.declare(variable, ty)?;
        self.scope.add_csv_slots();
        let op = LogicalOp::Apply(Source::Csv(Box::new(source)), Join::Each);
        Ok(Operator::new(op, self.scope.width, detail))
    }

    /// Binds `linenumber()` or `file()`, which are null unless a `LOAD CSV` gave the row.
    pub(super) fn csv_function(&mut self, name: &str) -> Option<Typed> {
        let (offset, types) = match name {
            "linenumber" => (0, Types::INTEGER),
            "file" => (1, Types::STRING),
            _ => return None,
        };
        Some((self.read_csv_slot(offset).unwrap_or(Expr::Const(Value::Null)), Ty::of(types)))
    }

    /// Binds `IN TRANSACTIONS`, which follows the operators in `before`, and declares its status.
    pub(super) fn batching(
        &mut self,
        written: &ast::Batching,
        before: &[Operator],
    ) -> Result<Batching> {
        let refused =
            |place| invalid(written.span, format!("IN TRANSACTIONS cannot be used {place}"));
        if self.is_stored {
            return Err(refused("in a stored query"));
        } else if self.outer.len() > 1 {
            return Err(refused("inside a subquery"));
        } else if before.iter().any(|operator| operator.writes && !is_batched(operator)) {
            return Err(refused("after a clause that writes")
                .with_hint("move that clause into the subquery, or into a statement of its own"));
        }
        if let Some(concurrency) = &written.concurrency {
            self.setting(concurrency)?;
        }
        let mut rows = Expr::Const(DEFAULT_BATCH_ROWS.into());
        if let Some(size) = &written.rows {
            rows = self.setting(size)?;
            if matches!(rows, Expr::Const(Value::Int(..=0))) {
                return Err(invalid(size.span, "a transaction takes at least one row"));
            }
        }
        if let Some(status) = &written.status {
            self.declare(status, Ty::of(Types::MAP))?;
        }
        Ok(Batching { rows, on_error: written.on_error, reports_status: written.status.is_some() })
    }

    fn setting(&mut self, written: &ast::Expr) -> Result<Expr> {
        let ((expr, _), _) = self.nested(Visible::All, |b| b.typed(written, Types::INTEGER))?;
        match expr.reads(1).is_empty() {
            true => Ok(expr),
            false => Err(invalid(written.span, "this number cannot depend on the rows")),
        }
    }
}
