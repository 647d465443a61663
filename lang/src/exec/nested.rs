//! Evaluates the expressions that loop over a list or run a subquery.

use std::sync::Arc;

use chronicle_engine::Value;
use chronicle_grammar::ast::{Quantifier, SubqueryKind};

use super::{Executor, Halt, into_result};
use crate::Result;
use crate::expr::Expr;
use crate::plan::Plan;

impl Executor<'_> {
    /// Evaluates the list that a loop goes over. As in Neo4j, a value that is not a list counts as
    /// a list of one. `None` stands for null.
    fn items(&self, list: &Expr, row: &[Value]) -> Result<Option<Arc<[Value]>>> {
        Ok(match self.eval(list, row)? {
            Value::List(items) => Some(items),
            Value::Null => None,
            one => Some([one].into()),
        })
    }

    pub(super) fn comprehension(
        &self,
        list: &Expr,
        filter: &Expr,
        map: &Expr,
        row: &[Value],
    ) -> Result<Value> {
        let Some(items) = self.items(list, row)? else { return Ok(Value::Null) };
        let (inner, mut reservation, mut kept) = (self.within(row), self.reservation(), Vec::new());
        for item in items.chunks(1) {
            self.run.budget.tick(1)?;
            if inner.truth(filter, item)? == Some(true) {
                kept.push(inner.eval(map, item)?);
                reservation.grew(1, |size| size.add(&kept))?;
            }
        }
        self.run.budget.built(kept.into())
    }

    pub(super) fn quantified(
        &self,
        quantifier: Quantifier,
        list: &Expr,
        filter: &Expr,
        row: &[Value],
    ) -> Result<Option<bool>> {
        let Some(items) = self.items(list, row)? else { return Ok(None) };
        let (inner, mut met, mut unknown) = (self.within(row), false, false);
        for item in items.chunks(1) {
            self.run.budget.tick(1)?;
            match (quantifier, inner.truth(filter, item)?) {
                (_, None) => unknown = true,
                (Quantifier::Any, Some(true)) => return Ok(Some(true)),
                (Quantifier::All, Some(false)) | (Quantifier::None, Some(true)) => {
                    return Ok(Some(false));
                }
                (Quantifier::Single, Some(true)) if met => return Ok(Some(false)),
                (_, Some(truth)) => met |= truth,
            }
        }
        Ok((!unknown).then_some(match quantifier {
            Quantifier::All | Quantifier::None => true,
            Quantifier::Any | Quantifier::Single => met,
        }))
    }

    pub(super) fn reduce(
        &self,
        initial: &Expr,
        list: &Expr,
        step: &Expr,
        row: &[Value],
    ) -> Result<Value> {
        let mut total = self.eval(initial, row)?;
        let Some(items) = self.items(list, row)? else { return Ok(Value::Null) };
        let (inner, mut reservation) = (self.within(row), self.reservation());
        for item in items.iter() {
            self.run.budget.tick(1)?;
            total = inner.eval(step, &[total, item.clone()])?;
            reservation.grew(0, |size| size.add([&total]))?;
        }
        Ok(total)
    }

    pub(super) fn subquery(&self, kind: SubqueryKind, plan: &Plan, row: &[Value]) -> Result<Value> {
        self.value_once(plan, row, || match (&plan.counted, kind) {
            (Some(factors), SubqueryKind::Exists) => {
                Ok((self.count_rows(factors, true, row)? > 0).into())
            }
            (Some(factors), SubqueryKind::Count) => {
                Ok(self.count_rows(factors, false, row)?.into())
            }
            _ => self.run_subquery(kind, plan, row),
        })
    }

    fn run_subquery(&self, kind: SubqueryKind, plan: &Plan, row: &[Value]) -> Result<Value> {
        let (mut count, mut items, mut reservation) = (0, Vec::new(), self.reservation());
        into_result(self.within(row).run(plan, &mut |batch| {
            count += batch.len();
            match kind {
                SubqueryKind::Exists => Err(Halt::Enough),
                SubqueryKind::Count => Ok(()),
                SubqueryKind::Collect => {
                    items.extend(batch.rows().filter_map(|row| row.first().cloned()));
                    Ok(reservation.grew(batch.len(), |size| size.add(&items))?)
                }
            }
        }))?;
        match kind {
            SubqueryKind::Exists => Ok((count > 0).into()),
            SubqueryKind::Count => Ok((count as i64).into()),
            SubqueryKind::Collect => self.run.budget.built(items.into()),
        }
    }
}
