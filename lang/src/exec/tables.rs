//! Keeps what a statement has worked out about one graph, from one row to the next.
//!
//! Each entry belongs to one part of the plan, and is found by the address of that part. A hash
//! table follows the statement's writes, and any write ends the use of the other entries.

use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::sync::Arc;

use chronicle_engine::{Entity, Value};
use rustc_hash::FxHashMap;

use super::hash_join::HashTable;
use super::once::Results;
use super::shortest::Search;
use super::{Batch, Executor};
use crate::Result;
use crate::budget::{Budget, address};
use crate::expr::Expr;
use crate::plan::Step;

type Names = Vec<Arc<str>>;

#[derive(Default)]
pub(crate) struct Tables {
    pub(super) hashed: RefCell<FxHashMap<usize, HashTable>>,
    /// The entities that have changed since the first hash table was begun.
    pub(super) changes: RefCell<Vec<Entity>>,
    pub(super) values: Kept<Value>,
    /// The rows of a subquery are kept when it runs for the second time.
    pub(super) rows: Kept<Option<Rc<Batch>>>,
    pub(super) results: Kept<Box<Results>>,
    pub(super) searches: Kept<Box<Search>>,
    /// The steps with which procedures find nodes, by their labels and keys.
    pub(super) finders: RefCell<FxHashMap<[Names; 2], Rc<Step>>>,
    /// This counts the writes.
    version: Cell<u64>,
    /// The bytes that count against the memory limit, and how many of them are no longer in use.
    charged: Cell<usize>,
    stale: Cell<usize>,
}

/// Holds the latest result of each of some parts of the plan, with what it was computed from.
pub(super) struct Kept<T>(RefCell<FxHashMap<usize, (Inputs, T)>>);

impl<T> Default for Kept<T> {
    fn default() -> Self {
        Self(RefCell::default())
    }
}

/// The state of the graph, the parameters and the variables that a result depends on.
pub(super) struct Inputs {
    owner: usize,
    version: u64,
    values: Vec<Value>,
}

impl Tables {
    /// Notes that a node or relationship was created or deleted, or that its labels or properties
    /// changed.
    pub fn note_change(&self, of: Entity) {
        self.version.set(self.version.get() + 1);
        if !self.hashed.borrow().is_empty() {
            self.changes.borrow_mut().push(of);
        }
    }

    /// Forgets all that has been read. Call it when the statement moves to another transaction, or
    /// when one is rolled back.
    pub fn clear(&self) {
        self.version.set(self.version.get() + 1);
        self.hashed.take();
        self.finders.take();
        self.changes.take();
        self.rows.0.take();
        self.stale.set(self.charged.get());
    }

    /// Counts memory that is kept as long as the tables are.
    pub(super) fn charge(&self, bytes: usize, budget: &Budget) -> Result<()> {
        budget.release(self.stale.get());
        self.charged.set(self.charged.get() - self.stale.take() + bytes);
        budget.keep(bytes)
    }

    pub(super) fn release(&self, budget: &Budget) {
        budget.release(self.charged.get());
    }
}

impl<T> Kept<T> {
    pub fn put(&self, inputs: Inputs, result: T) {
        self.0.borrow_mut().insert(inputs.owner, (inputs, result));
    }
}

impl Executor<'_> {
    /// Takes out the result that `owner` has kept, if the graph, the parameters and these variables
    /// of `row` are still the same. It also returns the inputs with which to put a result back.
    pub(super) fn recall<O, T>(
        &self,
        kept: &Kept<T>,
        owner: &O,
        variables: &[Expr],
        row: &[Value],
    ) -> Result<(Inputs, Option<T>)> {
        let (owner, version) = (std::ptr::from_ref(owner).addr(), self.tables.version.get());
        let (mut inputs, result) = match kept.0.borrow_mut().remove(&owner) {
            Some((inputs, result)) => (inputs, Some(result)),
            None => (Inputs { owner, version, values: Vec::new() }, None),
        };
        // A deleted node is removed later than its deletion is noted.
        let mut is_same = inputs.version == version && self.run.deleted.borrow().is_empty();
        let parameters = self.bindings.parameters;
        inputs.version = version;
        inputs.values.resize(variables.len() + parameters.len(), Value::Null);
        let mut old = inputs.values.iter_mut();
        let mut note = |new: &Value| {
            if let Some(old) = old.next().filter(|old| !is_identical(old, new)) {
                (*old, is_same) = (new.clone(), false);
            }
        };
        for variable in variables {
            note(&self.eval(variable, row)?);
        }
        parameters.iter().for_each(note);
        Ok((inputs, result.filter(|_| is_same)))
    }
}

/// Returns true only if no expression can tell two values apart. It takes constant time.
fn is_identical(a: &Value, b: &Value) -> bool {
    match (a, b) {
        (Value::Null, Value::Null) => true,
        (Value::Bool(a), Value::Bool(b)) => a == b,
        (Value::Int(a), Value::Int(b)) => a == b,
        (Value::Float(a), Value::Float(b)) => a.to_bits() == b.to_bits(),
        (Value::Node(a), Value::Node(b)) => a == b,
        (Value::Edge(a), Value::Edge(b)) => a == b,
        (Value::Temporal(a), Value::Temporal(b)) => std::sync::Arc::ptr_eq(a, b),
        (Value::Point(a), Value::Point(b)) => std::sync::Arc::ptr_eq(a, b),
        _ => address(a) != 0 && address(a) == address(b),
    }
}
