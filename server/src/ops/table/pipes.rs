//! Declares the operations on pipes. None is an MCP tool, because a pipe writes files and may call
//! a model while nobody is watching.

use anyhow::Result;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use super::{DeleteResult, NoArgs, Table};
use crate::app::pipes::{Definition, Pipe, WHEN_PIPES_RUN};
use crate::caller::{Caller, Refusal};
use crate::ops::Effect::{Idempotent, Overwrites, Reads};
use crate::ops::Method::{Delete, Get, Post};
use crate::ops::{Call, Command, Operation, Printed};

#[derive(Deserialize, JsonSchema)]
struct PipeName {
    /// The pipe's name.
    name: String,
}

#[derive(Deserialize, JsonSchema)]
struct SaveArgs {
    /// The pipe's name.
    name: String,
    #[serde(flatten)]
    definition: Definition,
    /// Replace a pipe of this name.
    #[serde(default)]
    replace: bool,
}

#[derive(Deserialize, JsonSchema)]
struct SourceArgs {
    /// The pipe's name.
    name: String,
    /// The whole text of its file, in TOML.
    source: String,
}

#[derive(Deserialize, JsonSchema)]
struct EnableArgs {
    /// The pipe's name.
    name: String,
    /// Whether it runs on its schedule.
    enabled: bool,
}

pub(super) fn declare(table: &mut Table) {
    let about = "The pipes, each with its next run and its last result.";
    let help = "List the pipes with their next and last runs (the default)";
    table.add(
        Operation::declare("list_pipes", Reads, about, |call, NoArgs {}| call.core()?.pipes())
            .route(Get, "/pipes")
            .command(Command::new("pipes list", help), ToString::to_string),
    );

    let about = "Makes a pipe from a schedule and one of `query`, `preset` and `prompt`.";
    let command = Command::new("pipes add NAME", "Make a pipe")
        .one_of(&["query", "preset", "prompt"])
        .preset("enabled", Value::Null);
    table.add(
        Operation::declare("save_pipe", Overwrites, about, save)
            .route(Post, "/pipes")
            .command(command, scheduled),
    );

    let about = "Replaces the text of a pipe's file, to mend a mistake in it.";
    table.add(
        Operation::declare("save_pipe_source", Overwrites, about, |call, args: SourceArgs| {
            call.core()?.save_pipe_source(&args.name, &args.source, call.caller())
        })
        .route(Post, "/pipes/{name}/source"),
    );

    let about = "Runs a pipe now. `last` says how it went.";
    table.add(
        Operation::declare("run_pipe", Overwrites, about, |call, args: PipeName| {
            call.core()?.run_pipe(&args.name)
        })
        .route(Post, "/pipes/{name}/run")
        .command(Command::new("pipes run NAME", "Run a pipe now, whether or not it is on"), output),
    );

    let about = "One pipe, with the text of its last output.";
    let help = "Print a pipe's schedule, last result and last output";
    table.add(
        Operation::declare("get_pipe", Reads, about, |call, args: PipeName| {
            call.core()?.pipe(&args.name)
        })
        .route(Get, "/pipes/{name}")
        .command(Command::new("pipes show NAME", help), |pipe| {
            format!("{pipe}\n\n{}", pipe.text.as_deref().unwrap_or_default()).trim_end().to_owned()
        }),
    );

    let about = "Turns a pipe's schedule on or off.";
    let enable = Command::new("pipes enable NAME", "Run a pipe on its schedule");
    let disable = Command::new("pipes disable NAME", "Stop running a pipe on its schedule");
    table.add(
        Operation::declare("enable_pipe", Idempotent, about, |call, args: EnableArgs| {
            call.core()?.enable_pipe(&args.name, args.enabled)
        })
        .route(Post, "/pipes/{name}")
        .command(enable.preset("enabled", true), scheduled)
        .command(disable.preset("enabled", false), ToString::to_string),
    );

    let about = "Deletes a pipe. Its outputs stay.";
    table.add(
        Operation::declare("delete_pipe", Overwrites, about, |call, args: PipeName| {
            call.core()?.delete_pipe(&args.name)?;
            Ok(DeleteResult { deleted: args.name })
        })
        .route(Delete, "/pipes/{name}")
        .command(Command::new("pipes delete NAME", "Delete a pipe; its outputs stay"), |_| {
            String::from("Deleted. Its outputs stay.")
        }),
    );
}

fn save(call: &Call, SaveArgs { name, definition, replace }: SaveArgs) -> Result<Pipe> {
    let saved = call.core()?.save_pipe(&name, &definition, replace, call.caller())?;
    let flag = if call.caller() == Caller::User { "--replace" } else { "`replace`" };
    let taken = || Refusal::Conflict(format!("there is a pipe `{name}`; {flag} replaces it"));
    Ok(saved.ok_or_else(taken)?)
}

fn scheduled(pipe: &Pipe) -> String {
    format!("{pipe}\n{WHEN_PIPES_RUN}")
}

/// Prints what a run wrote, if anything, and its error if it failed.
fn output(pipe: &Pipe) -> Printed {
    let last = pipe.last.clone().unwrap_or_default();
    match last.path {
        None => Printed { failure: last.error, ..Printed::default() },
        Some(_) => Printed {
            note: Some(last.to_string()),
            failure: last.error,
            ..pipe.text.clone().unwrap_or_default().into()
        },
    }
}
