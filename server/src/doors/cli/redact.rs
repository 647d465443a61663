//! `chronicle redact` shows what it would delete and mask, and asks before it does.

use anyhow::Result;
use chronicle_capture::home::Home;

use super::forget::confirm;
use crate::app::Core;
use crate::app::redacting::{RedactArgs, RedactResult};
use crate::terminal;

pub fn run(home: &Home, arguments: &RedactArgs, json: bool) -> Result<()> {
    let print = |result: &RedactResult| match json {
        true => terminal::print_json(result),
        false => terminal::print(result.to_string().trim_end()),
    };
    let core = Core::open(home)?;
    let review = core.review()?;
    if !arguments.yes {
        let preview = core.redact(&review, false)?;
        print(&preview)?;
        if preview.is_empty() {
            return Ok(());
        }
        confirm("Change the history for good?", "changed")?;
    }
    print(&core.redact(&review, true)?)
}
