//! The operations that use a language model.

use super::Effect::{Reads, Sends};
use super::Method::{Get, Post};
use super::{Operation, Param, Reply, session_param};
use crate::app::MAX_ROUNDS;
use crate::models::{self, Keys};

pub(super) fn operations() -> Vec<Operation> {
    vec![
        Operation::tool(
            "tune_graph",
            Sends,
            "Has the user's configured model refine the knowledge graph: activities, relations, names \
             and duplicates. It sends masked screen text to that model, and fails if none is on.",
            |call, arguments| Reply::of(call.core()?.tune(&arguments.parse()?, Keys::Own, |_| {})?),
        )
        .at(Post, "/graph/tune")
        .takes([
            session_param(),
            Param::integer("rounds", 1, MAX_ROUNDS.into(), "The most calls to make.").or(2),
            Param::flag("force", "Ask again although nothing has changed."),
            Param::flag("reset", "Remove the model's patches instead; with `force`, then ask again."),
        ]),
        Operation::new(
            "ask",
            Reads,
            "Sends a question and the matching history to the Ask provider. Without one, or if it \
             fails, the evidence alone comes back.",
            |call, arguments| Reply::data(call.core()?.ask(&arguments.parse()?, Keys::Own, |_| {})?),
        )
        .at(Post, "/ask")
        .takes([
            Param::text("question", "What to find out.").required(),
            session_param(),
            Param::integer("minutes", 1, 50_000_000, "Only the last so many minutes."),
        ]),
        Operation::new(
            "llm_status",
            Reads,
            "Which models are on, what they are sent, and the last error. It calls none.",
            |call, _| Reply::data(models::status(&call.core()?)?),
        )
        .at(Get, "/llm/status"),
    ]
}
