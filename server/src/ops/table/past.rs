//! Declares the operations on the histories of browsers and shells. None is an MCP tool or open to
//! a profile, because only the user decides what Chronicle reads of them.

use super::{NoArgs, Table};
use crate::app::past::{self, PastArgs, PastImport};
use crate::ops::Effect::{Idempotent, Reads};
use crate::ops::Method::{Get, Post};
use crate::ops::Operation;

pub(super) fn declare(table: &mut Table) {
    let about = "Finds the histories of the browsers and shells on this machine, and counts what \
                 importing each would add. It stores nothing.";
    table.add(
        Operation::declare("find_past", Reads, about, |call, NoArgs {}| {
            call.core()?.preview_past(&past::found()?)
        })
        .route(Get, "/past"),
    );

    let about = "Starts to import some of those histories, and returns at once. \
                 `GET /past/import` shows the progress.";
    table.add(
        Operation::declare("import_past", Idempotent, about, |call, args: PastArgs| {
            call.core()?.start_importing_past(args)
        })
        .route(Post, "/past/import"),
    );

    let about = "The progress or the result of the latest import of those histories.";
    table.add(
        Operation::declare("past_import", Reads, about, |_, NoArgs {}| Ok(PastImport::latest()))
            .route(Get, "/past/import"),
    );
}
