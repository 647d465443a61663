//! Defines what a query can call beyond Cypher itself, which is procedures, functions, stored
//! queries and views.
//!
//! The host is the program that embeds the database. [`Host`] holds what that program has
//! registered, and falls back on the [`BuiltIns`] that it was given. This module defines the type
//! of a procedure and resolves names, but implements no procedure. A procedure sees the query only
//! through a [`Context`], or an [`Editor`] if it writes, so it knows nothing of plans or the executor.
//!
//! May use: `budget`, `error`.

mod built_ins;
mod callable;
mod context;
mod editor;
pub(crate) mod stored;
mod watcher;

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::Arc;

use chronicle_engine::{Change, Value, View, WriteTx};

pub(crate) use built_ins::{BuiltIns, FunctionDefinition, ProcedureDefinition, WriterDefinition};
pub(crate) use callable::{HostFunction, Procedure};
pub use context::Context;
pub(crate) use editor::Editor;
pub use watcher::Watcher;

use crate::{Error, ErrorKind, Result};

pub(crate) type ViewFactory = dyn Fn(&Context, &[Value]) -> Result<Option<View>> + Send + Sync;
pub(crate) type ChangeHook = dyn Fn(&mut WriteTx, &[Change]) -> Result<()> + Send + Sync;

/// The built-in procedures of release 0.1.0. Do not add to the list.
const RESERVED: [&str; 10] = [
    "db.awaitIndexes",
    "db.constraints",
    "db.functions",
    "db.index.fulltext.queryNodes",
    "db.indexes",
    "db.labels",
    "db.procedures",
    "db.propertyKeys",
    "db.queries",
    "db.relationshipTypes",
];

/// Holds everything that the host has registered. Its procedures and functions hide built-in ones
/// of the same name.
#[derive(Clone)]
pub(crate) struct Host {
    built_ins: &'static BuiltIns,
    pub procedures: BTreeMap<String, Arc<Procedure>>,
    /// The keys are the names in lower case.
    pub functions: BTreeMap<String, Arc<HostFunction>>,
    pub views: BTreeMap<String, Arc<ViewFactory>>,
    /// The source of each stored query that the host ships.
    pub queries: BTreeMap<String, Cow<'static, str>>,
    pub hooks: Vec<Arc<ChangeHook>>,
    /// Whether the host wrote the statements. If so, built-in names take priority over users'
    /// stored queries, as they do inside the host's stored queries.
    pub built_ins_first: bool,
    /// The names that are [reserved](Self::is_reserved), if the host has listed them itself.
    pub reserved: Option<fn(&str) -> bool>,
    /// Says whether the host needs the index with this name, so that no statement may drop it.
    pub needs_index: fn(&str) -> bool,
}

impl Host {
    pub fn new(built_ins: &'static BuiltIns) -> Self {
        Self {
            built_ins,
            procedures: BTreeMap::new(),
            functions: BTreeMap::new(),
            views: BTreeMap::new(),
            queries: BTreeMap::new(),
            hooks: Vec::new(),
            built_ins_first: false,
            reserved: None,
            needs_index: |_| false,
        }
    }

    pub fn procedure(&self, name: &str) -> Option<Arc<Procedure>> {
        self.procedures.get(name).cloned().or_else(|| self.built_ins.procedure(name))
    }

    /// Returns every procedure that can be called, in order of name.
    pub fn all_procedures(&self) -> Vec<Arc<Procedure>> {
        let visible =
            self.built_ins.procedures().filter(|p| !self.procedures.contains_key(p.name()));
        let mut all: Vec<_> = visible.chain(self.procedures.values().cloned()).collect();
        all.sort_by(|a, b| a.name().cmp(b.name()));
        all
    }

    /// Returns whether a new stored query is refused this name.
    ///
    /// By default, only the built-in procedures of release 0.1.0 reserve their names. An existing
    /// program may create a stored query under the name of any later one.
    pub fn is_reserved(&self, name: &str) -> bool {
        if let Some(is_listed) = self.reserved {
            return is_listed(name);
        }
        self.queries.contains_key(name)
            || self.procedures.contains_key(name)
            || RESERVED.contains(&name)
    }

    /// Finds a function by its name in lower case.
    pub fn function(&self, name: &str) -> Option<Arc<HostFunction>> {
        self.functions.get(name).cloned().or_else(|| self.built_ins.function(name))
    }

    pub fn all_functions(&self) -> Vec<Arc<HostFunction>> {
        let visible = self
            .built_ins
            .functions()
            .filter(|f| !self.functions.contains_key(&f.name().to_lowercase()));
        visible.chain(self.functions.values().cloned()).collect()
    }

    pub fn view(&self, name: &str) -> Result<Arc<ViewFactory>> {
        self.views.get(name).cloned().ok_or_else(|| {
            Error::new(
                ErrorKind::SemanticError,
                format!("this database has no view named `{name}`"),
            )
            .suggesting(name, self.views.keys().map(String::as_str))
        })
    }
}
