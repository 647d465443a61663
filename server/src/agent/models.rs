//! The operations that use a language model.

use super::Effect::Reads;
use super::Method::{Get, Post};
use super::{Operation, Param, Reply, session_param};
use crate::models::{self, Keys};

pub(super) fn operations() -> Vec<Operation> {
    vec![
        Operation::new(
            "ask",
            Reads,
            "Sends a question and the matching history to the Ask provider. Without one, or if it \
             fails, the evidence alone comes back.",
            |call, arguments| Reply::data(call.core()?.ask(&arguments.parse()?, Keys::Own)?),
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
