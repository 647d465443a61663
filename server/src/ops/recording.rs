//! Starting, stopping and configuring capture, whichever process does it.

use std::time::Duration;

use anyhow::Result;
use chronicle_capture::live::{self, Plan};
use chronicle_capture::settings::Settings;
use serde_json::json;

use super::Effect::{Adds, Overwrites, Reads, Settles};
use super::Method::{Get, Post};
use super::{Arguments, Call, Cause, Failure, Kind, Operation, Param, Reply};
use crate::app::{Author, Core, Page, Row};
use crate::models;

pub(super) fn operations() -> Vec<Operation> {
    let duration = |unless| {
        Param::text("duration", &format!("Such as 90s, 30m or 1h30m. Without it, until {unless}."))
    };
    let settings = Param::new(
        "settings",
        Kind::Object,
        "Keys of GET /settings with new values; null restores a default.",
    );
    vec![
        Operation::tool(
            "start_recording",
            Adds,
            "Starts recording the user's screen, so that they can show you a task. Ask them first.",
            start,
        )
        .at(Post, "/sessions")
        .takes([
            duration("stop_recording"),
            Param::text("label", "A name for the recording."),
            Param::new("interval", Kind::Number, "Seconds between looks at the screen. 1 suits a demonstration."),
        ]),
        Operation::tool("stop_recording", Settles, "Stops recording and builds its graph.", stop)
            .at(Post, "/sessions/stop")
            .takes([Param::id("session", "The recording's id; the default is all that are running.")]),
        Operation::new("pause", Settles, "Stops capture for a while, leaving sessions open.", |call, arguments| {
            Reply::data(json!({"paused": true, "until": live::pause(call.home(), length(arguments)?)?.until}))
        })
        .at(Post, "/pause")
        .takes([duration("/resume")]),
        Operation::new("resume", Settles, "Ends a pause.", |call, _| {
            Reply::data(json!({"was_paused": live::resume(call.home())?}))
        })
        .at(Post, "/resume"),
        Operation::new("doctor", Reads, "What this machine can capture, and how to fix the rest.", |call, _| {
            let mut checks = live::doctor(call.home());
            checks.push(models::check(call.home()));
            Reply::data(json!({"checks": checks}))
        })
        .at(Get, "/doctor"),
        Operation::new("settings", Reads, "The settings.", |call, _| Reply::data(Settings::load(call.home())?))
            .at(Get, "/settings"),
        Operation {
            body: Some("settings"),
            ..Operation::new("change_settings", Overwrites, "Changes settings, all or none.", |call, arguments| {
                let changes = arguments.0.get("settings").and_then(|changes| changes.as_object());
                let texts = changes.into_iter().flatten().filter_map(|(key, it)| Some((&**key, it.as_str()?)));
                models::admit_settings(call.home(), texts, Author::Remote)?;
                Reply::data(Settings::update(call.home(), changes.unwrap_or(&Default::default()))?)
            })
            .at(Post, "/settings")
            .takes([settings.required()])
        },
    ]
}

fn length(arguments: &Arguments) -> Result<Option<Duration>, Failure> {
    let length = arguments.text("duration").map(live::parse_duration).transpose();
    length.map_err(|why| Failure::invalid(why.to_string()))
}

/// The session as `list_sessions` gives it.
fn listed(core: &Core, id: u64) -> Result<Row> {
    Ok(core
        .rows("list_sessions", [("session", core.session(Some(id))?)])?
        .pop()
        .unwrap_or_default())
}

fn start(call: &Call, arguments: &Arguments) -> Result<Reply> {
    let plan = Plan {
        duration: length(arguments)?,
        label: arguments.text("label").map(String::from),
        interval: arguments.0.get("interval").and_then(|seconds| seconds.as_f64()),
    };
    if !call.captures() && !live::anyone_ready(call.home()) {
        let why = "this server was started with --no-record, and no other process is there to capture; \
                   ask the user to run `chronicle serve`, or `chronicle record` themselves";
        return Err(Failure::new(Cause::Conflict, why).into());
    }
    let (core, session) = (call.core()?, live::start(call.home(), &plan)?);
    let end = session.until.map_or("stop_recording".into(), crate::app::time::local);
    let mut text = format!("Recording session {} until {end}.", session.id);
    if live::paused(call.home(), jiff::Timestamp::now()).is_some() {
        text += " Capture is paused, so it stays empty until the user runs `chronicle resume`.";
    }
    text.extend(models::notice(call.home()).map(|notice| format!(" {notice}")));
    core.tune_when_ended(session.id);
    Reply::new(listed(&core, session.id)?, text)
}

fn stop(call: &Call, arguments: &Arguments) -> Result<Reply> {
    let (core, id) = (call.core()?, arguments.number("session"));
    core.session(id)?;
    let stopped: Vec<Row> = live::stop(call.home(), id)?
        .iter()
        .map(|session| listed(&core, session.id))
        .collect::<Result<_>>()?;
    let line = |row: &Row| {
        let [id, secs, frames] = ["id", "secs", "frames"].map(|column| Page::cell(row, column));
        format!(
            "Stopped session {id}: {secs}, {frames} frames. For its steps, call learn_from_recording with session_id {id}.\n"
        )
    };
    let text = if stopped.is_empty() {
        "Nothing is being recorded.".into()
    } else {
        stopped.iter().map(line).collect()
    };
    Reply::new(json!({"stopped": stopped}), text)
}
