//! Expressions with their names resolved, and the other parts that a logical plan and a physical
//! plan have in common. The binder makes them, and the planner passes them on unchanged.
//!
//! A variable is a slot in a row. A comprehension or subquery works on rows of its own, and reaches
//! the rows around it through [`Expr::Outer`], so nothing is copied in.
//!
//! May use: `functions`, `host`.

mod call;
mod update;

use std::sync::Arc;

use chronicle_engine::{Graph, Name, Value};
use chronicle_grammar::ast::{
    ArithmeticOp, ComparisonOp, LogicOp, PredicateOp, Quantifier, Span, SubqueryKind, Type,
};

use crate::functions::{Function, GraphFunction};
use crate::host::HostFunction;
pub(crate) use call::{Formal, Join, StoredQuery};
pub(crate) use update::Update;

pub(crate) type Slot = usize;

/// A position in a statement's list of subplans, which holds the subqueries of its expressions and
/// the bodies of the stored queries that it calls.
///
/// A subplan has the same position before and after planning. That lets the logical and the
/// physical plan share their expressions, and lets many calls share one stored query's plan.
#[derive(Clone, Copy)]
pub(crate) struct SubplanId(pub usize);

/// A predicate, with the text that it came from.
#[derive(Clone)]
pub(crate) struct Condition {
    pub expr: Expr,
    pub text: String,
}

/// A label, type or property key. One that was unknown when the plan was made may be created by
/// the time it runs.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Key {
    pub text: Arc<str>,
    pub name: Option<Name>,
}

impl Key {
    #[inline]
    pub fn resolve(&self, graph: &dyn Graph) -> Option<Name> {
        self.name.or_else(|| graph.catalog().find(&self.text))
    }
}

#[derive(Clone)]
pub(crate) enum LabelTest {
    Is(Key),
    Any,
    Not(Box<LabelTest>),
    And(Vec<LabelTest>),
    Or(Vec<LabelTest>),
}

#[derive(Clone)]
pub(crate) enum Callee {
    Pure(&'static Function),
    Graph(GraphFunction),
    Host(Arc<HostFunction>),
}

#[derive(Clone)]
pub(crate) enum Expr {
    Const(Value),
    Parameter(usize),
    Slot(Slot),
    /// A slot of the row that lies this many levels out, from one.
    Outer(usize, Slot),
    Property(Box<Expr>, Key),
    HasLabels(Box<Expr>, LabelTest),
    List(Vec<Expr>),
    /// Entries on top of the properties of `base`, if `all`; null if there is a base that is null.
    Map {
        base: Option<Box<Expr>>,
        all: bool,
        entries: Vec<(Arc<str>, Expr)>,
    },
    Index(Box<[Expr; 2]>),
    /// The list and both bounds.
    Slice(Box<[Expr; 3]>),
    Not(Box<Expr>),
    Negate(Box<Expr>),
    Logic(LogicOp, Vec<Expr>),
    Comparison(Box<Expr>, Vec<(ComparisonOp, Expr)>),
    Arithmetic(Box<Expr>, Vec<(ArithmeticOp, Expr)>, Span),
    Predicate(PredicateOp, Box<[Expr; 2]>),
    IsNull(Box<Expr>),
    IsType(Box<Expr>, Type),
    Call(Callee, Vec<Expr>, Span),
    /// Unlike a call, it evaluates no more than it needs.
    Coalesce(Vec<Expr>),
    Case {
        subject: Option<Box<Expr>>,
        branches: Vec<(Expr, Expr)>,
        otherwise: Box<Expr>,
    },
    /// `filter` and `map` see a row that holds the item.
    Comprehension {
        list: Box<Expr>,
        filter: Box<Expr>,
        map: Box<Expr>,
    },
    Quantified {
        quantifier: Quantifier,
        list: Box<Expr>,
        filter: Box<Expr>,
    },
    /// `step` sees a row that holds the accumulator and the item.
    Reduce {
        initial: Box<Expr>,
        list: Box<Expr>,
        step: Box<Expr>,
    },
    /// A node, then edges or lists of edges.
    Path(Vec<Expr>),
    /// `captures` are the variables around it that the plan reads.
    Subquery {
        kind: SubqueryKind,
        plan: SubplanId,
        captures: Vec<Expr>,
        is_random: bool,
    },
}

impl Expr {
    /// The variable in `slot`, `depth` rows out.
    pub fn variable(depth: usize, slot: Slot) -> Self {
        if depth == 0 { Self::Slot(slot) } else { Self::Outer(depth, slot) }
    }

    /// Visits this and every expression within it, each with how many rows in it is evaluated.
    pub fn walk<'e>(&'e self, visit: &mut impl FnMut(&'e Self, usize)) {
        let mut pending = vec![(self, 0)];
        while let Some((expr, depth)) = pending.pop() {
            visit(expr, depth);
            let (same, inner) = expr.children();
            pending.extend(same.into_iter().map(|child| (child, depth)));
            pending.extend(inner.into_iter().map(|child| (child, depth + 1)));
        }
    }

    /// Those evaluated on the same row, and those on a row of their own.
    fn children(&self) -> (Vec<&Self>, Vec<&Self>) {
        let same: Vec<&Self> = match self {
            Self::Const(_) | Self::Parameter(_) | Self::Slot(_) | Self::Outer(..) => vec![],
            Self::Property(one, _)
            | Self::HasLabels(one, _)
            | Self::Not(one)
            | Self::Negate(one)
            | Self::IsNull(one)
            | Self::IsType(one, _) => vec![one],
            Self::List(all)
            | Self::Logic(_, all)
            | Self::Call(_, all, _)
            | Self::Coalesce(all)
            | Self::Path(all)
            | Self::Subquery { captures: all, .. } => all.iter().collect(),
            Self::Map { base, entries, .. } => {
                base.as_deref().into_iter().chain(entries.iter().map(|(_, e)| e)).collect()
            }
            Self::Index(pair) | Self::Predicate(_, pair) => pair.iter().collect(),
            Self::Slice(three) => three.iter().collect(),
            Self::Comparison(first, rest) => {
                rest.iter().map(|(_, e)| e).chain([&**first]).collect()
            }
            Self::Arithmetic(first, rest, _) => {
                rest.iter().map(|(_, e)| e).chain([&**first]).collect()
            }
            Self::Case { subject, branches, otherwise } => {
                let branches = branches.iter().flat_map(|(when, then)| [when, then]);
                branches.chain(subject.as_deref()).chain([&**otherwise]).collect()
            }
            Self::Comprehension { list, filter, map } => return (vec![list], vec![filter, map]),
            Self::Quantified { list, filter, .. } => return (vec![list], vec![filter]),
            Self::Reduce { initial, list, step } => return (vec![initial, list], vec![step]),
        };
        (same, vec![])
    }

    /// The slots that this reads of the row `out` levels out from its own.
    pub fn reads(&self, out: usize) -> Vec<Slot> {
        let mut slots = Vec::new();
        self.walk(&mut |expr, depth| match *expr {
            Self::Slot(slot) if depth + out == 0 => slots.push(slot),
            Self::Outer(levels, slot) if levels == depth + out => slots.push(slot),
            _ => {}
        });
        slots
    }

    /// Whether two evaluations on one row may differ.
    pub fn is_random(&self) -> bool {
        let mut random = false;
        self.walk(&mut |expr, _| {
            random |= matches!(expr, Self::Subquery { is_random: true, .. });
            random |= matches!(expr, Self::Call(Callee::Pure(f), ..) if !f.deterministic);
        });
        random
    }

    /// The slot and key, if this is `variable.key`.
    pub fn as_property(&self) -> Option<(Slot, &Key)> {
        match self {
            Self::Property(of, key) => of.as_slot().map(|slot| (slot, key)),
            _ => None,
        }
    }

    pub fn as_slot(&self) -> Option<Slot> {
        if let Self::Slot(slot) = self { Some(*slot) } else { None }
    }

    /// The name and slot, if this is a built-in function of one variable.
    pub fn as_function_of_slot(&self) -> Option<(&str, Slot)> {
        match self {
            Self::Call(Callee::Pure(function), arguments, _) if arguments.len() == 1 => {
                Some((function.name, arguments[0].as_slot()?))
            }
            _ => None,
        }
    }
}
