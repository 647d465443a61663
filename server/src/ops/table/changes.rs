//! Declares the operations that add to the history, correct it or delete from it.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{NoArgs, Table};
use crate::app::arguments::ScopeArgs;
use crate::app::forgetting::ForgetArgs;
use crate::app::grants::Right;
use crate::app::redacting::RedactArgs;
use crate::ops::Effect::{Adds, Idempotent, Overwrites, Reads};
use crate::ops::Method::{Delete, Get, Post};
use crate::ops::{Command, Interactive, Operation, Permit};

#[derive(Deserialize, JsonSchema)]
struct RemoveArgs {
    /// An entity's full id.
    id: String,
}

#[derive(Serialize, JsonSchema)]
struct RemoveResult {
    /// Gives the id of the entity.
    deleted: String,
    /// Gives the number by which the removal is undone. It is null for a node that a query created.
    edit: Option<u64>,
}

#[derive(Deserialize, JsonSchema)]
struct ForgetSessionArgs {
    /// The recording's id.
    session: u64,
}

pub(super) fn declare(table: &mut Table) {
    let about = "Stores a note for later conversations, such as a decision or where work stopped. \
                 It is searchable and linked to the files, tickets and people that it names.";
    table.add(
        Operation::declare("remember", Adds, about, |call, args| call.core()?.remember(&args))
            .tool()
            .permit(Permit::With(Right::Write))
            .route(Post, "/memories"),
    );

    let about = "Builds the knowledge graph again from what was recorded, keeping edits. It is \
                 kept current while recording, so this is seldom needed.";
    let command = Command::new("graph build", "Bring the graph up to date with what was recorded");
    table.add(
        Operation::declare("rebuild_graph", Idempotent, about, |call, args| {
            call.core()?.build(&args)
        })
        .tool()
        .permit(Permit::With(Right::Write))
        .route(Post, "/graph/build")
        .command(command, ToString::to_string),
    );

    let about = "Adds frames, events and transcripts, after exclusions and masking. If one is \
                 faulty, none is added.";
    table.add(
        Operation::declare("add", Idempotent, about, |call, args| call.core()?.add(args))
            .route(Post, "/add")
            .body("records"),
    );

    let about = "Merges one entity into another.";
    let help = "Make two entities one. The second keeps its id and name";
    table.add(
        Operation::declare("merge", Adds, about, |call, args| call.core()?.merge(&args))
            .route(Post, "/graph/merge")
            .command(Command::new("graph merge FROM INTO", help), ToString::to_string),
    );

    let about = "Gives an entity another name.";
    let command = Command::new("graph rename ID NAME", "Give an entity another name");
    table.add(
        Operation::declare("rename", Adds, about, |call, args| call.core()?.rename(&args))
            .route(Post, "/graph/rename")
            .command(command, ToString::to_string),
    );

    let about =
        "Removes an entity from the graph, as an edit that can be undone. Its evidence stays.";
    table.add(
        Operation::declare("remove", Overwrites, about, |call, args: RemoveArgs| {
            let edit = call.core()?.remove_entity(&args.id)?;
            Ok(RemoveResult { deleted: args.id, edit })
        })
        .route(Post, "/graph/remove"),
    );

    let about = "Takes back an edit or an automatic merge.";
    let help = "Take back an edit, a model's patch or an automatic merge";
    table.add(
        Operation::declare("undo", Overwrites, about, |call, args| call.core()?.undo(&args))
            .route(Post, "/graph/undo")
            .command(Command::new("graph undo EDIT", help), ToString::to_string),
    );

    let about = "Previews or deletes what meets all the conditions, and all that was learned from \
                 it.";
    let help = "Delete what meets all the conditions, and all that was learned from it, for \
                good";
    table.add(
        Operation::declare("forget", Overwrites, about, |call, args: ForgetArgs| {
            call.core()?.forget_as_asked(&args)
        })
        .keep_empty_arguments()
        .route(Post, "/forget")
        .interactive_command(
            Command::new("forget", help).flag("stored_before", "stored-before"),
            Interactive::Forget,
        ),
    );

    let about = "Previews or applies today's masks and exclusions to what is already stored.";
    let help = "Apply today's masks and exclusions to what is already stored";
    table.add(
        Operation::declare("redact", Overwrites, about, |call, args: RedactArgs| {
            let core = call.core()?;
            core.redact(&core.review()?, args.yes)
        })
        .route(Post, "/redact")
        .interactive_command(Command::new("redact", help), Interactive::Redact),
    );

    let about = "Deletes a recording and all that was learned from it.";
    table.add(
        Operation::declare("forget_session", Overwrites, about, |call, args: ForgetSessionArgs| {
            let scope = ScopeArgs { session: Some(args.session), ..ScopeArgs::default() };
            call.core()?.forget_as_asked(&ForgetArgs { scope, yes: true, ..ForgetArgs::default() })
        })
        .route(Delete, "/sessions/{session}"),
    );

    let about = "Previews what limits of age and size would delete. A limit that is left out keeps \
                 its setting. It changes nothing.";
    let help = "Show what a shorter retention or a smaller disk cap would delete";
    let command = Command::new("retention", help)
        .flag("screenshot_retention_days", "screenshot-retention-days")
        .flag("text_retention_days", "text-retention-days")
        .flag("disk_cap_gb", "disk-cap-gb");
    table.add(
        Operation::declare("preview_retention", Reads, about, |call, args| {
            call.core()?.preview_retention(&args)
        })
        .route(Get, "/retention")
        .command(command, ToString::to_string),
    );

    let about = "Loads a synthetic workday as a session.";
    let command = Command::new("demo", "Load a synthetic workday to try things on");
    table.add(
        Operation::declare("demo", Idempotent, about, |call, NoArgs {}| call.core()?.demo())
            .route(Post, "/demo")
            .command(command, ToString::to_string),
    );
}
