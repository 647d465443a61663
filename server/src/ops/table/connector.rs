//! Declares the two tools that ChatGPT's connectors and deep research require.

use super::Table;
use crate::ops::Effect::Reads;
use crate::ops::Method::Get;
use crate::ops::Permit::AnyProfile;
use crate::ops::{Operation, Reply};
use crate::setup::address::base_url;

pub(super) fn declare(table: &mut Table) {
    let about = "Searches the user's screen history and gives documents for fetch. search_history \
                 can also filter and page.";
    table.add(
        Operation::declare("search", Reads, about, |call, args| {
            call.core()?.search_for_connector(args, &base_url()?)
        })
        .tool_with(Reply::data)
        .structured()
        .permit(AnyProfile),
    );

    let about = "The full text of a result of search, or an entity.";
    table.add(
        Operation::declare("fetch", Reads, about, |call, args| {
            call.core()?.fetch(args, &base_url()?)
        })
        .tool_with(|result| Ok(Reply { frames: result.frames.clone(), ..Reply::markdown(result)? }))
        .structured()
        .permit(AnyProfile)
        .route(Get, "/fetch"),
    );
}
