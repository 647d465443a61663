//! Raises the exceptions and the warning that `_errors.py` defines.
//!
//! May use: nothing else in this crate.

use chronicle_lang::{Error, ErrorKind, Warning};
use pyo3::prelude::*;

fn class<'py>(py: Python<'py>, name: &str) -> PyResult<Bound<'py, PyAny>> {
    py.import("chronicle_graph._errors")?.getattr(name)
}

fn raise(name: &str, message: String) -> PyErr {
    Python::attach(|py| match class(py, name).and_then(|class| class.call1((message,))) {
        Ok(exception) => PyErr::from_value(exception),
        Err(error) => error,
    })
}

pub fn usage(message: impl Into<String>) -> PyErr {
    raise("UsageError", message.into())
}

pub fn data(message: impl Into<String>) -> PyErr {
    raise("DataError", message.into())
}

pub fn storage(message: impl Into<String>) -> PyErr {
    raise("StorageError", message.into())
}

/// Converts the error of the statement `text`.
pub fn failed(error: &Error, text: &str) -> PyErr {
    use ErrorKind::*;
    let name = match error.kind() {
        SyntaxError | SemanticError | ParameterMissing | ProcedureError => "QueryError",
        TypeError | ArgumentError | ArithmeticError | EntityNotFound => "DataError",
        ConstraintVerificationFailed | ConstraintValidationFailed => "ConstraintError",
        ReadOnly => "ReadOnlyError",
        LimitExceeded => "LimitError",
        StorageError => "StorageError",
        // Ctrl-C raises its own exception, so this statement was stopped by a `close`.
        Cancelled => "UsageError",
        _ => "Error",
    };
    raise(name, error.render(text))
}

pub fn warn(py: Python<'_>, warnings: &[Warning], text: &str) -> PyResult<()> {
    warnings.iter().try_for_each(|warning| {
        let arguments = (warning.render(text), class(py, "QueryWarning")?);
        py.import("warnings")?.call_method1("warn", arguments).map(drop)
    })
}
