//! Reports the nodes that a statement reads to its [`Watcher`].

use std::cell::{Cell, RefCell};

use chronicle_engine::{Entity, NodeId};
use rustc_hash::FxHashSet;

use super::Executor;
use crate::host::Watcher;

#[derive(Default)]
pub(crate) struct Watch {
    watcher: Option<Watcher>,
    is_on: Cell<bool>,
    reported: RefCell<FxHashSet<NodeId>>,
}

impl Watch {
    pub fn new(watcher: Option<Watcher>) -> Self {
        Self { is_on: Cell::new(watcher.is_some()), watcher, ..Self::default() }
    }

    pub(super) fn is_set(&self) -> bool {
        self.watcher.is_some()
    }
}

impl Executor<'_> {
    #[inline]
    pub(super) fn report_read(&self, of: Entity) {
        let watch = &self.run.watch;
        if watch.is_on.get()
            && let (Entity::Node(node), Some(watcher)) = (of, &watch.watcher)
            && watch.reported.borrow_mut().insert(node)
        {
            watcher.0(self.graph, node);
        }
    }

    /// Runs `work`, whose reads only choose or order rows, without reporting them.
    #[inline]
    pub(super) fn unwatched<T>(&self, work: impl FnOnce() -> T) -> T {
        let was_on = self.run.watch.is_on.replace(false);
        let result = work();
        self.run.watch.is_on.set(was_on);
        result
    }
}
