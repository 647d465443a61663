//! Projects a batch one column at a time, if the projection only passes on variables and reads their
//! properties. The store keeps records by column, so that finds each column once for many rows.

use chronicle_engine::{Entities, Name, Value};

use super::batch::MAX_BYTES;
use super::columns::MIN_ROWS;
use super::{Batch, Executor, Halt, Sink};
use crate::budget::VALUE_BYTES;
use crate::expr::{Expr, Slot};
use crate::plan::{Op, Step};

impl Executor<'_> {
    /// Runs `step` on all of `input` if it can. Otherwise it passes nothing on, and returns false.
    #[inline]
    pub(super) fn project_by_column(
        &self,
        step: &Step,
        input: &Batch,
        next: Sink,
    ) -> Result<bool, Halt> {
        let (Op::Project(exprs), run) = (&step.op, self.run) else { return Ok(false) };
        let is_fit = input.len() >= MIN_ROWS
            && step.filters.is_empty()
            && input.len() * exprs.len() * VALUE_BYTES <= MAX_BYTES.min(run.budget.available() / 8)
            && exprs.iter().all(|expr| expr.as_slot().is_some() || expr.as_property().is_some())
            && exprs.iter().any(|expr| expr.as_property().is_some())
            && self.reads_store()
            && !(run.writes || run.profile.is_some() || run.watch.is_set());
        if is_fit { self.project_columns(exprs, input, next) } else { Ok(false) }
    }

    fn project_columns(&self, exprs: &[Expr], input: &Batch, next: Sink) -> Result<bool, Halt> {
        let (budget, mut output) = (&self.run.budget, Batch::of_nulls(input.len(), exprs.len()));
        let before = budget.allocated();
        for (at, expr) in exprs.iter().enumerate() {
            if let Some((slot, key)) = expr.as_property() {
                let read = |key| self.read_column((input, slot), key, output.column_mut(at));
                if !key.resolve(self.graph).is_some_and(read) {
                    return Ok(false);
                }
                let is_number = |value: &&Value| matches!(value, Value::Int(_) | Value::Float(_));
                output.column(at).filter(|it| !is_number(it)).try_for_each(|it| budget.note(it))?;
            } else if let Some(slot) = expr.as_slot() {
                output.column_mut(at).zip(input.column(slot)).for_each(|(a, b)| *a = b.clone());
            }
            // The memory that is left may hold only smaller batches.
            if budget.allocated().wrapping_sub(before) > budget.available() / 8 {
                return Ok(false);
            }
        }
        let own = input.len() * exprs.len() * VALUE_BYTES;
        budget.tick(input.len())?;
        let _held = budget.hold(own + budget.allocated().wrapping_sub(before))?;
        next(&mut output)?;
        output.clear();
        Ok(true)
    }

    /// Reads a property of the value in one slot of each row, if those are all nodes or all edges.
    fn read_column<'v>(
        &self,
        (input, slot): (&Batch, Slot),
        key: Name,
        places: impl Iterator<Item = &'v mut Value>,
    ) -> bool {
        let mut nodes = Vec::with_capacity(input.len());
        nodes.extend(input.column(slot).map_while(Value::as_node));
        if nodes.len() == input.len() {
            return self.snapshot.short_properties(Entities::Nodes(&nodes), key, places);
        }
        let edge = |value: &Value| if let Value::Edge(edge) = value { Some(*edge) } else { None };
        let edges: Vec<_> = input.column(slot).map_while(edge).collect();
        edges.len() == input.len()
            && self.snapshot.short_properties(Entities::Edges(&edges), key, places)
    }
}

#[cfg(test)]
mod tests {
    use crate::{Database, Map, Options, Value};

    #[test]
    fn columns_hold_what_rows_do() -> crate::Result<()> {
        let (mut random, folder) = (fastrand::Rng::with_seed(3), tempfile::tempdir().unwrap());
        let db = Database::open(folder.path())?;
        let all: [Value; 7] = [
            Value::Null,
            7.into(),
            0.5.into(),
            "short".into(),
            true.into(),
            vec![Value::Int(1)].into(),
            "long".repeat(99).into(),
        ];
        // The first write is merged into blocks, and the later ones stay in the commit log.
        for (rows, kinds) in [(3000, 6), (40, 6), (5, 7)] {
            let mut cell = || all[random.usize(..kinds)].clone();
            let rows = (0..rows).map(|_| Value::map([("a", cell()), ("b", cell())]));
            let parameters = Map::from([("rows".into(), rows.collect())]);
            db.query(
                "UNWIND $rows AS it CREATE (n:p)-[r:r]->(:q) SET n = it, r = it",
                &parameters,
            )?;
            db.query("MATCH (n:p) WHERE id(n) % 500 = 0 SET n.a = id(n)", &Map::new())?;
            for start in [
                "MATCH (x:p)",
                "MATCH (x)",
                "MATCH ()-[x]->()",
                "MATCH (x:p) WITH x ORDER BY x.b, id(x)",
                "MATCH (n:p) OPTIONAL MATCH (n)-[x {a: 7}]->()",
                "MATCH (n:p)-[r]->() UNWIND [n, r, {a: 1}] AS x",
            ] {
                let run = |items: &str, by_column| {
                    let options = Options { by_column, ..Options::default() };
                    let text = format!("{start} RETURN {items}");
                    let columns = db.query_with(&text, &Map::new(), &options)?.take_columns();
                    Ok::<_, crate::Error>(format!("{columns:?}"))
                };
                let by_row = run("coalesce(x.a), x, coalesce(x.b)", false)?;
                assert!(run("x.a, x, x.b", true)? == by_row, "{start}");
            }
        }
        Ok(())
    }
}
