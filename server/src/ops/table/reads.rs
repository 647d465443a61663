//! Declares the operations that read the history.

use schemars::JsonSchema;
use serde::Deserialize;

use super::{NoArgs, Table};
use crate::app::arguments::{Paging, ScopeArgs, SessionArgs};
use crate::app::columns::{Session, TaskNode};
use crate::app::frames::{Frame, FrameArgs, Thumbnail};
use crate::app::grants::Right;
use crate::app::page::Page;
use crate::caller::Caller;
use crate::ops::Effect::Reads;
use crate::ops::Method::{Get, Post};
use crate::ops::Permit::AnyProfile;
use crate::ops::{Command, Operation, Reply};

pub(super) fn declare(table: &mut Table) {
    let about = "Call this first. What the user has been doing that bears on a task: recent work, \
                 what is on screen now, the files, pages, people and tickets involved, and quotes \
                 with their frame ids.";
    let command = Command::new("context TASK...", "Print what an agent should know to do a task");
    table.add(
        Operation::declare("get_context", Reads, about, |call, args| {
            let core = call.core()?;
            let pack = core.pack(&args)?;
            if call.caller() == Caller::User {
                core.meaning_note(false)?.inspect(|note| call.announce(note));
            }
            anyhow::Ok(pack)
        })
        .tool()
        .permit(AnyProfile)
        .route(Get, "/context")
        .command(command, ToString::to_string),
    );

    let about = "The pack that get_context gives an agent, line by line, with the evidence of each \
                 quote and the reasons why it was chosen. Its times are on the server's clock.";
    table.add(
        Operation::declare("explain_context", Reads, about, |call, args| {
            call.core()?.explain_pack(&args)
        })
        .route(Post, "/context/explain"),
    );

    let about = "Finds words in screen text, events, transcripts and memories. Near-identical \
                 hits are grouped as one, and those that lack words or are only close in meaning \
                 come last. Read a frame in full with get_frame.";
    let command =
        Command::new("search QUERY...", "Search screen text, events, transcripts and memories");
    table.add(
        Operation::declare("search_history", Reads, about, |call, args| {
            let core = call.core()?;
            let mut hits = core.search(&args)?;
            let found_nothing = hits.0.total == 0;
            match call.caller() {
                Caller::User => {
                    _ = core.meaning_note(found_nothing)?.inspect(|it| call.announce(it))
                }
                // Only the user is offered the model.
                _ if found_nothing => hits.1 = core.meaning_note(false)?,
                _ => {}
            }
            anyhow::Ok(hits)
        })
        .tool()
        .permit(AnyProfile)
        .route(Get, "/search")
        .command(command, ToString::to_string),
    );

    let about = "A page, file, chat, terminal or meeting as it was seen, in order, with what \
                 scrolled away.";
    let help = "Read a page, file, chat, terminal or meeting as it was seen";
    table.add(
        Operation::declare("read_document", Reads, about, |call, args| {
            call.core()?.document(&args)
        })
        .tool()
        .permit(AnyProfile)
        .route(Get, "/document")
        .command(
            Command::new("read DOCUMENT...", help).one_of(&["document", "frame"]),
            ToString::to_string,
        ),
    );

    let about = "Finds entities by name: files, pages, people, tickets, PRs, topics, apps. Gives \
                 ids for get_entity.";
    let command = Command::new("graph find QUERY...", "Find entities by the words of their names");
    table.add(
        Operation::declare("query_graph", Reads, about, |call, args| call.core()?.find(&args))
            .tool()
            .permit(AnyProfile)
            .route(Get, "/graph/find")
            .command(command, Page::table),
    );

    let about = "One entity and its neighbours, strongest first, with the frames that show each \
                 relation.";
    let help = "Show one entity and its neighbours, with evidence frames";
    table.add(
        Operation::declare("get_entity", Reads, about, |call, args| call.core()?.entity(&args))
            .tool()
            .permit(AnyProfile)
            .route(Get, "/graph/node")
            .command(Command::new("graph node ID", help).preset("limit", 20), |entity| {
                format!("{}\n\n{}", entity.heading(), entity.neighbours.table())
            }),
    );

    let about = "The knowledge graph at a glance: counts, the main entities and the usual \
                 switches between apps.";
    let help = "Show counts, the main entities and the main transitions";
    table.add(
        Operation::declare("graph_summary", Reads, about, |call, args: SessionArgs| {
            call.core()?.summary(args.session)
        })
        .tool()
        .permit(AnyProfile)
        .route(Get, "/graph")
        .command(Command::new("graph show", help), ToString::to_string),
    );

    #[derive(Deserialize, JsonSchema)]
    struct TasksArgs {
        #[serde(flatten)]
        scope: ScopeArgs,
        #[serde(flatten)]
        paging: Paging,
    }
    let about = "The timeline of work, newest first: each stretch with its times, kind, topic and \
                 subject.";
    table.add(
        Operation::declare("list_tasks", Reads, about, |call, args: TasksArgs| {
            let core = call.core()?;
            core.page::<TaskNode>("list_tasks", [("scope", core.scope(&args.scope)?)], args.paging)
        })
        .tool()
        .permit(AnyProfile)
        .route(Get, "/graph/tasks")
        .command(Command::new("graph tasks", "List stretches of work, newest first"), Page::table),
    );

    let about = "Recordings, newest first, with their ids and whether they are still running.";
    table.add(
        Operation::declare("list_sessions", Reads, about, |call, paging: Paging| {
            call.core()?.page::<Session>("list_sessions", [], paging)
        })
        .tool()
        .permit(AnyProfile)
        .route(Get, "/sessions")
        .command(Command::new("sessions", "List recordings, newest first"), Page::table),
    );

    let about = "Edits, automatic merges, and pairs of entities alike enough to merge.";
    let help = "List edits, automatic merges and candidates for merging";
    table.add(
        Operation::declare("list_merges", Reads, about, |call, args| call.core()?.merges(&args))
            .route(Get, "/graph/merges")
            .command(Command::new("graph merges", help), Page::table),
    );

    let about = "What is stored, and whether capture is going on.";
    let help = "Say whether anything is being recorded, and how much history there is";
    table.add(
        Operation::declare("status", Reads, about, |call, NoArgs {}| call.core()?.status())
            .route(Get, "/status")
            .command(Command::new("status", help), ToString::to_string),
    );

    let about = "One captured screen: its app, window, URL and full text, with the events and \
                 speech around it.";
    table.add(
        Operation::declare("get_frame", Reads, about, |call, args: FrameArgs| {
            if args.include_image {
                call.require(Right::Screenshots)?;
            }
            call.core()?.frame(&args)
        })
        .permit(AnyProfile)
        .tool_with(|frame: &Frame| {
            let (image, frames) = (frame.image.clone(), Vec::from_iter(frame.id()));
            Ok(Reply { image, frames, ..Reply::markdown(frame)? })
        })
        .route(Get, "/frames/{id}"),
    );

    let about = "The top left of a frame's screenshot, in at most 320 by 200 pixels.";
    table.add(
        Operation::declare("get_thumbnail", Reads, about, |call, args| {
            call.require(Right::Screenshots)?;
            call.core()?.thumbnail(&args)
        })
        .permit(AnyProfile)
        .reply_with(|thumbnail: &Thumbnail| {
            Ok(Reply { image: thumbnail.image.clone(), ..Reply::data(thumbnail)? })
        })
        .route(Get, "/frames/{id}/thumbnail"),
    );

    let about = "A recording as ordered steps to repeat: each app and page, and what was edited, \
                 run, sent, searched, seen and copied there.";
    table.add(
        Operation::declare("learn_from_recording", Reads, about, |call, args| {
            call.core()?.steps(&args)
        })
        .tool()
        .permit(AnyProfile)
        .route(Get, "/sessions/{session_id}/steps"),
    );

    let about = "Where the time went: by app, kind of work, site, topic and project.";
    table.add(
        Operation::declare("activity_summary", Reads, about, |call, args| {
            call.core()?.activity(&args)
        })
        .tool()
        .permit(AnyProfile)
        .route(Get, "/activity"),
    );

    let about = "Meetings, newest first, with who spoke and what was discussed; or, given an id, \
                 what was said in one.";
    table.add(
        Operation::declare("list_meetings", Reads, about, |call, args| {
            call.core()?.meetings(&args)
        })
        .tool()
        .permit(AnyProfile)
        .route(Get, "/meetings"),
    );
}
