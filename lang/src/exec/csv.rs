//! Reads the file of a `LOAD CSV`.

use chronicle_engine::Value;

use super::{Executor, Flow};
use crate::expr::CsvSource;

/// Says which files a statement may read.
#[derive(Clone, Default)]
pub(crate) struct Files;

impl Executor<'_> {
    pub(super) fn load_csv(
        &self,
        _source: &CsvSource,
        _row: &[Value],
        _each: &mut dyn FnMut(&[Value]) -> Flow,
    ) -> Flow {
        Ok(())
    }
}
