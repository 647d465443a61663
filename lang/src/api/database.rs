//! Defines the database handle that other programs embed.

use std::borrow::Cow;
use std::path::Path;
use std::sync::Arc;

use chronicle_engine::{Change, Graph, Map, Snapshot, Store, Subgraph, Value, View, WriteTx};

use super::commit::Turns;
use super::parts::{Consumer, Next};
use super::statement::{PlanCache, Request};
use crate::host::{Context, Host, HostFunction, Procedure};
use crate::plan::Rewrites;
use crate::{Error, ErrorKind, FileAccess, Options, Result, Rows, procedures};

type Restriction = dyn Fn(&Options) -> Result<Box<dyn Subgraph>> + Send + Sync;

/// A graph database that runs Cypher statements.
///
/// Clones share the same graph, and any thread may use one. A procedure, function, view, query or
/// hook that you register applies to that handle and to the clones made from it afterwards.
#[derive(Clone)]
pub struct Database {
    store: Store,
    host: Arc<Host>,
    plans: Arc<PlanCache>,
    rewrites: Rewrites,
    restriction: Option<Arc<Restriction>>,
    /// This is `None` until the host has decided.
    file_access: Option<Arc<FileAccess>>,
    pub(super) turns: Option<Arc<Turns>>,
}

impl Database {
    /// Opens the database in a folder, or creates it if there is none. Other processes may have the
    /// same folder open.
    pub fn open(folder: impl AsRef<Path>) -> Result<Self> {
        Ok(Self::new(Store::open(folder)?))
    }

    /// Works like [`Self::open`] for a database whose files are all encrypted with `key`. A wrong
    /// key is an error, and changes nothing.
    pub fn open_with_key(folder: impl AsRef<Path>, key: &crate::Key) -> Result<Self> {
        Ok(Self::new(Store::open_with_key(folder, key)?))
    }

    /// Creates an empty database in memory. Its data is lost when the last clone is dropped.
    pub fn in_memory() -> Result<Self> {
        Ok(Self { turns: Some(Arc::default()), ..Self::new(Store::in_memory()?) })
    }

    /// Creates a database on a store that is already open.
    pub fn new(store: Store) -> Self {
        let host = Arc::new(Host::new(procedures::built_ins()));
        Self {
            store,
            host,
            plans: Arc::default(),
            rewrites: Rewrites::default(),
            restriction: None,
            file_access: None,
            turns: None,
        }
    }

    /// Returns the underlying store, for reading and writing without Cypher.
    pub fn store(&self) -> &Store {
        &self.store
    }

    /// Runs one statement as one durable transaction, within the default limits of [`Options`].
    ///
    /// `parameters` gives the value of each `$name` in the text. Its keys have no `$`.
    pub fn query(&self, text: &str, parameters: &Map) -> Result<Rows> {
        self.query_with(text, parameters, &Options::default())
    }

    /// Runs one statement as [`Self::query`] does, with the given limits and settings.
    pub fn query_with(&self, text: &str, parameters: &Map, options: &Options) -> Result<Rows> {
        self.run(text, parameters, options, None)
    }

    /// Streams a result as [`Self::stream_with`] does, but on the calling thread. `each` receives
    /// the rows in parts, and the last part is returned with the counts, warnings and plan.
    #[doc(hidden)]
    pub fn query_in_parts(
        &self,
        text: &str,
        parameters: &Map,
        options: &Options,
        each: &mut dyn FnMut(&Rows) -> Result<()>,
    ) -> Result<Rows> {
        self.run(text, parameters, options, Some(&mut |part| each(&part).map(|()| Next::Part)))
    }

    /// Runs one statement. Only one that does not write hands its rows to `consumer`, so that no
    /// writer ever waits for a consumer, and no consumer sees a row that is then rolled back.
    pub(super) fn run(
        &self,
        text: &str,
        parameters: &Map,
        options: &Options,
        consumer: Option<Consumer>,
    ) -> Result<Rows> {
        if let Some(open) = &self.restriction {
            let subgraph = open(options)?;
            let request =
                Request { subgraph: Some(&*subgraph), ..self.request(text, parameters, options) };
            let graph = subgraph.snapshot();
            return request.read(graph, &*request.prepare(graph)?, consumer);
        }
        let (request, graph) = (self.request(text, parameters, options), self.store.snapshot()?);
        let prepared = request.prepare(&graph)?;
        if !prepared.writes() {
            return request.read(&graph, &prepared, consumer);
        }
        if prepared.batched_step().is_some() {
            let indexes = graph.catalog().indexes().to_vec();
            drop(graph);
            return request.write_in_batches(self, &prepared, &indexes);
        }
        let stamp = graph.catalog().stamp();
        drop(graph);
        // The budget starts here, so that time spent waiting for another writer counts towards the
        // timeout.
        let budget = options.budget(true);
        self.commit(options.budget(true), |tx| match tx.catalog().stamp() == stamp {
            true => request.write(tx, &prepared, budget),
            // Another writer changed the catalog while this one waited, so the statement is planned
            // again.
            false => request.write(tx, &*request.prepare(tx)?, budget),
        })
    }

    /// Sets which files `LOAD CSV` may read, on this handle and on the clones made from it
    /// afterwards.
    ///
    /// Until this is called, a statement may read any file that the process can, unless it runs
    /// with [`Options::read_only`]. Call it before you run statements that someone else wrote.
    pub fn set_file_access(&mut self, access: FileAccess) {
        self.file_access = Some(Arc::new(access));
    }

    /// Registers a procedure that queries can `CALL`. The signature gives its name, parameters and
    /// columns, as in `text.words(text :: STRING, n = 3) :: (word)`. `SHOW PROCEDURES` lists it
    /// with its description.
    ///
    /// `body` receives every argument, with the defaults filled in and the types checked. It
    /// returns rows that have one value for each column.
    ///
    /// The procedure replaces any other of the same name, including a built-in one. This method
    /// fails if the signature does not parse.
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

    /// Registers a function that expressions can call. The signature gives its name, parameters and
    /// type, as in `half(x :: FLOAT) :: FLOAT`. The name ignores case.
    ///
    /// `body` must return the same result for the same arguments. It is also called when an
    /// argument is null.
    ///
    /// The function replaces any other of the same name, including a built-in one, but it cannot
    /// replace an aggregate. This method fails if the signature does not parse.
    pub fn register_function(
        &mut self,
        signature: &str,
        body: impl Fn(&[Value]) -> Result<Value> + Send + Sync + 'static,
    ) -> Result<()> {
        let function = HostFunction::new(signature, Box::new(move |_, arguments| body(arguments)))?;
        self.host_mut().functions.insert(function.name().to_lowercase(), Arc::new(function));
        Ok(())
    }

    /// Registers a read-only view of the graph, which a query selects with `USE name(arguments)`.
    ///
    /// `factory` builds the view from a snapshot of the store and the arguments. If it returns
    /// `None`, the query goes on reading the graph that it was already using.
    pub fn register_view(
        &mut self,
        name: &str,
        factory: impl Fn(&Snapshot, &[Value]) -> Result<Option<View>> + Send + Sync + 'static,
    ) {
        self.register_view_with_context(name, move |context, arguments| {
            factory(context.snapshot(), arguments)
        });
    }

    /// Works like [`Self::register_view`], but lets a slow `factory` call [`Context::check`].
    #[doc(hidden)]
    pub fn register_view_with_context(
        &mut self,
        name: &str,
        factory: impl Fn(&Context, &[Value]) -> Result<Option<View>> + Send + Sync + 'static,
    ) {
        self.host_mut().views.insert(name.into(), Arc::new(factory));
    }

    /// Registers a built-in stored query, which is kept in the program and not in the store.
    ///
    /// `source` is a whole `CREATE QUERY` statement. It is not parsed until a statement calls or
    /// lists it, so an error in it appears only then.
    pub fn define_query(&mut self, name: &str, source: impl Into<Cow<'static, str>>) {
        self.host_mut().queries.insert(name.into(), source.into());
    }

    /// Returns a handle to the same database in which built-in names take priority. Use it for the
    /// embedding program's own statements.
    ///
    /// A user's stored query may have a name that a later version of the program gives to a
    /// built-in query or procedure. On the returned handle, `CALL` reaches the built-in one. On
    /// `self`, it still reaches the user's.
    pub fn built_ins_first(&self) -> Self {
        let mut database = self.clone();
        database.host_mut().built_ins_first = true;
        database
    }

    /// Returns a read-only handle on which each statement sees only the graph that `open` returns
    /// for it. Plans, warnings and the catalog come from that graph too, and `USE` applies a view
    /// to it. The time that `open` takes does not count towards the statement's limit.
    ///
    /// The host's own procedures and views must respect [`Context::subgraph`].
    #[doc(hidden)]
    pub fn restricted(
        &self,
        open: impl Fn(&Options) -> Result<Box<dyn Subgraph>> + Send + Sync + 'static,
    ) -> Self {
        Self { restriction: Some(Arc::new(open)), plans: Arc::default(), ..self.clone() }
    }

    /// Makes `CREATE QUERY` refuse exactly the names for which `is_reserved` returns true. By
    /// default it refuses the first release's procedures in `db.`, and all that the host has added.
    /// A stored query that already has such a name is not affected.
    #[doc(hidden)]
    pub fn reserve_names(&mut self, is_reserved: fn(&str) -> bool) {
        self.host_mut().reserved = Some(is_reserved);
    }

    /// Makes `DROP INDEX` refuse the names for which `is_needed` returns true.
    #[doc(hidden)]
    pub fn protect_indexes(&mut self, is_needed: fn(&str) -> bool) {
        self.host_mut().needs_index = is_needed;
    }

    /// Registers a hook that runs after each statement that changed the graph, inside the same
    /// transaction. The hook receives the changes. It may write more, or return an error to roll
    /// the transaction back.
    pub fn on_change(
        &mut self,
        hook: impl Fn(&mut WriteTx, &[Change]) -> Result<()> + Send + Sync + 'static,
    ) {
        self.host_mut().hooks.push(Arc::new(hook));
    }

    /// Returns a handle to the same graph whose planner uses only the given optimisations.
    #[cfg(test)]
    pub(crate) fn with_rewrites(&self, rewrites: Rewrites) -> Self {
        Self { rewrites, plans: Arc::default(), ..self.clone() }
    }

    fn host_mut(&mut self) -> &mut Host {
        self.plans = Arc::default();
        Arc::make_mut(&mut self.host)
    }

    pub(super) fn require_whole_graph(&self) -> Result<()> {
        match self.restriction {
            Some(_) => Err(Error::new(ErrorKind::ReadOnly, "only reading is allowed here")),
            None => Ok(()),
        }
    }

    pub(super) fn request<'r>(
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
            subgraph: None,
            file_access: self.file_access.as_ref(),
        }
    }
}
