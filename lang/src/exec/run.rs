//! Holds what all the steps of one execution share.

use std::cell::{Cell, RefCell};

use chronicle_engine::{Entity, Graph, Snapshot, Subgraph};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Files, Flow, Halt, Profile, Watch, membership, tables, views};
use crate::budget::Budget;
use crate::expr::SubplanId;
use crate::functions::Env;
use crate::host::Host;
use crate::plan::{Plan, QueryPlan, Step};
use crate::rows::Details;

/// Holds the state that lasts for one execution of a statement.
pub(crate) struct Run<'r> {
    pub host: &'r Host,
    /// If this is set, it is all that the statement may read.
    pub subgraph: Option<&'r dyn Subgraph>,
    pub(super) subplans: &'r [Plan],
    pub budget: Budget,
    pub profile: Option<Profile>,
    pub watch: Watch,
    pub files: Files,
    pub tables: tables::Tables,
    /// The labels and properties of the nodes and relationships in the result, read from the graph
    /// or view that produced them.
    pub described: RefCell<FxHashMap<Entity, Details>>,
    pub(super) now: jiff::Timestamp,
    pub(super) patterns: RefCell<FxHashMap<std::sync::Arc<str>, regex::Regex>>,
    pub(super) lists: membership::Lists,
    pub(super) views: views::Views,
    pub(super) deleted: RefCell<FxHashSet<Entity>>,
    pub(super) writes: bool,
    /// Whether the statement's work is already being shared between threads.
    pub(super) is_shared: Cell<bool>,
}

impl<'r> Run<'r> {
    pub fn new(host: &'r Host, mut budget: Budget, plan: &'r QueryPlan, profile: bool) -> Self {
        budget.advice = plan.advice.clone();
        let run = Self::of(host, budget, &plan.subplans, plan.root.writes());
        Self { profile: profile.then(Profile::default), ..run }
    }

    pub(super) fn of(host: &'r Host, budget: Budget, subplans: &'r [Plan], writes: bool) -> Self {
        Self {
            host,
            subgraph: None,
            subplans,
            budget,
            profile: None,
            watch: Watch::default(),
            files: Files::default(),
            tables: tables::Tables::default(),
            described: RefCell::default(),
            now: jiff::Timestamp::now(),
            patterns: RefCell::default(),
            lists: membership::Lists::default(),
            views: views::Views::new(writes),
            writes,
            is_shared: Cell::new(false),
            deleted: RefCell::default(),
        }
    }

    /// Returns the graph that the statement reads where it has no `USE`.
    pub(super) fn unviewed(&self, snapshot: &'r Snapshot) -> &'r dyn Graph {
        self.subgraph.map_or(snapshot, |subgraph| subgraph)
    }

    pub(super) fn subplan(&self, id: SubplanId) -> &'r Plan {
        &self.subplans[id.0]
    }

    pub(super) fn env(&self) -> Env {
        Env { now: self.now, max_bytes: self.budget.available() }
    }

    /// Runs `work` on behalf of `step`. The profile charges the time to that step, and an error
    /// without a span gets the step's.
    pub(super) fn as_step(&self, step: &Step, work: impl FnOnce() -> Flow) -> Flow {
        let flow = crate::budget::with_stack(|| match &self.profile {
            Some(profile) => profile.time(step, work),
            None => work(),
        });
        flow.map_err(|halt| match halt {
            Halt::Failed(error) => step.locate(error).into(),
            enough => enough,
        })
    }
}
