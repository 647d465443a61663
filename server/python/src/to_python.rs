//! Converts the values of a result to Python's. The types that Python lacks are in `_values.py`, and
//! `_times.py` builds dates, times and durations.
//!
//! May use: `errors`.

use chronicle_lang::{Map, Rows, Temporal, Value};
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyDict, PyList, PyString, PyTuple};

use crate::errors;

/// Returns an item of one of the package's modules, which is looked up only once.
macro_rules! item {
    ($py:expr, $module:literal, $name:literal) => {{
        static ITEM: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
        ITEM.import($py, concat!("chronicle_graph.", $module), $name)?
    }};
}

/// Converts a value of `result`, which has the labels and properties of its nodes.
pub fn value<'py>(py: Python<'py>, of: &Value, result: &Rows) -> PyResult<Bound<'py, PyAny>> {
    let all = |items: &mut dyn Iterator<Item = Value>| {
        items.map(|item| value(py, &item, result)).collect::<PyResult<Vec<_>>>()
    };
    let mut names = std::iter::once(of).flat_map(|of| result.labels(of)).map(|name| &**name);
    match of {
        Value::Null => Ok(py.None().into_bound(py)),
        Value::Bool(value) => value.into_bound_py_any(py),
        Value::Int(value) => value.into_bound_py_any(py),
        Value::Float(value) => value.into_bound_py_any(py),
        Value::Str(text) => Ok(PyString::new(py, text).into_any()),
        Value::List(items) => Ok(PyList::new(py, all(&mut items.iter().cloned())?)?.into_any()),
        Value::Map(map) => Ok(dict(py, Some(map), result)?.into_any()),
        Value::Temporal(time) => temporal(py, time),
        Value::Node(node) => {
            let labels = PyTuple::new(py, names.collect::<Vec<_>>())?;
            let properties = dict(py, result.properties(of), result)?;
            item!(py, "_values", "Node").call1((node.0, labels, properties))
        }
        Value::Edge(edge) => {
            let properties = dict(py, result.properties(of), result)?;
            let fields = (edge.id, names.next(), edge.from.0, edge.to.0, properties);
            item!(py, "_values", "Relationship").call1(fields)
        }
        Value::Path(path) => {
            let nodes = PyTuple::new(py, all(&mut path.nodes().map(Value::Node))?)?;
            let edges = PyTuple::new(py, all(&mut path.edges.iter().copied().map(Value::Edge))?)?;
            item!(py, "_values", "Path").call1((nodes, edges))
        }
        Value::Point(point) => {
            let at = point.coordinates();
            item!(py, "_values", "Point").call1((point.crs().srid(), at[0], at[1], at.get(2)))
        }
        other => Err(errors::data(format!("Python has no type for a {}", other.type_name()))),
    }
}

fn dict<'py>(py: Python<'py>, map: Option<&Map>, result: &Rows) -> PyResult<Bound<'py, PyDict>> {
    let dict = PyDict::new(py);
    for (key, item) in map.into_iter().flatten() {
        dict.set_item(&**key, value(py, item, result)?)?;
    }
    Ok(dict)
}

/// A date outside Python's range of years becomes its text.
fn temporal<'py>(py: Python<'py>, of: &Temporal) -> PyResult<Bound<'py, PyAny>> {
    let native = match of {
        Temporal::Date { days } => item!(py, "_times", "to_date").call1((days,)),
        Temporal::LocalTime { nanos } => item!(py, "_times", "to_time").call1((nanos,)),
        Temporal::Time { nanos, offset } => item!(py, "_times", "to_time").call1((nanos, offset)),
        Temporal::LocalDateTime { days, nanos } => {
            item!(py, "_times", "to_datetime").call1((days, nanos))
        }
        Temporal::DateTime { days, nanos, offset, zone } => {
            item!(py, "_times", "to_datetime").call1((days, nanos, offset, zone.as_deref()))
        }
        Temporal::Duration(it) => {
            item!(py, "_times", "to_duration").call1((it.months, it.days, it.seconds, it.nanos))
        }
    }?;
    if native.is_none() { of.to_string().into_bound_py_any(py) } else { Ok(native) }
}
