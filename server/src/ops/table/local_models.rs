//! Declares the operations on the models that run on this machine. None is an MCP tool, because
//! only the user decides on a download or on hours of work.

use schemars::JsonSchema;
use serde::Deserialize;

use super::{NoArgs, Table};
use crate::app::meaning::LocalModels;
use crate::models::meaning::Meaning;
use crate::ops::Effect::{Idempotent, Reads};
use crate::ops::Method::{Get, Post};
use crate::ops::{Command, Interactive, Operation};

#[derive(Deserialize, JsonSchema)]
struct PullArgs {
    /// Which model: `meaning`.
    name: String,
}

pub(super) fn declare(table: &mut Table) {
    let about = "The local models, each with its state, its size and the progress of a pull.";
    let help = "List the models with their state and size (the default)";
    table.add(
        Operation::declare("list_models", Reads, about, |call, NoArgs {}| {
            LocalModels::new(&Meaning::new(call.home()), || call.core())
        })
        .route(Get, "/models")
        .command(Command::new("models list", help), ToString::to_string),
    );

    let about = "Starts to download a model from its hub, unless it is installed, and returns at \
                 once. `GET /models` shows the progress.";
    let help = "Download a model from its hub, or take it from a folder; also repairs one";
    table.add(
        Operation::declare("pull_model", Idempotent, about, |call, args: PullArgs| {
            let meaning = Meaning::new(call.home());
            meaning.start_pull(&args.name)?;
            meaning.status()
        })
        .route(Post, "/models/{name}/pull")
        .interactive_command(Command::new("models pull NAME", help), Interactive::Pull),
    );

    let about = "Embeds every passage that cannot be found by its meaning yet.";
    let help = "Index all waiting passages by meaning now, on every core";
    table.add(
        Operation::declare("index_meaning", Idempotent, about, |call, NoArgs {}| {
            call.core()?.index_meaning(|_| ())
        })
        .interactive_command(Command::new("models index", help), Interactive::Index),
    );
}
