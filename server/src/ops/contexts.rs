//! Contexts, their files, and workflows. An agent has `get_context` and `cypher`, so only REST
//! serves these.

use serde_json::json;

use super::Effect::{Adds, Overwrites, Reads};
use super::Method::{Delete, Get, Post};
use super::{Arguments, Kind, Operation, Param, Reply, session_param, time_params};
use crate::app::{PRESET_NAMES, PRESETS};

pub(super) fn context_param() -> Param {
    Param::text("context", "A context's id: `all`, `session-3` or `saved-1`.")
}

fn context(arguments: &Arguments) -> &str {
    arguments.text("context").unwrap_or_default()
}

pub(super) fn operations() -> Vec<Operation> {
    let task =
        || Param::text("task", "Words that choose a thread of work, or an id from /graph/tasks.");
    let sessions = Kind::List(Box::new(Kind::Integer { min: 0, max: i64::MAX }));
    vec![
        Operation::new(
            "list_contexts",
            Reads,
            "All history, the saved contexts, and one context for each recording.",
            |call, arguments| {
                Reply::data(call.core()?.contexts(arguments.number("limit"), arguments.number("offset"))?)
            },
        )
        .at(Get, "/contexts")
        .paged(50, 1000),
        Operation::new(
            "save_context",
            Adds,
            "Saves a context: what meets all of a task, a range of time and some recordings.",
            |call, arguments| Reply::data(call.core()?.save_context(&arguments.parse()?)?),
        )
        .at(Post, "/contexts")
        .takes([Param::text("name", "What to call it."), task()])
        .takes([Param::new("sessions", sessions, "The ids of recordings.")])
        .takes(time_params()),
        Operation::new(
            "describe_context",
            Reads,
            "One context: how much it holds, and its `scope` for `USE scope($scope)`.",
            |call, arguments| Reply::data(call.core()?.describe_context(context(arguments))?),
        )
        .at(Get, "/contexts/{context}")
        .takes([context_param().required()]),
        Operation::new("delete_context", Overwrites, "Deletes a saved context. The history stays.", |call, arguments| {
            call.core()?.delete_context(context(arguments))?;
            Reply::data(json!({"deleted": context(arguments)}))
        })
        .at(Delete, "/contexts/{context}")
        .takes([context_param().required()]),
        Operation::new("list_presets", Reads, "The kinds of context file.", |_, _| Reply::data(&PRESETS))
            .at(Get, "/contexts/presets"),
        Operation::new(
            "context_file",
            Reads,
            "A context file, and the model that wrote it. With no model, or if it fails, the file is compiled.",
            |call, arguments| Reply::data(call.core()?.context_file(&arguments.parse()?)?),
        )
        .at(Get, "/contexts/file")
        .takes([Param::new("preset", Kind::Choice(&PRESET_NAMES), "The kind of file.").or("general")])
        .takes([context_param(), task(), session_param()])
        .takes(time_params())
        .takes([Param::flag("offline", "Call no model, even if one is set.")]),
        Operation::new(
            "list_workflows",
            Reads,
            "Sequences of steps that repeat across recordings, those that took most time first.",
            |call, arguments| Reply::data(call.core()?.workflows(&arguments.parse()?)?),
        )
        .at(Get, "/workflows")
        .takes([context_param()])
        .paged(20, 1000),
        Operation::new("get_workflow", Reads, "One workflow, with its steps as Markdown for an agent.", |call, arguments| {
            let id = arguments.text("id").unwrap_or_default();
            Reply::data(call.core()?.workflow(id, arguments.text("context"))?)
        })
        .at(Get, "/workflows/{id}")
        .takes([Param::text("id", "An id from /workflows.").required(), context_param()]),
    ]
}
