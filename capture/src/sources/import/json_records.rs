//! Imports records that are not one to a line: a JSON list of them, such a list under the key
//! `records`, or indented objects one after another.

use std::io::Read;

use jiff::Timestamp;
use serde_json::Value;

use super::batch::Batch;
use super::json::{self, Reader, Want};
use super::{Error, Report};
use crate::record::Record;

/// `in_lists` says whether the file's documents hold lists of records, or are records themselves.
pub fn import(
    file: impl Read,
    in_lists: bool,
    batch: &mut Batch<impl FnMut(&Report)>,
) -> Result<(), Error> {
    let read = json::walk_each(file, &mut Records { batch, in_lists, now: Timestamp::now() });
    batch.flush().and(read)
}

struct Records<'b, 'a, P> {
    batch: &'b mut Batch<'a, P>,
    in_lists: bool,
    now: Timestamp,
}

impl<P: FnMut(&Report)> Reader for Records<'_, '_, P> {
    fn wants(&mut self, path: &[String]) -> Want {
        match path {
            [] if !self.in_lists => Want::Whole,
            [] => Want::Parts,
            [key] if key == "records" => Want::Parts,
            [.., key] if key.is_empty() => Want::Whole,
            _ => Want::Nothing,
        }
    }

    fn take(&mut self, _: &[String], value: Value) -> Result<(), Error> {
        self.batch.count();
        let bytes = value["text"].as_str().map_or(0, str::len);
        match Record::from_value(value, self.now) {
            Ok(record) => return self.batch.add(record, bytes),
            Err(error) => self.batch.reject(self.batch.report.lines, error.to_string()),
        }
        Ok(())
    }
}
