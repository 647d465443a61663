//! This crate is the compiled half of the Python package `chronicle_graph`. The other half, beside
//! `src`, defines the errors and the types of values, and talks to pandas and pyarrow.
//!
//! | Module | Its job |
//! |---|---|
//! | `database`, `transaction` | Run statements and loads. |
//! | `result`, `stream` | Give the rows of a statement, whole or one at a time. |
//! | `table`, `arrow` | Read a data frame, and lay out a column for one. |
//! | `from_python`, `to_python` | Convert values. |
//! | `handle` | Lets threads share what can be closed, and keeps a forked child from using it. |
//! | `calls` | Releases the GIL for a call, and stops the call at Ctrl-C. |
//! | `errors` | Raises the package's exceptions and warnings. |

mod arrow;
mod calls;
mod database;
mod errors;
mod from_python;
mod handle;
mod result;
mod stream;
mod table;
mod to_python;
mod transaction;

use pyo3::prelude::*;

/// Queries allocate many small values, which mimalloc does faster than the system's allocator.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

#[pymodule]
fn _native(module: &Bound<'_, PyModule>) -> PyResult<()> {
    chronicle_lang::on_pulse(calls::check_signals);
    handle::watch_forks(module)?;
    module.add("__version__", env!("CARGO_PKG_VERSION"))?;
    module.add_function(wrap_pyfunction!(database::open, module)?)?;
    module.add_function(wrap_pyfunction!(database::open_history, module)?)?;
    module.add_class::<database::Database>()?;
    module.add_class::<transaction::Transaction>()?;
    module.add_class::<result::QueryResult>()?;
    module.add_class::<stream::Stream>()
}
