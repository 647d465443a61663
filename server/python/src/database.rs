//! Opens a database, and runs each of its statements and loads as one transaction.
//!
//! May use: `transaction`, `stream`, `result`, `table`, `from_python`, `handle`, `calls`, `errors`.

use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError, Weak};
use std::thread;
use std::time::Duration;

use chronicle_lang::bulk::{Table, Target};
use chronicle_lang::{self as lang, ErrorKind, Options, TransactionOptions};
use chronicle_server::embedding;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyTuple;

use crate::handle::{Close, Handle, Running};
use crate::result::QueryResult;
use crate::stream::Stream;
use crate::table::{self, EndArgument, Labels};
use crate::transaction::{self, Place, Transaction};
use crate::{calls, errors, from_python};

/// A transaction on a history holds up the recorder, so it may be idle only for this long.
const IDLE_IN_A_HISTORY: Duration = Duration::from_secs(60);
/// An analysis reads whole graphs again and again, so it gets a larger cache than a command does.
const CACHE_BYTES: usize = 1 << 30;
const REST_AFTER: Duration = Duration::from_secs(20);

/// Opens the database in the folder `path`, and creates it unless `read_only` is true.
///
/// The path ":memory:" gives a new database that has no files. Each statement may run for `timeout`
/// seconds, by default without a limit, and may hold `memory` bytes, by default 1 GiB.
#[pyfunction]
#[pyo3(signature = (path, *, read_only = false, timeout = None, memory = None))]
pub fn open(
    py: Python<'_>,
    path: PathBuf,
    read_only: bool,
    timeout: Option<f64>,
    memory: Option<usize>,
) -> PyResult<Database> {
    let (options, path) = (options(read_only, timeout, memory)?, expand_user(py, path)?);
    let opened = calls::run(py, &Arc::default(), || embedding::open_database(&path, read_only))?;
    let opened = opened.map_err(|error| errors::storage(format!("{error:#}")))?;
    Ok(Database::new(opened, options, Duration::MAX))
}

/// Opens a Chronicle history with its stored queries, by default only for reading.
///
/// Without `home`, it is the one that the `chronicle` program uses. The limits are those of `open`.
#[pyfunction]
#[pyo3(signature = (home = None, *, read_only = true, timeout = None, memory = None))]
pub fn open_history(
    py: Python<'_>,
    home: Option<PathBuf>,
    read_only: bool,
    timeout: Option<f64>,
    memory: Option<usize>,
) -> PyResult<Database> {
    let options = options(read_only, timeout, memory)?;
    let home = home.map(|home| expand_user(py, home)).transpose()?;
    let open = || embedding::open_history(home.as_deref(), read_only);
    let opened = calls::run(py, &Arc::default(), open)?;
    let opened = opened.map_err(|error| errors::storage(format!("{error:#}")))?;
    let history = Database::new(opened, options, IDLE_IN_A_HISTORY);
    rest_when_idle(Arc::downgrade(&history.opened(py)?));
    Ok(history)
}

/// Closes the history's file and drops its caches whenever it has been unused for a while. A notebook
/// may stay open for days, and would otherwise keep what `forget` has erased meanwhile.
fn rest_when_idle(history: Weak<lang::Database>) {
    // If the thread cannot start, the next statement still lets go of the old file.
    let _ = thread::Builder::new().name("idle".into()).spawn(move || {
        loop {
            thread::sleep(REST_AFTER);
            let Some(history) = history.upgrade() else { return };
            history.store().rest();
        }
    });
}

fn expand_user(py: Python<'_>, path: PathBuf) -> PyResult<PathBuf> {
    py.import("os.path")?.call_method1("expanduser", (path.as_os_str(),))?.extract()
}

fn options(read_only: bool, timeout: Option<f64>, memory: Option<usize>) -> PyResult<Options> {
    let timeout = Some(from_python::time_limit(timeout)?.unwrap_or(Duration::MAX));
    if memory == Some(0) {
        return Err(PyValueError::new_err("`memory` must be more than zero bytes"));
    }
    Ok(Options { read_only, timeout, memory, by_column: true, ..Options::default() })
}

/// An open database. Any number of threads may use it at once.
#[pyclass(frozen, module = "chronicle_graph")]
pub struct Database {
    handle: Handle<Arc<lang::Database>>,
    place: Place,
    options: Options,
    idle_limit: Duration,
    /// The streams and transactions, which close with the database.
    children: Children,
    running: Running,
}

#[derive(Default)]
struct Children(Mutex<Vec<Weak<dyn Close>>>);

impl Children {
    fn adopt(&self, child: Weak<dyn Close>) {
        let mut all = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if all.len() == all.capacity() {
            all.retain(|child| child.strong_count() > 0);
        }
        all.push(child);
    }
}

impl Database {
    fn new((db, folder): embedding::Opened, options: Options, idle_limit: Duration) -> Self {
        db.store().set_cache_limit(CACHE_BYTES);
        let handle = Handle::new(Arc::new(db), Arc::default(), "the database is closed");
        Self {
            handle,
            place: Place::new(folder),
            options,
            idle_limit,
            children: Children::default(),
            running: Running::default(),
        }
    }

    fn opened(&self, py: Python<'_>) -> PyResult<Arc<lang::Database>> {
        let at_once = self.handle.peek(|db| Some(Arc::clone(db)));
        at_once.map_or_else(|| self.handle.call(py, |db| db.clone()), Ok)
    }

    /// Runs `work` on this thread, with the options of one statement.
    fn run<T: Send>(
        &self,
        py: Python<'_>,
        text: &str,
        (timeout, cancel): (Option<f64>, &Arc<AtomicBool>),
        work: impl FnOnce(&lang::Database, &Options) -> lang::Result<T> + Send,
    ) -> PyResult<T> {
        let (db, is_writing) = (self.opened(py)?, self.place.is_written_by_this_thread());
        let options = Options {
            read_only: self.options.read_only || is_writing,
            timeout: from_python::time_limit(timeout)?.or(self.options.timeout),
            cancel: Some(Arc::clone(cancel)),
            ..self.options.clone()
        };
        let listed = self.running.list(cancel);
        // `close` may have come before the call was listed.
        if !self.handle.is_open() {
            cancel.store(true, Ordering::Relaxed);
        }
        let outcome = calls::run(py, cancel, move || {
            let (_listed, db) = (listed, db);
            work(&db, &options)
        });
        outcome?.map_err(|error| match error.kind() {
            ErrorKind::ReadOnly if self.options.read_only => {
                errors::failed(&error.with_hint("open it with `read_only=False`"), text)
            }
            ErrorKind::ReadOnly if is_writing => transaction::would_wait_for_itself(),
            _ => errors::failed(&error, text),
        })
    }

    fn load(&self, frame: &Bound<'_, PyAny>, target: Target) -> PyResult<QueryResult> {
        let (py, table): (_, Table) = (frame.py(), table::read(frame, target)?);
        let load = move |db: &lang::Database, options: &Options| db.load(&table, options);
        QueryResult::new(py, self.run(py, "", (None, &Arc::default()), load)?, "")
    }
}

#[pymethods]
impl Database {
    /// Runs one statement as one durable transaction, and returns its whole result.
    ///
    /// `parameters` gives the value of each `$name`. `timeout` replaces the database's own.
    #[pyo3(signature = (text, parameters = None, *, timeout = None))]
    fn query(
        &self,
        py: Python<'_>,
        text: &str,
        parameters: Option<&Bound<'_, PyAny>>,
        timeout: Option<f64>,
    ) -> PyResult<QueryResult> {
        let parameters = from_python::parameters(parameters, &self.options)?;
        let rows = self.run(py, text, (timeout, &Arc::default()), move |db, options| {
            db.query_with(text, &parameters, options)
        })?;
        QueryResult::new(py, rows, text)
    }

    /// Starts one statement, and returns an iterator that computes its rows as they are asked for.
    ///
    /// The rows that have been taken count towards no limit, and nor does the time between them.
    #[pyo3(signature = (text, parameters = None, *, timeout = None))]
    fn stream(
        &self,
        py: Python<'_>,
        text: &str,
        parameters: Option<&Bound<'_, PyAny>>,
        timeout: Option<f64>,
    ) -> PyResult<Stream> {
        let parameters = from_python::parameters(parameters, &self.options)?;
        let cancel = Arc::default();
        let cursor = self.run(py, text, (timeout, &cancel), move |db, options| {
            db.stream_with(text, &parameters, options)
        })?;
        let stream = Stream::new(cursor, cancel, text);
        self.children.adopt(stream.closer());
        Ok(stream)
    }

    /// Returns a transaction for a `with` block. It commits when the block ends, and rolls back if
    /// the block raises.
    ///
    /// With `read_only`, its statements all read one snapshot, and no writer waits for it.
    #[pyo3(signature = (*, read_only = false))]
    fn transaction(slf: &Bound<'_, Self>, read_only: bool) -> PyResult<Transaction> {
        let (this, database) = (slf.get(), slf.clone().unbind());
        this.opened(slf.py())?;
        let options =
            Options { read_only: read_only || this.options.read_only, ..this.options.clone() };
        let settings = TransactionOptions {
            read_only: options.read_only,
            idle_limit: Some(if options.read_only { Duration::MAX } else { this.idle_limit }),
            wait_limit: options.timeout,
            ..TransactionOptions::default()
        };
        Ok(Transaction::new(options, move |py| {
            let this = database.get();
            let handle = transaction::begin(py, &*this.opened(py)?, &this.place, &settings)?;
            this.children.adopt(Arc::downgrade(&handle) as Weak<dyn Close>);
            Ok(handle)
        }))
    }

    /// Creates a node with `labels` for each row of a data frame, or none if there is an error.
    ///
    /// `frame` is a pandas DataFrame, or anything with the Arrow C stream interface. Each column
    /// becomes a property.
    fn load_nodes(&self, frame: &Bound<'_, PyAny>, labels: Labels) -> PyResult<QueryResult> {
        self.load(frame, labels.into())
    }

    /// Creates a relationship of `type` for each row of a data frame, or none if there is an error.
    ///
    /// `start` and `end` are each `(column, label, key)`: the node there is the one with `label`
    /// whose property `key` equals the row's value in `column`. Each other column becomes a property.
    #[pyo3(signature = (frame, r#type, *, start, end))]
    fn load_relationships(
        &self,
        frame: &Bound<'_, PyAny>,
        r#type: String,
        start: EndArgument,
        end: EndArgument,
    ) -> PyResult<QueryResult> {
        self.load(frame, table::relationships(r#type, start, end))
    }

    /// Closes the database and its streams, stops its statements, and rolls back its transactions.
    fn close(&self, py: Python<'_>) {
        let was_open = self.handle.is_open();
        self.handle.close(py);
        if was_open {
            self.running.cancel();
        }
        let all =
            std::mem::take(&mut *self.children.0.lock().unwrap_or_else(PoisonError::into_inner));
        all.iter().filter_map(Weak::upgrade).for_each(|child| child.close(py));
        // A signal's handler cannot wait for the call that it has interrupted.
        if was_open && !calls::is_nested() {
            py.detach(|| self.running.wait());
        }
    }

    fn __enter__(slf: Bound<'_, Self>) -> Bound<'_, Self> {
        slf
    }

    #[pyo3(signature = (*_exception))]
    fn __exit__(&self, _exception: &Bound<'_, PyTuple>) {
        self.close(_exception.py());
    }
}
