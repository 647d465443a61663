//! The operations that add to a history or correct it.

use anyhow::Result;
use chronicle_capture::record::Record;
use jiff::Timestamp;
use serde_json::json;

use super::Effect::{Adds, Overwrites, Settles};
use super::Method::{Delete, Post};
use super::{Arguments, Call, Failure, Kind, Operation, Param, Reply, session_param, time_params};
use crate::app::{ForgetArgs, Page};

pub(super) fn operations() -> Vec<Operation> {
    let entity = |name| Param::text(name, "An entity's id.").required();
    let records = Param::new("records", Kind::List(Box::new(Kind::Object)), RECORDS).required();
    let conditions = [
        session_param(),
        Param::text("app", "Only in this app, by its name or whole words of it."),
        Param::text("matching", "Only what holds this text, in any letter case."),
    ];
    vec![
        Operation::tool(
            "remember",
            Adds,
            "Stores a note for later conversations, such as a decision or where work stopped. It is \
             searchable and linked to the files, tickets and people that it names.",
            remember,
        )
        .at(Post, "/memories")
        .takes([Param::text("text", "The note, written to make sense by itself.").required()]),
        Operation::tool(
            "rebuild_graph",
            Settles,
            "Builds the knowledge graph again from what was recorded, keeping edits. It is kept current \
             while recording, so this is seldom needed.",
            |call, arguments| Reply::of(call.core()?.build(&arguments.parse()?)?),
        )
        .at(Post, "/graph/build")
        .takes([Param::flag("full", "Read all the evidence again; slow on a long history."), session_param()]),
        Operation {
            body: Some("records"),
            ..Operation::new("add", Settles, "Adds frames, events and transcripts, after exclusions and masking. If one is faulty, none is added.", add)
                .at(Post, "/add")
                .takes([records])
        },
        Operation::new("merge", Adds, "Merges one entity into another.", |call, arguments| {
            Reply::data(call.core()?.merge(&arguments.parse()?)?)
        })
        .at(Post, "/graph/merge")
        .takes([entity("from"), entity("into")]),
        Operation::new("rename", Adds, "Gives an entity another name.", |call, arguments| {
            Reply::data(call.core()?.rename(&arguments.parse()?)?)
        })
        .at(Post, "/graph/rename")
        .takes([entity("id"), Param::text("name", "The new name.").required()]),
        Operation::new("undo", Overwrites, "Takes back an edit or an automatic merge.", |call, arguments| {
            Reply::data(call.core()?.undo(&arguments.parse()?)?)
        })
        .at(Post, "/graph/undo")
        .takes([Param::text("edit", "The `undo` of a row of /graph/merges.").required()]),
        Operation::new("forget", Overwrites, "Previews or deletes what meets all the conditions, and all that was learned from it.", |call, arguments| {
            let arguments: ForgetArgs = arguments.parse()?;
            Reply::data(call.core()?.forget(&arguments.selection()?, arguments.yes)?)
        })
        .at(Post, "/forget")
        .takes(conditions.into_iter().chain(time_params()).map(Param::narrowing))
        .takes([Param::flag("yes", "Delete for good, rather than preview.")]),
        Operation::new("forget_session", Overwrites, "Deletes a recording and all that was learned from it.", |call, arguments| {
            Reply::data(call.core()?.forget(&arguments.parse::<ForgetArgs>()?.selection()?, true)?)
        })
        .at(Delete, "/sessions/{session}")
        .takes([Param::id("session", "The recording's id.").required()]),
        Operation::new("demo", Settles, "Loads a synthetic workday as a session.", |call, _| Reply::data(call.core()?.demo()?))
            .at(Post, "/demo"),
    ]
}

const RECORDS: &str = r#"One record or a list, such as `{"type": "frame", "ts": "2026-03-02T09:00:00Z", "duration": 120, "app": "Code", "window": "export.ts", "url": null, "text": "..."}`. An `event` has `kind` and `text`; a `transcript` has `duration`, `speaker`, `meeting` and `text`. `ts` defaults to now."#;

fn add(call: &Call, arguments: &Arguments) -> Result<Reply> {
    let records =
        arguments.0.get("records").and_then(|records| records.as_array()).into_iter().flatten();
    let (mut lines, now) = (String::new(), Timestamp::now());
    for (number, record) in (1..).zip(records) {
        let line = record.to_string();
        Record::from_json(&line, now)
            .map_err(|why| Failure::invalid(format!("record {number}: {why}")))?;
        lines.extend([&line, "\n"]);
    }
    Reply::data(call.core()?.import(lines.as_bytes(), |_| {})?)
}

fn remember(call: &Call, arguments: &Arguments) -> Result<Reply> {
    let (core, text) = (call.core()?, arguments.text("text").unwrap_or_default().trim());
    if text.is_empty() {
        return Err(Failure::invalid("`text` is empty: write the note to keep").into());
    }
    let id = core.writer()?.remember(&core.rules()?.mask_text(text), Timestamp::now())?;
    let links = core.rows("memory_links", [("id", i64::try_from(id)?.into())])?;
    let names: Vec<_> = links.iter().map(|link| Page::quoted(link, "id")).collect();
    let linked =
        if names.is_empty() { String::new() } else { format!(", linked to {}", names.join(", ")) };
    Reply::new(json!({"id": id, "links": links}), format!("Stored memory {id}{linked}."))
}
