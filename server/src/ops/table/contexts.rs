//! Declares the operations on contexts, context files, exports and workflows. None is an MCP tool,
//! because an agent has `get_context` and `cypher`.

use schemars::JsonSchema;
use serde::Deserialize;

use super::{DeleteResult, NoArgs, Table};
use crate::app::arguments::Paging;
use crate::app::contexts::{PRESETS, summarise};
use crate::app::export::Export;
use crate::app::page::Page;
use crate::ops::Effect::{Adds, Overwrites, Reads};
use crate::ops::Method::{Delete, Get, Post};
use crate::ops::{Command, Interactive, Operation, Printed};

#[derive(Deserialize, JsonSchema)]
struct ContextId {
    /// A context's id, such as `all`, `session-3` or `saved-1`, or a saved context's name.
    context: String,
}

#[derive(Deserialize, JsonSchema)]
struct RenameContextArgs {
    /// A saved context's id, such as `saved-1`, or its name.
    context: String,
    /// The new name. Without one, the context is named after what it holds.
    name: Option<String>,
}

pub(super) fn declare(table: &mut Table) {
    let about = "All history, the saved contexts, and one context for each recording.";
    let help = "List all history, the saved contexts and the recordings (the default)";
    table.add(
        Operation::declare("list_contexts", Reads, about, |call, paging: Paging<50>| {
            call.core()?.contexts(paging.into())
        })
        .route(Get, "/contexts")
        .command(Command::new("contexts list", help).preset("limit", 20), Page::table),
    );

    let about = "Saves a context: what meets all of a task, a range of time and some recordings.";
    let help = "Save a context made from a task, a range of time, recordings, or several of these";
    let command = Command::new("contexts new NAME", help).flag("sessions", "session");
    table.add(
        Operation::declare("save_context", Adds, about, |call, args| {
            call.core()?.save_context(&args)
        })
        .route(Post, "/contexts")
        .command(command, summarise),
    );

    let about = "One context: how much it holds, and its `scope` for `USE scope($scope)`.";
    table.add(
        Operation::declare("describe_context", Reads, about, |call, args: ContextId| {
            call.core()?.describe_context(&args.context)
        })
        .route(Get, "/contexts/{context}")
        .command(Command::new("contexts show CONTEXT", "Say how much a context holds"), summarise),
    );

    let about = "The kinds of context file.";
    table.add(
        Operation::declare("list_presets", Reads, about, |_, NoArgs {}| Ok(&PRESETS[..]))
            .route(Get, "/contexts/presets"),
    );

    let about = "A context file, and the model that wrote it. With no model, or if it fails, the \
                 file is compiled.";
    let command = Command::new("contexts file PRESET", "Print a context file")
        .conflict("context", &["task", "session", "since", "until"]);
    table.add(
        Operation::declare("context_file", Reads, about, |call, args| {
            call.core()?.context_file(&args)
        })
        .log_arguments()
        .route(Get, "/contexts/file")
        .command(command, |file| {
            let warning = |why| format!("warning: compiled without the model: {why}");
            Printed {
                note: file.text.fallback.as_ref().map(warning),
                ..file.text.markdown.clone().into()
            }
        }),
    );

    let about = "Gives a saved context another name. Its id stays.";
    let command = Command::new("contexts rename CONTEXT NAME", "Give a saved context another name");
    table.add(
        Operation::declare("rename_context", Overwrites, about, |call, args: RenameContextArgs| {
            call.core()?.rename_context(&args.context, args.name.as_deref())
        })
        .route(Post, "/contexts/{context}/rename")
        .command(command, summarise),
    );

    let about = "Deletes a saved context. The history stays.";
    let help = "Delete a saved context; the history stays";
    table.add(
        Operation::declare("delete_context", Overwrites, about, |call, args: ContextId| {
            call.core()?.delete_context(&args.context)?;
            Ok(DeleteResult { deleted: args.context })
        })
        .route(Delete, "/contexts/{context}")
        .command(Command::new("contexts delete CONTEXT", help), |_| {
            String::from("Deleted. The history stays.")
        }),
    );

    let about =
        "Sequences of steps that repeat across recordings, those that took most time first.";
    let help = "List them, those that took most time first (the default)";
    table.add(
        Operation::declare("list_workflows", Reads, about, |call, args| {
            call.core()?.workflows(&args)
        })
        .log_arguments()
        .route(Get, "/workflows")
        .command(Command::new("workflows list", help), ToString::to_string),
    );

    let about = "One workflow, with its steps as Markdown for an agent.";
    let command = Command::new("workflows show ID", "Print a workflow as steps for an agent");
    table.add(
        Operation::declare("get_workflow", Reads, about, |call, args| call.core()?.workflow(&args))
            .log_arguments()
            .route(Get, "/workflows/{id}")
            .command(command, ToString::to_string),
    );

    let about = "The graph and its evidence as a file, streamed: Markdown, JSON, GraphML or a \
                 Cypher script.";
    let command = Command::new("graph export", "Print the graph and its evidence for another tool");
    table.add(
        Operation::declare_export("export", about, |call, args| Export::new(&call.core()?, &args))
            .log_arguments()
            .route(Get, "/contexts/export")
            .interactive_command(command, Interactive::Export),
    );
}
