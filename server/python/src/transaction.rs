//! Runs several statements and loads as one transaction, for the length of a `with` block.
//!
//! May use: `result`, `table`, `from_python`, `handle`, `calls`, `errors`.

use std::cell::RefCell;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, OnceLock, Weak};

use chronicle_lang::bulk::Target;
use chronicle_lang::{Database, Error, Options, OwnedTransaction, Rows, TransactionOptions};
use pyo3::prelude::*;
use pyo3::types::PyTuple;

use crate::handle::{Close, Handle};
use crate::result::QueryResult;
use crate::table::{self, EndArgument, Labels};
use crate::{calls, errors, from_python};

type Begun = Arc<Handle<OwnedTransaction>>;
type Writing = (Place, Weak<Handle<OwnedTransaction>>);
type Begin = dyn Fn(Python<'_>) -> PyResult<Begun> + Send + Sync;

/// Identifies a store, which several handles may have open.
#[derive(Clone, PartialEq)]
pub enum Place {
    Folder(PathBuf),
    Memory(u64),
}

thread_local! {
    /// The transactions that this thread has begun for writing.
    static WRITING: RefCell<Vec<Writing>> =
        const { RefCell::new(Vec::new()) };
}

impl Place {
    pub fn new(folder: Option<PathBuf>) -> Self {
        static COUNT: AtomicU64 = AtomicU64::new(0);
        folder.map_or_else(|| Self::Memory(COUNT.fetch_add(1, Ordering::Relaxed)), Self::Folder)
    }

    pub fn is_written_by_this_thread(&self) -> bool {
        WRITING.with_borrow_mut(|all| {
            all.retain(|(_, begun)| begun.upgrade().is_some_and(|begun| begun.is_open()));
            all.iter().any(|(place, _)| place == self)
        })
    }
}

pub fn would_wait_for_itself() -> PyErr {
    errors::usage(
        "this thread has a transaction open, and any other write would wait for it forever: \
         write through that transaction",
    )
}

/// A transaction that had been rolled back before a call gives its own kind of error, so that nobody
/// takes that for a failure of the call alone.
fn failed(error: &Error, text: &str, was_open: bool) -> PyErr {
    if was_open { errors::failed(error, text) } else { errors::usage(error.message()) }
}

pub fn begin(
    py: Python<'_>,
    db: &Database,
    place: &Place,
    settings: &TransactionOptions,
) -> PyResult<Begun> {
    if !settings.read_only && place.is_written_by_this_thread() {
        return Err(would_wait_for_itself());
    }
    let cancel = Arc::<AtomicBool>::default();
    let settings = TransactionOptions { cancel: Some(Arc::clone(&cancel)), ..settings.clone() };
    let begun = calls::run(py, &cancel, || db.begin_with(&settings))?;
    let begun = begun.map_err(|error| errors::failed(&error, ""))?;
    let refusal = "the transaction has ended, or was rolled back by an interruption or a `close`";
    let begun = Arc::new(Handle::new(begun, cancel, refusal));
    if !settings.read_only {
        WRITING.with_borrow_mut(|all| all.push((place.clone(), Arc::downgrade(&begun))));
    }
    Ok(begun)
}

/// A transaction, in which each statement sees the writes of the earlier ones.
#[pyclass(frozen, module = "chronicle_graph")]
pub struct Transaction {
    begin: Box<Begin>,
    begun: OnceLock<Begun>,
    options: Options,
    /// This is set once `rollback` has been called, or the block has ended.
    is_over: AtomicBool,
}

impl Transaction {
    pub fn new(
        options: Options,
        begin: impl Fn(Python<'_>) -> PyResult<Begun> + Send + Sync + 'static,
    ) -> Self {
        Self { begin: Box::new(begin), begun: OnceLock::new(), options, is_over: false.into() }
    }

    fn begun(&self) -> PyResult<&Begun> {
        let outside = || errors::usage("use a transaction as in `with db.transaction() as tx:`");
        self.begun.get().ok_or_else(outside)
    }

    fn run(
        &self,
        py: Python<'_>,
        text: &str,
        timeout: Option<f64>,
        work: impl FnOnce(&OwnedTransaction, &Options) -> chronicle_lang::Result<Rows> + Send,
    ) -> PyResult<QueryResult> {
        let begun = self.begun()?;
        let options = Options {
            timeout: from_python::time_limit(timeout)?.or(self.options.timeout),
            cancel: Some(Arc::clone(&begun.closed)),
            ..self.options.clone()
        };
        let (was_open, rows) = begun.call(py, move |tx| {
            let tx = tx.as_ref()?;
            Some((tx.is_open(), work(tx, &options)))
        })?;
        QueryResult::new(py, rows.map_err(|error| failed(&error, text, was_open))?, text)
    }

    fn load(&self, frame: &Bound<'_, PyAny>, target: Target) -> PyResult<QueryResult> {
        let table = table::read(frame, target)?;
        self.run(frame.py(), "", None, move |tx, options| tx.load(table, options))
    }
}

#[pymethods]
impl Transaction {
    /// Works like `Database.query`, in this transaction.
    #[pyo3(signature = (text, parameters = None, *, timeout = None))]
    fn query(
        &self,
        py: Python<'_>,
        text: &str,
        parameters: Option<&Bound<'_, PyAny>>,
        timeout: Option<f64>,
    ) -> PyResult<QueryResult> {
        let parameters = from_python::parameters(parameters, &self.options)?;
        self.run(py, text, timeout, move |tx, options| tx.query_with(text, &parameters, options))
    }

    /// Works like `Database.load_nodes`, in this transaction.
    fn load_nodes(&self, frame: &Bound<'_, PyAny>, labels: Labels) -> PyResult<QueryResult> {
        self.load(frame, labels.into())
    }

    /// Works like `Database.load_relationships`, in this transaction.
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

    /// Undoes all the changes and ends the transaction, before its block has ended.
    fn rollback(&self, py: Python<'_>) -> PyResult<()> {
        self.begun()?.close(py);
        self.is_over.store(true, Ordering::Relaxed);
        Ok(())
    }

    fn __enter__(slf: Bound<'_, Self>) -> PyResult<Bound<'_, Self>> {
        let this = slf.get();
        if this.begun.get().is_some() || this.begun.set((this.begin)(slf.py())?).is_err() {
            return Err(errors::usage("a transaction serves one `with` block: make another"));
        }
        Ok(slf)
    }

    #[pyo3(signature = (*exception))]
    fn __exit__(&self, exception: &Bound<'_, PyTuple>) -> PyResult<()> {
        let (py, begun) = (exception.py(), self.begun()?);
        if self.is_over.swap(true, Ordering::Relaxed) || exception.iter().any(|it| !it.is_none()) {
            begun.close(py);
            return Ok(());
        }
        let outcome = begun.call(py, |tx| tx.take().map(|tx| (tx.is_open(), tx.commit())));
        begun.close(py);
        let (was_open, outcome) = outcome?;
        outcome.map_err(|error| failed(&error, "", was_open))
    }
}
