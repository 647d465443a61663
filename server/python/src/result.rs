//! Holds the whole result of a statement by column, and makes rows or a data frame of it on demand.
//!
//! May use: `arrow`, `to_python`, `calls`, `errors`.

use chronicle_lang::{Cells, Column, Rows};
use pyo3::exceptions::PyIndexError;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyDict, PyIterator, PyList, PyTuple};

use crate::{arrow, calls, errors, to_python};

/// The result of one statement. Iterating over it gives each row as a tuple.
#[pyclass(frozen, name = "Result", module = "chronicle_graph")]
pub struct QueryResult {
    /// This has all but the values.
    summary: Rows,
    values: Vec<Column>,
    rows: PyOnceLock<Py<PyList>>,
}

impl QueryResult {
    /// Takes the result of the statement `text`, and issues its warnings.
    pub fn new(py: Python<'_>, mut summary: Rows, text: &str) -> PyResult<Self> {
        errors::warn(py, &summary.warnings, text)?;
        let values = match summary.rows.len() {
            0..1000 => summary.take_columns(),
            _ => py.detach(|| summary.take_columns()),
        };
        Ok(Self { summary, values, rows: PyOnceLock::new() })
    }

    fn column(&self, index: usize) -> PyResult<&Column> {
        self.values.get(index).ok_or_else(|| PyIndexError::new_err("there is no such column"))
    }

    fn cell<'py>(
        &self,
        py: Python<'py>,
        column: &Column,
        row: usize,
    ) -> PyResult<Bound<'py, PyAny>> {
        match column.cells() {
            Cells::Str(text, at) if !column.is_null(row) => {
                Ok(text[at[row] as usize..at[row + 1] as usize].into_pyobject(py)?.into_any())
            }
            Cells::Any(all) => to_python::value(py, &all[row], &self.summary),
            _ => to_python::value(py, &column.value(row), &self.summary),
        }
    }

    fn make_rows(&self, py: Python<'_>) -> PyResult<Py<PyList>> {
        let (rows, mut cells) = (PyList::empty(py), Vec::with_capacity(self.values.len()));
        for row in 0..self.__len__() {
            calls::pause(py, row)?;
            for column in &self.values {
                cells.push(self.cell(py, column, row)?);
            }
            rows.append(PyTuple::new(py, cells.drain(..))?)?;
        }
        Ok(rows.unbind())
    }
}

#[pymethods]
impl QueryResult {
    /// The names of the columns.
    #[getter]
    fn columns(&self) -> &[String] {
        &self.summary.columns
    }

    /// The rows, as a list of tuples.
    #[getter]
    fn rows<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyList>> {
        if let Some(rows) = self.rows.get(py) {
            return Ok(rows.bind(py).clone());
        }
        // Making them runs Python code, which might ask for them too, so no lock is held meanwhile.
        let rows = self.make_rows(py)?;
        let _ = self.rows.set(py, rows.clone_ref(py));
        Ok(rows.into_bound(py))
    }

    /// What the statement changed, such as `{"nodes_created": 2}`. Counts of zero are left out.
    #[getter]
    fn counters<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        let (counters, counts) = (PyDict::new(py), serde_json::json!(self.summary.stats));
        for (name, count) in counts.as_object().into_iter().flatten() {
            counters.set_item(name, count.as_u64())?;
        }
        Ok(counters)
    }

    /// The plan as text for `EXPLAIN` and `PROFILE`, and otherwise None.
    #[getter]
    fn plan(&self) -> Option<&str> {
        self.summary.plan.as_deref()
    }

    /// Returns the result as a `pandas.DataFrame`.
    fn to_pandas<'py>(slf: &Bound<'py, Self>) -> PyResult<Bound<'py, PyAny>> {
        slf.py().import("chronicle_graph._frames")?.call_method1("to_pandas", (slf,))
    }

    /// Returns the result as a `pyarrow.Table`.
    fn to_arrow<'py>(slf: &Bound<'py, Self>) -> PyResult<Bound<'py, PyAny>> {
        slf.py().import("chronicle_graph._frames")?.call_method1("to_arrow", (slf,))
    }

    fn __len__(&self) -> usize {
        self.values.first().map_or(0, Column::rows)
    }

    fn __iter__<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyIterator>> {
        self.rows(py)?.try_iter()
    }

    fn __repr__(&self) -> String {
        let plural = if self.__len__() == 1 { "" } else { "s" };
        format!("<Result: {} row{plural} of ({})>", self.__len__(), self.summary.columns.join(", "))
    }

    /// Returns a column as a pyarrow array, or None if its values have no one plain type.
    fn _array<'py>(slf: &Bound<'py, Self>, index: usize) -> PyResult<Option<Bound<'py, PyAny>>> {
        arrow::array(slf.get().column(index)?, slf.as_any())
    }

    fn _objects<'py>(&self, py: Python<'py>, index: usize) -> PyResult<Vec<Bound<'py, PyAny>>> {
        let column = self.column(index)?;
        let object = |row| calls::pause(py, row).and_then(|()| self.cell(py, column, row));
        (0..column.rows()).map(object).collect()
    }

    fn _json(&self, py: Python<'_>, index: usize) -> PyResult<Vec<Option<String>>> {
        let column = self.column(index)?;
        let json = |row| self.summary.json(&column.value(row)).to_string();
        let cell = |row| calls::pause(py, row).map(|()| (!column.is_null(row)).then(|| json(row)));
        (0..column.rows()).map(cell).collect()
    }
}
