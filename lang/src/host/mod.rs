//! What the embedding program adds to the language.

pub(crate) mod stored;

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::Arc;

use chronicle_engine::{Change, Graph, Snapshot, Value, View, WriteTx};
use chronicle_grammar::ast::Signature;

use crate::budget::Budget;
use crate::{Error, ErrorKind, Result, procedures};

pub(crate) type ProcedureBody = dyn Fn(&Context, &[Value]) -> Result<Vec<Vec<Value>>> + Send + Sync;
pub(crate) type FunctionBody = dyn Fn(&[Value]) -> Result<Value> + Send + Sync;
pub(crate) type ViewFactory = dyn Fn(&Snapshot, &[Value]) -> Result<Option<View>> + Send + Sync;
pub(crate) type ChangeHook = dyn Fn(&mut WriteTx, &[Change]) -> Result<()> + Send + Sync;

/// What a procedure can read. It dereferences to the graph that the query is using.
pub struct Context<'c> {
    pub(crate) graph: &'c dyn Graph,
    pub(crate) snapshot: &'c Snapshot,
    pub(crate) host: &'c Host,
    pub(crate) budget: &'c Budget,
}

impl<'c> std::ops::Deref for Context<'c> {
    type Target = dyn Graph + 'c;

    fn deref(&self) -> &Self::Target {
        self.graph
    }
}

impl Context<'_> {
    /// The whole store, whatever view is in use.
    pub fn snapshot(&self) -> &Snapshot {
        self.snapshot
    }

    /// Fails if the query was cancelled or is out of time. It is cheap: call it in every long loop.
    pub fn check(&self) -> Result<()> {
        self.budget.tick(16)
    }
}

pub(crate) struct Procedure {
    pub signature: Signature,
    /// The signature as it was written.
    pub source: String,
    pub description: String,
    body: Box<ProcedureBody>,
}

impl Procedure {
    pub fn new(source: &str, description: &str, body: Box<ProcedureBody>) -> Result<Self> {
        let signature = chronicle_grammar::parse_signature(source)?;
        Ok(Self { signature, source: source.into(), description: description.into(), body })
    }

    pub fn name(&self) -> &str {
        &self.signature.name.text
    }

    pub fn call(&self, context: &Context, arguments: &[Value]) -> Result<Vec<Vec<Value>>> {
        let (rows, width) = ((self.body)(context, arguments)?, self.signature.columns.len());
        if let Some(odd) = rows.iter().find(|row| row.len() != width) {
            let message =
                format!("`{}` gave {} values for {width} columns", self.name(), odd.len());
            return Err(Error::new(ErrorKind::ProcedureError, message));
        }
        Ok(rows)
    }
}

pub(crate) struct HostFunction {
    pub signature: Signature,
    pub source: String,
    pub body: Box<FunctionBody>,
}

#[derive(Clone, Default)]
pub(crate) struct Host {
    pub procedures: BTreeMap<String, Arc<Procedure>>,
    /// By name in lower case.
    pub functions: BTreeMap<String, Arc<HostFunction>>,
    pub views: BTreeMap<String, Arc<ViewFactory>>,
    /// The source of each built-in stored query.
    pub queries: BTreeMap<String, Cow<'static, str>>,
    pub hooks: Vec<Arc<ChangeHook>>,
    /// Whether the statements are the host's own, and so find names as its stored queries do.
    pub built_ins_first: bool,
}

impl Host {
    pub fn procedure(&self, name: &str) -> Option<Arc<Procedure>> {
        self.procedures.get(name).cloned().or_else(|| procedures::find(name))
    }

    pub fn all_procedures(&self) -> Vec<Arc<Procedure>> {
        let mut all: Vec<_> = procedures::all().chain(self.procedures.values().cloned()).collect();
        all.sort_by(|a, b| a.name().cmp(b.name()));
        all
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
