//! Reads the file of a `LOAD CSV`, one row at a time.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use chronicle_engine::Value;
use rustc_hash::FxHashSet;
use unicode_normalization::UnicodeNormalization;

use super::entity::expected;
use super::{Executor, Flow};
use crate::expr::CsvSource;
use crate::rows::csv::{self, CsvReader, Dialect, Lines, Record};
use crate::{Category, Error, ErrorKind, Result, Warning};

/// A statement gives at most this many warnings about its files.
const MAX_WARNINGS: usize = 10;

/// A cell costs at least one byte of text, and up to this many bytes of memory.
const CELL_BYTES: usize = 64;

type Locate = dyn Fn(&str) -> Result<PathBuf> + Send + Sync;

/// Says which files a statement may read, and gathers the warnings about them. By default it may
/// read none.
#[derive(Clone, Default)]
pub(crate) struct Files(Option<Arc<Access<Locate>>>);

struct Access<L: ?Sized> {
    warnings: Mutex<Vec<Warning>>,
    locate: L,
}

impl Files {
    /// `locate` returns the path that an address means, or refuses it.
    pub fn new(locate: impl Fn(&str) -> Result<PathBuf> + Send + Sync + 'static) -> Self {
        Self(Some(Arc::new(Access { warnings: Mutex::default(), locate })))
    }

    pub fn denial() -> Error {
        Error::new(ErrorKind::SemanticError, "LOAD CSV may not read files here")
            .with_hint("pass the rows as a parameter, and UNWIND it")
    }

    pub fn take_warnings(&self) -> Vec<Warning> {
        let Some(access) = &self.0 else { return Vec::new() };
        std::mem::take(&mut access.warnings.lock().unwrap_or_else(PoisonError::into_inner))
    }

    fn warn(&self, path: &Path, line: u64, what: &str, hint: String) {
        let Some(access) = &self.0 else { return };
        let message = format!("{}, line {line}: {what}", path.display());
        let warning =
            Warning { message, span: 0..0, hint: Some(hint), category: Category::Generic };
        let mut warnings = access.warnings.lock().unwrap_or_else(PoisonError::into_inner);
        if warnings.len() < MAX_WARNINGS && !warnings.contains(&warning) {
            warnings.push(warning);
        }
    }
}

impl Executor<'_> {
    pub(super) fn load_csv(
        &self,
        source: &CsvSource,
        row: &[Value],
        each: &mut dyn FnMut(&[Value]) -> Flow,
    ) -> Flow {
        let (files, budget) = (&self.run.files, &self.run.budget);
        let access = files.0.as_ref().ok_or_else(Files::denial)?;
        let path = match self.eval(&source.address, row)? {
            Value::Str(address) => (access.locate)(&address)?,
            other => return Err(expected("a string as the address of the file", &other).into()),
        };
        let separator = csv::mark("FIELDTERMINATOR", source.delimiter.unwrap_or(','))?;
        let dialect = Dialect { separator, quote: b'"' };
        let mut reader = CsvReader::open(&path, dialect, budget.available() / 16)?;
        let name = Value::from(&*path.to_string_lossy());
        let (mut lines, mut header) = (Lines::default(), None::<Vec<Arc<str>>>);
        let mut has_warned = false;
        budget.check()?;
        while let Some(record) = reader.next()? {
            budget.tick(1 + record.raw.len() / 64)?;
            let line = lines.pass(record.raw);
            let is_data = header.is_some() || !source.has_headers;
            let is_empty_string = || is_data && record.quoted_cells() == [true];
            if (record.is_blank() && !is_empty_string()) || record.is_separator_line() {
                continue;
            }
            drop(budget.hold(record.cells.len() * CELL_BYTES)?);
            let value = match &header {
                None if source.has_headers => {
                    header = Some(self.header(&record, &path, line)?);
                    continue;
                }
                None => Value::from(self.cells(&record).collect::<Result<Vec<_>>>()?),
                Some(keys) => {
                    let is_stray = |(at, cell): (usize, &str)| {
                        // pandas and R number the rows in a first column that has no name.
                        at > 0 && !cell.is_empty() && keys.get(at).is_none_or(|key| key.is_empty())
                    };
                    if !has_warned && record.cells.iter().enumerate().any(is_stray) {
                        let what = "cells that the header does not name are left out, here and in \
                                    any later row";
                        let hint = "the header must be the first row, and a value that holds the \
                                    separator needs double quotes";
                        files.warn(&path, line, what, hint.into());
                        has_warned = true;
                    }
                    let cells = self.cells(&record).chain(std::iter::repeat(Ok(Value::Null)));
                    let entries = keys.iter().zip(cells).filter(|(key, _)| !key.is_empty());
                    let entries = entries.map(|(key, cell)| Ok((Arc::clone(key), cell?)));
                    Value::Map(Arc::new(entries.collect::<Result<_>>()?))
                }
            };
            each(&[budget.made(value)?, Value::Int(line as i64), name.clone()])?;
        }
        Ok(())
    }

    /// Returns the values of a row. An empty cell is null, unless it is written `""`.
    fn cells<'r>(&'r self, record: &Record<'r>) -> impl Iterator<Item = Result<Value>> + use<'r> {
        let (quoted, budget) = (record.quoted_cells(), &self.run.budget);
        record.cells.iter().enumerate().map(move |(at, cell)| match cell {
            "" if quoted.get(at) != Some(&true) => Ok(Value::Null),
            text => budget.made(text.into()),
        })
    }

    fn header(&self, record: &Record, path: &Path, line: u64) -> Result<Vec<Arc<str>>> {
        let keys: Vec<Arc<str>> =
            record.cells.iter().map(|key| key.nfc().collect::<String>().into()).collect();
        let mut seen = FxHashSet::default();
        if let Some(twice) = keys.iter().find(|key| !key.is_empty() && !seen.insert(*key)) {
            return Err(csv::error(
                path,
                record.at,
                format!("two columns are named `{twice:.80}`"),
            ));
        }
        let files = &self.run.files;
        if record.cells.len() == 1
            && let Some(other) =
                record.cells[0].chars().find(|c| matches!(c, ',' | ';' | '\t' | '|'))
        {
            let hint = format!("if {other:?} separates the cells, add FIELDTERMINATOR {other:?}");
            files.warn(path, line, "the header has only one column", hint);
        } else if let Some(padded) = record.cells.iter().find(|key| key.trim() != *key) {
            let what = format!("the name of the column `{padded:.80}` includes spaces around it");
            files.warn(path, line, &what, "remove them from the file".into());
        }
        Ok(keys)
    }
}
