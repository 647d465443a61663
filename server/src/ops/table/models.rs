//! Declares the operations that use a language model.

use super::{NoArgs, Table};
use crate::app::grants::Right;
use crate::models;
use crate::ops::Effect::{Reads, Sends};
use crate::ops::Method::{Get, Post};
use crate::ops::{Command, Operation, Permit, Printed};

pub(super) fn declare(table: &mut Table) {
    let about = "Has the user's configured model refine the knowledge graph: activities, \
                 relations, names and duplicates. It sends masked screen text to that model, and \
                 fails if none is on.";
    let help = "Have a model add activities and relations, and correct names and duplicates";
    table.add(
        Operation::declare("tune_graph", Sends, about, |call, args| {
            call.core()?.tune(&args, call.keys(), |to| {
                call.announce(&format!("Sending titles, addresses and masked text to {to}."));
            })
        })
        .tool()
        .permit(Permit::UnlimitedWith(Right::Write))
        .route(Post, "/graph/tune")
        .command(Command::new("graph tune", help), ToString::to_string),
    );

    let about = "Sends a question and the matching history to the Ask provider. Without one, or \
                 if it fails, the evidence alone comes back.";
    let help = "Answer a question from your history, with a model; without one, print the evidence";
    table.add(
        Operation::declare("ask", Reads, about, |call, args| {
            call.core()?.ask(&args, call.keys(), |to| call.announce(&format!("Asking {to}.")))
        })
        .log_arguments()
        .route(Post, "/ask")
        .command(Command::new("ask QUESTION...", help), |answer| Printed {
            text: Some(answer.to_string()),
            note: answer.note.clone(),
            failure: answer.error.clone(),
        }),
    );

    let about = "Which models are on, what they are sent, and the last error. It calls none.";
    table.add(
        Operation::declare("llm_status", Reads, about, |call, NoArgs {}| {
            models::status(call.home(), call.core()?.history())
        })
        .route(Get, "/llm/status"),
    );
}
