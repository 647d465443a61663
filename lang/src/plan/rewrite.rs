//! Optimises a finished list of steps with named rewrites. No rewrite changes the result of a
//! query.

use chronicle_engine::Graph;
use chronicle_grammar::ast::{Direction, Quantifier};

use super::count::{ignores_duplicates, multiply};
use super::estimate::sides;
use super::hashing::varies;
use super::{Access, Aggregation, Op, Probe, Step, Walk};
use crate::expr::{Condition, Expr, Key, Slot};
use crate::functions::AggregateFunction;
use crate::logical::ShortestPath;

/// Selects which optimisations the planner makes. Tests turn them off and compare the rows.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Rewrites {
    /// Finds nodes by id or through an index, and finds neighbours by their label.
    pub index_seek: bool,
    /// Starts matching a pattern at its cheapest node, instead of following the written order.
    pub join_order: bool,
    /// Checks the conditions on a shortest path during the search for it.
    pub prune_search: bool,
    /// Answers simple counts from the totals that the store maintains.
    pub stored_count: bool,
    /// Sorts and deduplicates only as many rows as a `LIMIT` needs.
    pub top_k: bool,
    /// Reads an index in the order of an `ORDER BY`, so that a query with a `LIMIT` can stop early.
    pub index_order: bool,
    /// Visits each node once when only the distinct end nodes of paths matter.
    pub reach: bool,
    /// Reads a node's grouping keys only once. It also computes an aggregate's argument only once
    /// for consecutive rows that hold the same node.
    pub group_by_node: bool,
    /// Joins on an equality without an index through a hash table. Subqueries, `OPTIONAL MATCH` and
    /// `MERGE` share the table between their runs.
    pub hash_join: bool,
    /// Tests a relationship between two nodes, or its absence, while it finds one of them.
    pub semi_join: bool,
    /// Finds the last node of a cycle by intersecting lists of neighbours.
    pub intersect: bool,
    /// Counts the parts of a pattern that an aggregate does not read, and multiplies the counts.
    pub multiply: bool,
    /// Pairs off the independent parts of a pattern under aggregates that ignore duplicates.
    pub zip: bool,
    /// Continues one search for the shortest paths from one node to many.
    pub share_search: bool,
    /// Runs a subquery again only when a variable that it reads has changed.
    pub run_once: bool,
    /// Shares the starting nodes of a large read between threads.
    pub parallel: bool,
    /// Plans consecutive `MATCH` clauses, and a `WITH ... WHERE` after them, as one pattern.
    pub join_clauses: bool,
    /// Derives a list of values to look up from the branches of an `OR`.
    pub or_to_list: bool,
    /// Scans only the label that has all the edges of a type, where a pattern names no label.
    pub scan_ends: bool,
}

impl Default for Rewrites {
    fn default() -> Self {
        Self::from_bits(u32::MAX)
    }
}

impl Rewrites {
    pub fn from_bits(bits: u32) -> Self {
        let on = |bit: u8| bits >> bit & 1 == 1;
        Self {
            index_seek: on(0),
            join_order: on(1),
            prune_search: on(2),
            stored_count: on(3),
            top_k: on(4),
            index_order: on(5),
            reach: on(6),
            group_by_node: on(7),
            hash_join: on(8),
            semi_join: on(9),
            intersect: on(10),
            multiply: on(11),
            zip: on(12),
            share_search: on(13),
            run_once: on(14),
            parallel: on(15),
            join_clauses: on(16),
            or_to_list: on(17),
            scan_ends: on(18),
        }
    }
}

pub(super) fn rewrite(steps: &mut Vec<Step>, graph: &dyn Graph, rewrites: Rewrites) {
    for at in 0..steps.len() {
        let Some((step, after)) = steps[at..].split_first_mut() else { break };
        match &mut step.op {
            Op::Sort(sort) if rewrites.top_k && step.filters.is_empty() => sort.top = top_k(after),
            Op::Aggregate(groups) if rewrites.group_by_node => group_by_node(groups),
            _ => {}
        }
    }
    if rewrites.scan_ends {
        scan_ends(steps);
    }
    if rewrites.index_order {
        index_order(steps, graph);
    }
    for at in (0..steps.len()).rev() {
        distinct_top(steps, at);
    }
}

/// Rewrites the steps before the last one, if that is an aggregation or a `DISTINCT`.
pub(super) fn rewrite_input(steps: &mut Vec<Step>, rewrites: Rewrites) {
    if rewrites.stored_count {
        stored_count(steps);
    }
    if rewrites.reach {
        reach(steps);
    }
    multiply(steps, rewrites.multiply, rewrites.zip);
}

/// Makes the variable-length relationships before an aggregation or a `DISTINCT` visit each end
/// once, as far back as a repeated row changes nothing.
fn reach(steps: &mut [Step]) {
    let Some((last, before)) = steps.split_last_mut() else { return };
    let ignores_repeats = match &last.op {
        Op::Aggregate(groups) => groups.aggregates.iter().all(ignores_duplicates),
        other => matches!(other, Op::Distinct),
    };
    if !ignores_repeats || last.variables().is_none() {
        return;
    }
    for step in before.iter_mut().rev() {
        let is_per_row = step.fills(0).is_some() || matches!(step.op, Op::Project(_));
        if !is_per_row || step.variables().is_none() {
            break;
        }
        if let Op::Expand(hop, walk @ Walk::All) = &mut step.op
            && hop.length.is_some_and(|length| length.min <= 1)
            && !hop.is_read
        {
            *walk = Walk::Reach;
        }
    }
}

fn scan_ends(steps: &mut [Step]) -> Option<()> {
    let [Step { op: Op::Nodes(slot, access @ Access::Scan(None)), .. }, next, ..] = steps else {
        return None;
    };
    let next = if let Op::Count(counting) = &next.op { &counting.factor.step } else { &*next };
    let Op::Expand(hop, Walk::All | Walk::Reach) = &next.op else { return None };
    let needs_edge = hop.from == *slot && hop.length.is_none_or(|length| length.min > 0);
    (needs_edge && !hop.kinds.is_empty())
        .then(|| *access = Access::Ends(hop.kinds.clone(), sides(hop.direction)))
}

/// Merges a projection and a `DISTINCT` into the limited sort that follows them, so that only the
/// rows that can be in the result are projected.
fn distinct_top(steps: &mut Vec<Step>, at: usize) -> Option<()> {
    let [project, distinct, top, ..] = steps.get_mut(at..)? else { return None };
    let (Op::Project(columns), Op::Distinct, Op::Sort(sort)) =
        (&project.op, &distinct.op, &mut top.op)
    else {
        return None;
    };
    let has_filters = !(project.filters.is_empty() && distinct.filters.is_empty());
    let is_plain_top = !sort.top.is_empty() && sort.distinct.is_none();
    if !is_plain_top || has_filters || columns.iter().any(Expr::is_random) {
        return None;
    }
    let keys =
        sort.keys.iter().map(|(key, down)| Some((columns.get(key.as_slot()?)?.clone(), *down)));
    sort.keys = keys.collect::<Option<_>>()?;
    sort.distinct = Some(columns.clone());
    top.detail = format!("{} of distinct {}", top.detail, project.detail);
    steps.drain(at..at + 2);
    Some(())
}

/// Replaces a scan and a count with the store's own total, as in `MATCH (n:label) RETURN count(n)`
/// and `MATCH ()-[r:type]->() RETURN count(*)`.
fn stored_count(steps: &mut Vec<Step>) {
    let plain = steps.iter().take(3).take_while(|step| step.filters.is_empty());
    let ops: Vec<&Op> = plain.map(|step| &step.op).collect();
    let counts_rows = |groups: &Aggregation| {
        groups.keys.is_empty()
            && matches!(&groups.aggregates[..], [only] if only.function == AggregateFunction::Count
                && !only.distinct
                && only.arguments.iter().all(|argument| argument.as_slot().is_some()))
    };
    let (replaced, op, key) = match ops[..] {
        [Op::Nodes(_, Access::Scan(label)), Op::Aggregate(groups), ..] if counts_rows(groups) => {
            (2, Op::CountNodes(label.clone()), label.as_ref())
        }
        [Op::Nodes(_, Access::Scan(None)), Op::Expand(hop, Walk::All), Op::Aggregate(groups)]
            if counts_rows(groups)
                && hop.direction != Direction::Either
                && hop.kinds.len() <= 1
                && hop.length.is_none()
                && hop.to_label.is_none()
                && hop.meets.is_empty()
                && !hop.to_is_bound =>
        {
            (3, Op::CountEdges(hop.kinds.first().cloned()), hop.kinds.first())
        }
        _ => return,
    };
    let detail = key.map_or(String::new(), |key| format!(":{}", key.text));
    steps.splice(..replaced, [Step::new(op, 1, detail)]);
}

/// Returns the counts of the `SKIP` and `LIMIT` that directly follow a sort. The result is empty if
/// there is no `LIMIT`.
fn top_k(after: &[Step]) -> Vec<Expr> {
    let op = |at: usize| after.get(at).map(|step| &step.op);
    let counts = match (op(0), op(1)) {
        (Some(Op::Limit(limit)), _) => vec![limit.clone()],
        (Some(Op::Skip(skip)), Some(Op::Limit(limit))) if after[0].filters.is_empty() => {
            vec![skip.clone(), limit.clone()]
        }
        _ => vec![],
    };
    if counts.iter().any(Expr::is_random) { vec![] } else { counts }
}

fn group_by_node(groups: &mut Aggregation) {
    groups.keyed_by = only_slot(&groups.keys);
    for aggregate in &mut groups.aggregates {
        let argument = aggregate.arguments.get(..1).filter(|first| first[0].as_slot().is_none());
        aggregate.depends_on = argument.and_then(only_slot);
    }
}

/// Returns the slot on which the values of all these expressions depend, if there is exactly one.
fn only_slot(exprs: &[Expr]) -> Option<Slot> {
    let mut slots = exprs.iter().flat_map(|expr| expr.reads(0));
    let first = slots.next()?;
    (slots.all(|slot| slot == first) && !exprs.iter().any(Expr::is_random)).then_some(first)
}

/// Reads the plan's starting nodes in index order, if a limited sort orders by an indexed property
/// of those nodes.
fn index_order(steps: &mut [Step], graph: &dyn Graph) -> Option<()> {
    let sort_at = steps.iter().position(|step| matches!(step.op, Op::Sort(_)))?;
    let (before, rest) = steps.split_at_mut(sort_at);
    let Op::Sort(sort) = &mut rest[0].op else { return None };
    let (first, descending) = sort.keys.first().filter(|_| !sort.top.is_empty())?;
    let (start, between) = before.split_first_mut()?;
    let (slot, key) = trace(first, between)?;
    let Op::Nodes(found, access) = &mut start.op else { return None };
    let key = key.name.filter(|_| *found == slot)?;
    match access {
        Access::Seek { last: Probe::In(_), .. } => return None,
        Access::Seek { index, equal, descending: down, .. }
            if index.keys.get(equal.len()) == Some(&key) =>
        {
            *down = *descending;
        }
        Access::Hashed(_, lookup) if lookup.probes.iter().any(varies) => return None,
        Access::Scan(Some(Key { name: Some(label), .. }))
        | Access::Hashed(Some(Key { name: Some(label), .. }), _) => {
            let index = graph.catalog().index_on(*label, key)?.clone();
            start.detail += &format!(" by {}", graph.catalog().text(key));
            *access = Access::Ordered { index, descending: *descending };
        }
        _ => return None,
    }
    start.detail += if *descending { " descending" } else { " ascending" };
    sort.presorted = true;
    Some(())
}

/// Traces `expr` back through `steps` to a property of a variable from before them, and returns
/// that slot and key. Returns `None` if there is none, or if a step writes or may reorder the rows.
fn trace<'s>(expr: &'s Expr, steps: &'s [Step]) -> Option<(Slot, &'s Key)> {
    let split = |expr: &'s Expr| match expr.as_property() {
        Some((slot, key)) => Some((slot, Some(key))),
        None => Some((expr.as_slot()?, None)),
    };
    let (mut slot, mut key) = split(expr)?;
    for step in steps.iter().rev() {
        let source = match &step.op {
            _ if step.writes => return None,
            Op::Project(exprs) => Some(exprs.get(slot)?),
            Op::Let(exprs) => exprs.iter().find(|(filled, _)| *filled == slot).map(|(_, e)| e),
            Op::Filter | Op::Unwind(..) | Op::Nodes(..) | Op::Expand(..) => None,
            Op::Apply(..) | Op::Distinct | Op::Edges(_) | Op::Count(_) => None,
            _ => return None,
        };
        if let Some(source) = source {
            let (earlier, inner) = split(source)?;
            (slot, key) = (earlier, key.xor(inner).map(Some).or(key.is_none().then_some(None))?);
        }
    }
    Some((slot, key?))
}

/// Lets a shortest-path search apply an `all(...)` or `none(...)` over the path's nodes or
/// relationships at each step. Otherwise it would try longer and longer paths until one passed.
pub(super) fn prune_search(step: &mut Step, condition: &Condition) {
    let (
        Op::Expand(
            hop,
            Walk::Shortest { wanted: ShortestPath { path, filters_first: true, .. }, .. },
        ),
        Expr::Quantified { quantifier, list, filter },
    ) = (&mut step.op, &condition.expr)
    else {
        return;
    };
    let each = match quantifier {
        Quantifier::All => (**filter).clone(),
        Quantifier::None => Expr::Not(filter.clone()),
        Quantifier::Any | Quantifier::Single => return,
    };
    if each.is_random() || each.reads(1).iter().any(|s| *s == hop.edge || Some(*s) == *path) {
        return;
    }
    match list.as_function_of_slot() {
        Some(("nodes", of)) if Some(of) == *path => hop.each_node.push(each),
        Some(("relationships", of)) if Some(of) == *path => hop.each_edge.push(each),
        _ if list.as_slot() == Some(hop.edge) => hop.each_edge.push(each),
        _ => {}
    }
}
