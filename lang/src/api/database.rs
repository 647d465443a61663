//! The database that other programs embed.

use std::borrow::Cow;
use std::path::Path;
use std::sync::Arc;

use chronicle_engine::{Change, Graph, Map, Snapshot, Store, Value, View, WriteTx};

use super::statement::{PlanCache, Request};
use crate::host::{Context, Host, HostFunction, Procedure};
use crate::plan::Rewrites;
use crate::{Error, Options, Result, Rows, procedures};

/// A graph and the language to query it. Clones share the graph, and any thread may use one.
#[derive(Clone)]
pub struct Database {
    store: Store,
    host: Arc<Host>,
    plans: Arc<PlanCache>,
    rewrites: Rewrites,
}

impl Database {
    /// Opens or creates a database in a folder, which other processes may have open too.
    pub fn open(folder: impl AsRef<Path>) -> Result<Self> {
        Ok(Self::new(Store::open(folder)?))
    }

    /// A database that is gone when its last clone is.
    pub fn in_memory() -> Result<Self> {
        Ok(Self::new(Store::in_memory()?))
    }

    pub fn new(store: Store) -> Self {
        let host = Arc::new(Host::new(procedures::built_ins()));
        Self { store, host, plans: Arc::default(), rewrites: Rewrites::default() }
    }

    pub fn store(&self) -> &Store {
        &self.store
    }

    /// Runs one statement as one durable transaction, within the default limits.
    pub fn query(&self, text: &str, parameters: &Map) -> Result<Rows> {
        self.query_with(text, parameters, &Options::default())
    }

    pub fn query_with(&self, text: &str, parameters: &Map, options: &Options) -> Result<Rows> {
        let (request, graph) = (self.request(text, parameters, options), self.store.snapshot()?);
        let prepared = request.prepare(&graph)?;
        if !prepared.writes() {
            return request.read(&graph, &prepared);
        }
        let stamp = graph.catalog().stamp();
        drop(graph);
        // Waiting for another writer counts as time.
        let budget = options.budget(true);
        self.store.write(|tx| match tx.catalog().stamp() == stamp {
            true => request.write(tx, &prepared, budget),
            // Another writer changed the indexes or names while this one waited.
            false => request.write(tx, &*request.prepare(tx)?, budget),
        })
    }

    /// Runs several statements as one: all are durable if `work` returns `Ok`, and none otherwise.
    ///
    /// Other writers wait meanwhile, so inside `work` write only through the [`Transaction`].
    pub fn transaction<T, E: From<Error>>(
        &self,
        work: impl FnOnce(&mut Transaction) -> Result<T, E>,
    ) -> Result<T, E> {
        let mut refusal = None;
        let outcome = self.store.write(|tx| {
            let mut transaction = Transaction { database: self, tx, failure: None };
            let value = work(&mut transaction).map_err(|error| refusal = Some(error));
            match (value, transaction.failure) {
                (Ok(value), None) => Ok(value),
                (_, Some(failure)) => Err(failure),
                (Err(()), None) => Err(Error::new(crate::ErrorKind::Cancelled, "rolled back")),
            }
        });
        outcome.map_err(|error| refusal.unwrap_or_else(|| error.into()))
    }

    /// Adds a procedure, by a signature such as `text.words(text :: STRING, n = 3) :: (word)`.
    ///
    /// `body` gets every argument, with defaults filled in and types checked, and returns rows.
    /// The procedure replaces any other of that name, a built-in one too.
    pub fn register_procedure(
        &mut self,
        signature: &str,
        description: &str,
        body: impl Fn(&Context, &[Value]) -> Result<Vec<Vec<Value>>> + Send + Sync + 'static,
    ) -> Result<()> {
        let procedure = Procedure::new(signature, description, Box::new(body))?;
        self.host_mut().procedures.insert(procedure.name().into(), Arc::new(procedure));
        Ok(())
    }

    /// Adds a function, by a signature such as `half(x :: FLOAT) :: FLOAT`. It must give the same
    /// for the same arguments, and it is called with nulls too. It replaces any other function of
    /// that name, a built-in one too, except for an aggregate.
    pub fn register_function(
        &mut self,
        signature: &str,
        body: impl Fn(&[Value]) -> Result<Value> + Send + Sync + 'static,
    ) -> Result<()> {
        let function = HostFunction::new(signature, Box::new(move |_, arguments| body(arguments)))?;
        self.host_mut().functions.insert(function.name().to_lowercase(), Arc::new(function));
        Ok(())
    }

    /// Adds what `USE name(arguments)` reads. Returning `None` keeps the graph that is in use.
    pub fn register_view(
        &mut self,
        name: &str,
        factory: impl Fn(&Snapshot, &[Value]) -> Result<Option<View>> + Send + Sync + 'static,
    ) {
        self.host_mut().views.insert(name.into(), Arc::new(factory));
    }

    /// Adds a built-in stored query from a whole `CREATE QUERY` statement, which is not read until
    /// something calls it.
    pub fn define_query(&mut self, name: &str, source: impl Into<Cow<'static, str>>) {
        self.host_mut().queries.insert(name.into(), source.into());
    }

    /// The same database for the host's own statements. Where a user's stored query has a name that
    /// is now built in, `CALL` here means the built-in one; on `self` it still means the user's.
    pub fn built_ins_first(&self) -> Self {
        let mut database = self.clone();
        database.host_mut().built_ins_first = true;
        database
    }

    /// Makes `CREATE QUERY` refuse the name of every built-in procedure, as it refuses the names
    /// of the host's own. A stored query that already has such a name is not affected.
    #[doc(hidden)]
    pub fn reserve_procedure_names(&mut self) {
        self.host_mut().reserves_all_procedures = true;
    }

    /// Calls `hook` after each statement that changed the graph, within its transaction. It may
    /// write more, or refuse with an error.
    pub fn on_change(
        &mut self,
        hook: impl Fn(&mut WriteTx, &[Change]) -> Result<()> + Send + Sync + 'static,
    ) {
        self.host_mut().hooks.push(Arc::new(hook));
    }

    /// The same graph, planned with only some of the optimisations.
    #[cfg(test)]
    pub(crate) fn with_rewrites(&self, rewrites: Rewrites) -> Self {
        Self { rewrites, plans: Arc::default(), ..self.clone() }
    }

    fn host_mut(&mut self) -> &mut Host {
        self.plans = Arc::default();
        Arc::make_mut(&mut self.host)
    }

    fn request<'r>(
        &'r self,
        text: &'r str,
        parameters: &'r Map,
        options: &'r Options,
    ) -> Request<'r> {
        Request {
            host: &self.host,
            plans: &self.plans,
            rewrites: self.rewrites,
            text,
            parameters,
            options,
        }
    }
}

/// Statements that see each other's writes; see [`Database::transaction`].
pub struct Transaction<'t> {
    database: &'t Database,
    tx: &'t mut WriteTx,
    failure: Option<Error>,
}

impl Transaction<'_> {
    /// Once a statement has failed part-way through its writes, every later one fails, and so does
    /// the transaction.
    pub fn query(&mut self, text: &str, parameters: &Map) -> Result<Rows> {
        self.query_with(text, parameters, &Options::default())
    }

    pub fn query_with(&mut self, text: &str, parameters: &Map, options: &Options) -> Result<Rows> {
        self.failure.clone().map_or(Ok(()), Err)?;
        let request = self.database.request(text, parameters, options);
        let prepared = request.prepare(self.tx)?;
        if !prepared.writes() {
            return request.read(self.tx, &prepared);
        }
        request
            .write(self.tx, &prepared, options.budget(true))
            .inspect_err(|error| self.failure = Some(error.clone()))
    }
}
