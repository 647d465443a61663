//! Evaluates an expression for many nodes or relationships at once.
//!
//! The store reads one property of many entities several times faster than it reads them one by one.
//! Like `numbers`, this reports no errors. Where it has no answer, the caller evaluates the
//! expression in the normal way.

use chronicle_engine::{Edge, Entities, Name, NodeId, Number, Value};
use chronicle_grammar::ast::ComparisonOp;

use super::batch::put;
use super::numbers::{MAX_DEPTH, compare};
use super::{Batch, Executor, Flow, Out};
use crate::Result;
use crate::expr::{Callee, Expr, LabelTest, Slot};
use crate::functions::operators;
use crate::plan::Hop;

/// Fewer rows than this are handled one by one.
pub(super) const MIN_ROWS: usize = 4;
/// Filters are applied to at most this many candidates at a time.
pub(super) const MAX_CANDIDATES: usize = 256;

/// Stands for rows that differ only in one node, one relationship or both.
#[derive(Default)]
struct Candidates {
    node: Option<Slot>,
    nodes: Vec<NodeId>,
    edge: Option<Slot>,
    edges: Vec<Edge>,
}

impl Candidates {
    fn len(&self) -> usize {
        self.nodes.len().max(self.edges.len())
    }

    /// Returns the entities and the key, if `expr` is a property of the candidates.
    fn property(&self, expr: &Expr) -> Option<(Entities<'_>, Name)> {
        let (slot, key) = expr.as_property()?;
        let of = match Some(slot) {
            slot if slot == self.node => Entities::Nodes(&self.nodes),
            slot if slot == self.edge => Entities::Edges(&self.edges),
            _ => return None,
        };
        Some((of, key.name?))
    }
}

/// The values of an expression for some candidates.
enum Column {
    Same(Number),
    Each(Vec<Number>),
}

impl Column {
    #[inline(always)]
    fn get(&self, at: usize) -> Number {
        match self {
            Self::Same(number) => *number,
            Self::Each(numbers) => numbers[at],
        }
    }

    fn is_unknown(&self) -> bool {
        matches!(self, Self::Same(number) if number.is_none())
    }

    #[inline]
    fn combine(self, other: Self, op: impl Fn(Number, Number) -> Number) -> Self {
        match (self, other) {
            (Self::Same(a), Self::Same(b)) => Self::Same(op(a, b)),
            (Self::Same(a), Self::Each(mut all)) => {
                all.iter_mut().for_each(|b| *b = op(a, *b));
                Self::Each(all)
            }
            (Self::Each(mut all), other) => {
                all.iter_mut().enumerate().for_each(|(at, a)| *a = op(*a, other.get(at)));
                Self::Each(all)
            }
        }
    }
}

/// Cuts items into pieces. The first are small, in case the query needs only a few rows.
fn pieces<T>(mut items: &[T]) -> impl Iterator<Item = &[T]> {
    let sizes = [16, 64].into_iter().chain(std::iter::repeat(MAX_CANDIDATES));
    sizes
        .map_while(move |size| items.split_off(..size.min(items.len())).filter(|it| !it.is_empty()))
}

/// Removes the items whose verdict is false.
fn remove_failed<T>(items: &mut Vec<T>, verdicts: &[Option<bool>]) {
    let mut verdicts = verdicts.iter();
    items.retain(|_| verdicts.next() != Some(&Some(false)));
}

/// Whether it may be worth applying the step's filters to this many candidates at once.
fn is_worth_sifting(count: usize, out: &Out) -> bool {
    let first = out.filters().first().map(|filter| &filter.expr);
    count >= MIN_ROWS && matches!(first, Some(Expr::Comparison(..) | Expr::HasLabels(..)))
}

/// Puts an edge and its far end into a row.
#[inline(always)]
pub(super) fn put_edge(hop: &Hop, from: NodeId, row: &mut [Value], edge: &Edge) {
    put(&mut row[hop.edge], *edge);
    put(&mut row[hop.to], edge.other(from));
}

impl Executor<'_> {
    /// Emits the row once with each of these nodes in `slot`.
    pub(super) fn emit_nodes(&self, slot: Slot, nodes: &[NodeId], out: &mut Out) -> Flow {
        let fill = |row: &mut [Value], node: &NodeId| put(&mut row[slot], *node);
        if !is_worth_sifting(nodes.len(), out) {
            return out.emit_each(nodes, 0, fill);
        }
        pieces(nodes).try_for_each(|nodes| {
            let mut found =
                Candidates { node: Some(slot), nodes: nodes.to_vec(), ..Candidates::default() };
            let passed = self.sift(&mut found, out)?;
            out.emit_each(&found.nodes, passed, fill)
        })
    }

    /// Emits the row once with each of these edges of `from`.
    pub(super) fn emit_edges(&self, hop: &Hop, from: NodeId, all: &[Edge], out: &mut Out) -> Flow {
        let fill = |row: &mut [Value], edge: &Edge| put_edge(hop, from, row, edge);
        if !is_worth_sifting(all.len(), out) {
            return out.emit_each(all, 0, fill);
        }
        pieces(all).try_for_each(|edges| {
            let mut found = Candidates {
                node: Some(hop.to),
                nodes: edges.iter().map(|edge| edge.other(from)).collect(),
                edge: Some(hop.edge),
                edges: edges.to_vec(),
            };
            let passed = self.sift(&mut found, out)?;
            out.emit_each(&found.edges, passed, fill)
        })
    }

    /// Removes candidates that fail the step's filters, and returns how many of the first filters
    /// all the others are known to pass. It stops at a filter that it cannot decide for them all, so
    /// it hides no error of that one.
    fn sift(&self, found: &mut Candidates, out: &Out) -> Result<usize> {
        let mut verdicts = Vec::with_capacity(found.len());
        for (at, filter) in out.filters().iter().enumerate() {
            verdicts.clear();
            if self.judge(&filter.expr, found, &out.row, &mut verdicts).is_none() {
                return Ok(at);
            }
            if verdicts.contains(&Some(false)) {
                remove_failed(&mut found.nodes, &verdicts);
                remove_failed(&mut found.edges, &verdicts);
                self.run.budget.tick(verdicts.len() - found.len())?;
            }
            if verdicts.contains(&None) {
                return Ok(at);
            }
        }
        Ok(out.filters().len())
    }

    /// Appends a condition's result for each candidate, or `None` where that is not known. It
    /// returns `None` for a kind of condition that it does not handle.
    fn judge(
        &self,
        condition: &Expr,
        found: &Candidates,
        row: &[Value],
        verdicts: &mut Vec<Option<bool>>,
    ) -> Option<()> {
        let (left, op, right) = match condition {
            Expr::HasLabels(of, LabelTest::Is(label)) if of.as_slot()? == found.node? => {
                let label = label.name?;
                verdicts.extend(found.nodes.iter().map(|it| self.graph.has_label(*it, label).ok()));
                return Some(());
            }
            Expr::Comparison(left, rest) if let [(op, right)] = &rest[..] => (&**left, *op, right),
            _ => return None,
        };
        let constant = match right {
            Expr::Const(value) => Some(value),
            Expr::Parameter(at) => Some(&self.bindings.parameters[*at]),
            _ => None,
        };
        if let (Some(Value::Str(text)), ComparisonOp::Equal | ComparisonOp::NotEqual) =
            (constant, op)
        {
            let (of, key) = found.property(left)?;
            self.graph.equal_texts(of, key, text, verdicts);
            verdicts.iter_mut().flatten().for_each(|it| *it ^= op == ComparisonOp::NotEqual);
            return Some(());
        }
        let known =
            |expr| Some(self.column(expr, found, row, MAX_DEPTH)).filter(|it| !it.is_unknown());
        let (right, left) = (known(right)?, known(left)?);
        verdicts.extend((0..found.len()).map(|at| compare(left.get(at), op, right.get(at))));
        Some(())
    }

    /// Returns what [`Self::number`] gives for each row. If `only` is given, the expression reads no
    /// other slot.
    pub(super) fn numbers(&self, expr: &Expr, only: Option<Slot>, batch: &Batch) -> Vec<Number> {
        let one_by_one = || batch.rows().map(|row| self.number(expr, row)).collect();
        let Some(slot) = only.filter(|_| batch.len() >= MIN_ROWS) else { return one_by_one() };
        let (mut found, first) = (Candidates::default(), batch.row(0));
        match first[slot] {
            Value::Node(_) => (found.node, found.nodes) = (only, Vec::with_capacity(batch.len())),
            Value::Edge(_) => (found.edge, found.edges) = (only, Vec::with_capacity(batch.len())),
            _ => return one_by_one(),
        }
        let mut places = Vec::with_capacity(batch.len());
        places.extend(batch.rows().map(|row| match &row[slot] {
            Value::Node(node) if found.node.is_some() => {
                if found.nodes.last() != Some(node) {
                    found.nodes.push(*node);
                }
                Some(found.nodes.len() as u32 - 1)
            }
            Value::Edge(edge) if found.edge.is_some() => {
                found.edges.push(*edge);
                Some(found.edges.len() as u32 - 1)
            }
            _ => None,
        }));
        match self.column(expr, &found, first, MAX_DEPTH) {
            Column::Each(numbers) if numbers.len() == batch.len() => numbers,
            column => {
                let number = |(at, place): (usize, Option<u32>)| match place {
                    Some(place) => column.get(place as usize),
                    None => self.number(expr, batch.row(at)),
                };
                places.into_iter().enumerate().map(number).collect()
            }
        }
    }

    fn column(&self, expr: &Expr, found: &Candidates, row: &[Value], depth: u8) -> Column {
        if let Some((of, key)) = found.property(expr) {
            let mut numbers = Vec::new();
            self.graph.numbers(of, key, &mut numbers);
            return Column::Each(numbers);
        }
        let operand = |expr| self.column(expr, found, row, depth - 1);
        match expr {
            Expr::Arithmetic(first, rest, _) if depth > 0 => {
                let mut result = operand(first);
                for (op, right) in rest {
                    if result.is_unknown() {
                        break;
                    }
                    result =
                        result.combine(operand(right), |a, b| operators::on_numbers(*op, a, b));
                }
                result
            }
            Expr::Call(Callee::Pure(function), arguments, _)
                if let (Some(function), [only], 1..) =
                    (function.of_float, &arguments[..], depth) =>
            {
                operand(only).combine(Column::Same(Number::NONE), |argument, _| {
                    argument.as_float().map_or(Number::NONE, |argument| function(argument).into())
                })
            }
            _ => Column::Same(self.number_within(expr, row, 0)),
        }
    }
}
