//! Records the rows and the time of each step for `PROFILE`.

use std::cell::{Cell, RefCell};
use std::time::{Duration, Instant};

use rustc_hash::FxHashMap;

use crate::plan::Step;

/// The measurements of one run. Steps are identified by their addresses, which do not change while
/// the plan runs.
#[derive(Default)]
pub(crate) struct Profile {
    steps: RefCell<FxHashMap<usize, (usize, Duration)>>,
    running: Cell<Option<(usize, Instant)>>,
}

fn address(step: &Step) -> usize {
    std::ptr::from_ref(step).addr()
}

impl Profile {
    pub(super) fn count(&self, step: &Step, rows: usize) {
        self.steps.borrow_mut().entry(address(step)).or_default().0 += rows;
    }

    /// Runs `work` and adds its time to `step`, excluding the time of the steps that it calls.
    pub(super) fn time<T>(&self, step: &Step, work: impl FnOnce() -> T) -> T {
        let caller = self.switch(Some(address(step)));
        let result = work();
        self.switch(caller);
        result
    }

    fn switch(&self, to: Option<usize>) -> Option<usize> {
        let now = Instant::now();
        let (from, since) = self.running.replace(to.map(|step| (step, now)))?;
        self.steps.borrow_mut().entry(from).or_default().1 += now - since;
        Some(from)
    }

    pub fn describe(&self, step: &Step) -> String {
        let (rows, time) = self.steps.borrow().get(&address(step)).copied().unwrap_or_default();
        let noun = if rows == 1 { "row" } else { "rows" };
        format!("  [{rows} {noun}, {:.3} ms]", time.as_secs_f64() * 1000.0)
    }
}
