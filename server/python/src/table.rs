//! Reads a data frame for a load. It is read whole before the load takes its turn to write, so a slow
//! source holds up no other writer.
//!
//! May use: `from_python`.

use chronicle_lang::bulk::{End, Table, Target};
use pyo3::prelude::*;
use pyo3::types::PyList;

use crate::from_python::{self, Reader};

#[derive(FromPyObject)]
pub enum Labels {
    #[pyo3(annotation = "str")]
    One(String),
    #[pyo3(annotation = "Sequence[str]")]
    Several(Vec<String>),
}

impl From<Labels> for Target {
    fn from(labels: Labels) -> Self {
        Self::Nodes(match labels {
            Labels::One(label) => vec![label],
            Labels::Several(labels) => labels,
        })
    }
}

/// A column, a label and a key.
pub type EndArgument = (String, String, String);

pub fn relationships(kind: String, start: EndArgument, end: EndArgument) -> Target {
    Target::Relationships(kind, [start, end].map(|(column, label, key)| End { column, label, key }))
}

pub fn read(frame: &Bound<'_, PyAny>, target: Target) -> PyResult<Table> {
    let read = frame.py().import("chronicle_graph._loading")?.call_method1("read", (frame,))?;
    let (titles, batches): (Vec<Bound<'_, PyAny>>, Bound<'_, PyAny>) = read.extract()?;
    let (mut table, mut reader) =
        (Table { columns: Vec::new(), rows: 0, target }, Reader::default());
    for title in &titles {
        let title = from_python::key(title).map_err(|why| why.at(&format!("column `{title}`")))?;
        table.columns.push((title.to_string(), Vec::new()));
    }
    for batch in batches.try_iter()? {
        let (rows, columns): (usize, Vec<Bound<'_, PyList>>) = batch?.extract()?;
        for ((title, values), cells) in table.columns.iter_mut().zip(columns) {
            for row in 0..rows {
                reader.allow(None);
                let value = reader.value(&cells.get_item(row)?, 0);
                let place = || format!("row {}, column `{title}`", table.rows + row);
                values.push(value.map_err(|why| why.at(&place()))?);
            }
        }
        table.rows += rows;
    }
    Ok(table)
}
