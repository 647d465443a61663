//! Gives the rows of a statement one at a time.
//!
//! May use: `to_python`, `handle`, `errors`.

use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Weak};

use chronicle_lang::{Cursor, Row, Warning};
use pyo3::prelude::*;
use pyo3::types::PyTuple;

use crate::handle::{Close, Handle};
use crate::{errors, to_python};

/// An iterator over the rows of one statement, each of which is a tuple.
#[pyclass(frozen, module = "chronicle_graph")]
pub struct Stream {
    /// The cursor is taken out at its end, and the handle stays open.
    handle: Arc<Handle<Cursor>>,
    /// The names of the columns.
    #[pyo3(get)]
    columns: Vec<String>,
    text: String,
}

enum Step {
    Row(Row),
    End(Vec<Warning>),
}

fn step(held: &mut Option<Cursor>) -> chronicle_lang::Result<Step> {
    match held.as_mut().and_then(Cursor::next) {
        Some(row) => row.map(Step::Row).inspect_err(|_| *held = None),
        None => {
            let summary = held.take().map(Cursor::finish).transpose()?;
            Ok(Step::End(summary.unwrap_or_default().warnings))
        }
    }
}

impl Stream {
    pub fn new(cursor: Cursor, cancel: Arc<AtomicBool>, text: &str) -> Self {
        let columns = cursor.columns().to_vec();
        let handle = Arc::new(Handle::new(cursor, cancel, "the stream was closed or interrupted"));
        Self { handle, columns, text: text.into() }
    }

    pub fn closer(&self) -> Weak<dyn Close> {
        Arc::downgrade(&self.handle) as _
    }
}

#[pymethods]
impl Stream {
    fn __iter__(slf: Bound<'_, Self>) -> Bound<'_, Self> {
        slf
    }

    fn __next__<'py>(&self, py: Python<'py>) -> PyResult<Option<Bound<'py, PyTuple>>> {
        let ready = self.handle.peek(|cursor| cursor.has_row_ready().then(|| cursor.next())?);
        let next = match ready {
            Some(row) => row.map(Step::Row),
            None => {
                // A loop in C, such as `list(stream)`, makes no check of its own.
                py.check_signals().inspect_err(|_| self.handle.close(py))?;
                self.handle.call(py, |held| Some(step(held)))?
            }
        };
        match next.map_err(|error| errors::failed(&error, &self.text))? {
            Step::Row(row) => {
                let values = row.iter().map(|value| to_python::value(py, value, row.part()));
                PyTuple::new(py, values.collect::<PyResult<Vec<_>>>()?).map(Some)
            }
            Step::End(warnings) => errors::warn(py, &warnings, &self.text).map(|()| None),
        }
    }

    /// Stops a statement that reads. Reading every row, or dropping the stream, does that too.
    fn close(&self, py: Python<'_>) {
        self.handle.close(py);
    }

    fn __enter__(slf: Bound<'_, Self>) -> Bound<'_, Self> {
        slf
    }

    #[pyo3(signature = (*_exception))]
    fn __exit__(&self, _exception: &Bound<'_, PyTuple>) {
        self.close(_exception.py());
    }
}
