//! Pipes. They write files and may call a model unattended, so no agent is offered them.

use anyhow::Result;
use serde_json::json;

use super::Effect::{Overwrites, Reads, Settles};
use super::Method::{Delete, Get, Post};
use super::contexts::context_param;
use super::{Arguments, Call, Cause, Failure, Kind, Operation, Param, Reply};
use crate::app::Author;
use crate::app::pipes::FORMATS;

fn name(arguments: &Arguments) -> &str {
    arguments.text("name").unwrap_or_default()
}

pub(super) fn operations() -> Vec<Operation> {
    let named = || Param::text("name", "The pipe's name.").required();
    vec![
        Operation::new(
            "list_pipes",
            Reads,
            "The pipes, each with its next run and its last result.",
            |call, _| Reply::data(call.core()?.pipes()?),
        )
        .at(Get, "/pipes"),
        Operation::new(
            "save_pipe",
            Overwrites,
            "Makes a pipe from a schedule and one of `query`, `preset` and `prompt`.",
            save,
        )
        .at(Post, "/pipes")
        .takes([
            named(),
            Param::text(
                "schedule",
                "Five cron fields on the local clock, such as `0 9 * * MON-FRI`.",
            )
            .required(),
            Param::text("query", "A read-only Cypher query."),
            Param::text("preset", "A kind of context file, `standup` or `timesheet`."),
            Param::text("prompt", "A request for the model."),
            Param::text(
                "period",
                "What each run covers: `today`, `yesterday`, `last workday`, `this week`, `24h`.",
            ),
            context_param(),
            Param::new("format", Kind::Choice(&FORMATS), "How a query's rows are written."),
            Param::text(
                "output",
                "A path inside the outputs folder. It may hold {date}, {time}, {week} and {month}.",
            ),
            Param::text("description", "What it is for."),
            Param::new("enabled", Kind::Boolean, "Whether it runs on its schedule.").or(true),
            Param::flag("replace", "Replace a pipe of this name."),
        ]),
        Operation::new(
            "get_pipe",
            Reads,
            "One pipe, with the text of its last output.",
            |call, arguments| Reply::data(call.core()?.pipe(name(arguments))?),
        )
        .at(Get, "/pipes/{name}")
        .takes([named()]),
        Operation::new(
            "enable_pipe",
            Settles,
            "Turns a pipe's schedule on or off.",
            |call, arguments| {
                Reply::data(call.core()?.enable_pipe(name(arguments), arguments.flag("enabled"))?)
            },
        )
        .at(Post, "/pipes/{name}")
        .takes([
            named(),
            Param::new("enabled", Kind::Boolean, "Whether it runs on its schedule.").required(),
        ]),
        Operation::new(
            "run_pipe",
            Overwrites,
            "Runs a pipe now. `last` says how it went.",
            |call, arguments| Reply::data(call.core()?.run_pipe(name(arguments))?),
        )
        .at(Post, "/pipes/{name}/run")
        .takes([named()]),
        Operation::new(
            "delete_pipe",
            Overwrites,
            "Deletes a pipe. Its outputs stay.",
            |call, arguments| {
                call.core()?.delete_pipe(name(arguments))?;
                Reply::data(json!({"deleted": name(arguments)}))
            },
        )
        .at(Delete, "/pipes/{name}")
        .takes([named()]),
    ]
}

fn save(call: &Call, arguments: &Arguments) -> Result<Reply> {
    let mut fields = arguments.0.clone();
    fields.retain(|key, _| key != "name" && key != "replace");
    let (name, pipe) = (name(arguments), Arguments(fields).parse()?);
    let saved = call.core()?.save_pipe(name, &pipe, arguments.flag("replace"), Author::Remote)?;
    let taken = || {
        Failure::new(Cause::Conflict, format!("there is a pipe `{name}`; `replace` replaces it"))
    };
    Reply::data(saved.ok_or_else(taken)?)
}
