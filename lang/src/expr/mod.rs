//! Defines expressions whose names are resolved, and the other parts that logical and physical
//! plans have in common. The binder makes them, and the planner passes them on unchanged.
//!
//! A variable is a slot in a row. A comprehension or subquery works on rows of its own. It reads
//! the enclosing rows through [`Expr::Outer`], so their values need not be copied.
//!
//! May use: `functions`, `host`.

mod call;
mod traversal;
mod update;

use std::sync::Arc;

use chronicle_engine::{Graph, Name, Value};
use chronicle_grammar::ast::{
    ArithmeticOp, ComparisonOp, LogicOp, NormalForm, PredicateOp, Quantifier, Span, SubqueryKind,
    Type,
};

use crate::functions::{Function, GraphFunction};
use crate::host::HostFunction;
pub(crate) use call::{Batching, CsvSource, Formal, Join, OnError, StoredQuery};
pub(crate) use traversal::{Check, Leg, Part, Selector, Single, Traversal};
pub(crate) use update::{Label, Update};

pub(crate) type Slot = usize;

/// A position in a statement's list of subplans, which holds the subqueries of its expressions and
/// the bodies of the stored queries that it calls.
///
/// A subplan has the same position before and after planning. That lets the logical and the
/// physical plan share their expressions, and lets many calls share one stored query's plan.
#[derive(Clone, Copy)]
pub(crate) struct SubplanId(pub usize);

/// A predicate, together with its source text for `EXPLAIN`.
#[derive(Clone)]
pub(crate) struct Condition {
    pub expr: Expr,
    pub text: String,
}

/// A label, type or property key. `name` is `None` if the catalog lacked it when the plan was made.
/// It may have been created since, so [`Key::resolve`] then looks it up again.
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
    /// Tests for all the names in an argument of [`Callee::HasLabels`], or for any of them.
    Dynamic {
        argument: usize,
        any: bool,
    },
    Not(Box<LabelTest>),
    And(Vec<LabelTest>),
    Or(Vec<LabelTest>),
}

#[derive(Clone)]
pub(crate) enum Callee {
    Pure(&'static Function),
    Graph(GraphFunction),
    Host(Arc<HostFunction>),
    /// A label test with dynamic labels. The arguments are the subject and then their names.
    HasLabels(Arc<LabelTest>),
    IsNormalized(NormalForm),
}

#[derive(Clone)]
pub(crate) enum Expr {
    Const(Value),
    Parameter(usize),
    Slot(Slot),
    /// Reads a slot of an enclosing row. The first field is how many levels out that row is,
    /// starting at 1.
    Outer(usize, Slot),
    Property(Box<Expr>, Key),
    HasLabels(Box<Expr>, LabelTest),
    List(Vec<Expr>),
    /// A map literal or a map projection. If `all` is true, the entries are added to the properties
    /// of `base`. The result is null if there is a `base` and it evaluates to null.
    Map {
        base: Option<Box<Expr>>,
        all: bool,
        entries: Vec<(Arc<str>, Expr)>,
    },
    Index(Box<[Expr; 2]>),
    /// Holds the list, the lower bound and the upper bound.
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
    /// This is not an ordinary call, because it stops evaluating at the first value that is not
    /// null.
    Coalesce(Vec<Expr>),
    Case {
        subject: Option<Box<Expr>>,
        branches: Vec<(Expr, Expr)>,
        otherwise: Box<Expr>,
    },
    /// A list comprehension. `filter` and `map` run on a nested row that holds the current item.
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
    /// `reduce`. Its `step` runs on a nested row that holds the accumulator and the current item.
    Reduce {
        initial: Box<Expr>,
        list: Box<Expr>,
        step: Box<Expr>,
    },
    /// Builds a path from its first node, followed by edges or lists of edges.
    Path(Vec<Expr>),
    /// Runs a subplan. `captures` lists the outer variables that the subplan reads.
    Subquery {
        kind: SubqueryKind,
        plan: SubplanId,
        captures: Vec<Expr>,
        is_random: bool,
    },
}

impl Expr {
    /// Returns an expression that reads `slot` of the row that is `depth` levels out.
    pub fn variable(depth: usize, slot: Slot) -> Self {
        if depth == 0 { Self::Slot(slot) } else { Self::Outer(depth, slot) }
    }

    /// Visits this expression and every one inside it. `visit` also gets the number of nested rows
    /// between this expression and the visited one.
    pub fn walk<'e>(&'e self, visit: &mut impl FnMut(&'e Self, usize)) {
        let mut pending = vec![(self, 0)];
        while let Some((expr, depth)) = pending.pop() {
            visit(expr, depth);
            let (same, inner) = expr.children();
            pending.extend(same.into_iter().map(|child| (child, depth)));
            pending.extend(inner.into_iter().map(|child| (child, depth + 1)));
        }
    }

    /// Returns the children that are evaluated on the same row, and those evaluated on a nested
    /// row.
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

    /// Returns the slots that this expression reads from the row `out` levels outside its own. Zero
    /// means its own row.
    pub fn reads(&self, out: usize) -> Vec<Slot> {
        let mut slots = Vec::new();
        self.walk(&mut |expr, depth| match *expr {
            Self::Slot(slot) if depth + out == 0 => slots.push(slot),
            Self::Outer(levels, slot) if levels == depth + out => slots.push(slot),
            _ => {}
        });
        slots
    }

    /// Returns whether two evaluations on the same row may give different results.
    pub fn is_random(&self) -> bool {
        let mut random = false;
        self.walk(&mut |expr, _| {
            random |= matches!(expr, Self::Subquery { is_random: true, .. });
            random |= matches!(expr, Self::Call(Callee::Pure(f), ..) if !f.deterministic);
        });
        random
    }

    /// Returns the slot and the key if this is `variable.key`.
    pub fn as_property(&self) -> Option<(Slot, &Key)> {
        match self {
            Self::Property(of, key) => of.as_slot().map(|slot| (slot, key)),
            _ => None,
        }
    }

    pub fn as_slot(&self) -> Option<Slot> {
        if let Self::Slot(slot) = self { Some(*slot) } else { None }
    }

    /// Returns the function's name and the variable's slot if this calls a built-in function on one
    /// variable.
    pub fn as_function_of_slot(&self) -> Option<(&str, Slot)> {
        match self {
            Self::Call(Callee::Pure(function), arguments, _) if arguments.len() == 1 => {
                Some((function.name, arguments[0].as_slot()?))
            }
            _ => None,
        }
    }
}
