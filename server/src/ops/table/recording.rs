//! Declares the operations that start, stop and configure capture, whichever process does the
//! capturing.

use anyhow::Result;
use chronicle_capture::home::settings::Settings;
use chronicle_capture::recorder;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value};

use super::{NoArgs, Table};
use crate::app::diagnosis;
use crate::app::grants::Right;
use crate::app::recording::{self, StartArgs, StartedSession};
use crate::app::setting_lists::ListArgs;
use crate::caller::Refusal;
use crate::models;
use crate::ops::Effect::{Adds, Idempotent, Overwrites, Reads};
use crate::ops::Method::{Get, Post};
use crate::ops::{Call, Command, Interactive, Operation, Permit, Printed};

#[derive(Deserialize, JsonSchema)]
struct SettingsArgs {
    /// Keys of GET /settings with new values; null restores a default.
    settings: Map<String, Value>,
}

pub(super) fn declare(table: &mut Table) {
    let about =
        "Starts recording the user's screen, so that they can show you a task. Ask them first.";
    let command = Command::new("record DURATION", "Record the screen as a session");
    table.add(
        Operation::declare("start_recording", Adds, about, start)
            .tool()
            .permit(Permit::With(Right::Record))
            .route(Post, "/sessions")
            .interactive_command(command.validate("duration", duration), Interactive::Record),
    );

    let about = "Stops recording and builds its graph.";
    table.add(
        Operation::declare("stop_recording", Idempotent, about, |call, args| {
            call.core()?.stop_recording(&args)
        })
        .tool()
        .permit(Permit::With(Right::Record))
        .route(Post, "/sessions/stop")
        .command(Command::new("stop SESSION", "End a session"), |stopped| {
            let note = "`always_on` is set, so `chronicle serve` goes on capturing; `chronicle \
                        pause` stops that too.";
            Printed { note: stopped.always_on.then(|| note.into()), ..stopped.summary().into() }
        }),
    );

    let about = "Stops capture for a while, leaving sessions open.";
    let help = "Capture nothing for a while, whichever process is capturing";
    table.add(
        Operation::declare("pause", Idempotent, about, |call, args| {
            recording::pause(call.home(), &args)
        })
        .route(Post, "/pause")
        .command(
            Command::new("pause DURATION", help).validate("duration", duration),
            ToString::to_string,
        ),
    );

    table.add(
        Operation::declare("resume", Idempotent, "Ends a pause.", |call, NoArgs {}| {
            recording::resume(call.home())
        })
        .route(Post, "/resume")
        .command(Command::new("resume", "End a pause"), ToString::to_string),
    );

    let about = "What this machine can capture, and how to fix the rest. Call it when a recording \
                 fails or stays empty, and tell the user the fix.";
    let help = "Try what this machine can capture, and say how to fix what it cannot";
    table.add(
        Operation::declare("doctor", Reads, about, |call, NoArgs {}| {
            Ok(diagnosis::doctor(call.home()))
        })
        .tool()
        // The report names the app in front, which a profile may hide.
        .permit(Permit::UnlimitedWith(Right::Record))
        .route(Get, "/doctor")
        .interactive_command(Command::new("doctor", help), Interactive::Doctor),
    );

    table.add(
        Operation::declare("settings", Reads, "The settings.", |call, NoArgs {}| {
            Ok(Settings::load(call.home())?)
        })
        .route(Get, "/settings"),
    );

    let about = "Changes settings, all or none.";
    table.add(
        Operation::declare("change_settings", Overwrites, about, change_settings)
            .route(Post, "/settings")
            .body("settings"),
    );

    let about = "Adds an entry to a setting that is a list, or removes one. The other entries \
                 stay, whoever added them meanwhile.";
    table.add(
        Operation::declare("change_list", Overwrites, about, |call, args: ListArgs| {
            args.apply(call.home(), || call.core())
        })
        .keep_empty_arguments()
        .route(Post, "/settings/{key}"),
    );
}

fn duration(text: &str) -> Result<()> {
    Ok(recorder::parse_duration(text).map(drop)?)
}

fn start(call: &Call, args: StartArgs) -> Result<StartedSession> {
    let options = args.options()?;
    if !call.captures() && !recorder::anyone_ready(call.home()) {
        let why = "this server was started with --no-record, and no other process is there to \
                   capture; ask the user to run `chronicle serve`, or `chronicle record` themselves";
        return Err(Refusal::Conflict(why.into()).into());
    }
    call.core()?.start_recording(&options, call.outside_client())
}

fn change_settings(call: &Call, SettingsArgs { settings }: SettingsArgs) -> Result<Settings> {
    let texts = settings.iter().filter_map(|(key, value)| Some((&**key, value.as_str()?)));
    models::check_new_settings(call.home(), texts, call.caller())?;
    for (key, list) in &settings {
        recorder::check_languages(key, &Vec::deserialize(list).unwrap_or_default())?;
    }
    Ok(Settings::update(call.home(), &settings)?)
}
