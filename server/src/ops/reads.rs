//! The reads that the command line has too: each hands its arguments to the same call of the core.

use super::Effect::Reads;
use super::Method::Get;
use super::{Kind, Operation, Param, Reply, session_param, time_params};

pub(super) fn operations() -> Vec<Operation> {
    vec![
        Operation::tool(
            "get_context",
            Reads,
            "Call this first. What the user has been doing that bears on a task: recent work, what is on \
             screen now, the files, pages, people and tickets involved, and quotes with their frame ids.",
            |call, arguments| Reply::of(call.core()?.context(&arguments.parse()?)?),
        )
        .at(Get, "/context")
        .takes([
            Param::text("task", "The user's request in their own words. It may name a time, like \"yesterday afternoon\"."),
            Param::integer("minutes", 1, 50_000_000, "Only the last so many minutes."),
            session_param(),
            Param::integer("budget", 100, 7000, "The most tokens to return.").or(2000),
        ]),
        Operation::tool(
            "search_history",
            Reads,
            "Finds words in screen text, events, transcripts and memories. Near-identical hits are folded \
             into one, and partial matches come last. Read a frame in full with get_frame.",
            |call, arguments| Reply::of(call.core()?.search(&arguments.parse()?)?),
        )
        .at(Get, "/search")
        .takes([
            Param::text("query", "Words, in any of their forms. Double quotes keep a phrase as it is.").required(),
            Param::text("app", "Only in apps whose name holds this."),
            Param::text("like", "A hit of this search, such as frame:12: lists what was folded into it."),
            session_param(),
        ])
        .takes(time_params())
        .paged(10, 50),
        Operation::tool(
            "read_document",
            Reads,
            "A page, file, chat, terminal or meeting as it was seen, in order, with what scrolled away.",
            |call, arguments| Reply::of(call.core()?.document(&arguments.parse()?)?),
        )
        .at(Get, "/document")
        .takes([
            Param::text("document", "An id from get_context, such as document:12, or words of its title."),
            Param::id("frame", "Instead, a frame id: reads on from what it shows."),
            session_param(),
        ])
        .takes(time_params())
        .takes([
            Param::integer("limit", 1, 200, "How many passages to return.").or(40),
            Param::integer("offset", 0, 1_000_000, "How many to skip; a reply names the next offset."),
        ]),
        Operation::tool(
            "query_graph",
            Reads,
            "Finds entities by name: files, pages, people, tickets, PRs, topics, apps. Gives ids for get_entity.",
            |call, arguments| Reply::of(call.core()?.find(&arguments.parse()?)?),
        )
        .at(Get, "/graph/find")
        .takes([
            Param::text("query", "Words of the name, or their beginnings.").required(),
            Param::text("label", "Only one kind, such as file, person or ticket."),
            session_param(),
        ])
        .paged(20, 100),
        Operation::tool(
            "get_entity",
            Reads,
            "One entity and its neighbours, strongest first, with the frames that show each relation.",
            |call, arguments| Reply::of(call.core()?.entity(&arguments.parse()?)?),
        )
        .at(Get, "/graph/node")
        .takes([
            Param::text("id", "An id from another reply, such as topic:acme-export, or short like pr:882.").required(),
            session_param(),
        ])
        .paged(25, 100),
        Operation::tool(
            "graph_summary",
            Reads,
            "The knowledge graph at a glance: counts, the main entities and the usual switches between apps.",
            |call, arguments| Reply::of(call.core()?.summary(&arguments.parse()?)?),
        )
        .at(Get, "/graph")
        .takes([session_param()]),
        Operation::tool(
            "list_tasks",
            Reads,
            "The timeline of work, newest first: each stretch with its times, kind, topic and subject.",
            |call, arguments| Reply::of(call.core()?.tasks(&arguments.parse()?)?),
        )
        .at(Get, "/graph/tasks")
        .takes([session_param()])
        .takes(time_params())
        .paged(20, 100),
        Operation::tool(
            "list_sessions",
            Reads,
            "Recordings, newest first, with their ids and whether they are still running.",
            |call, arguments| Reply::of(call.core()?.sessions(&arguments.parse()?)?),
        )
        .at(Get, "/sessions")
        .paged(20, 100),
        Operation::new(
            "list_merges",
            Reads,
            "Edits, automatic merges, and pairs of entities alike enough to merge.",
            |call, arguments| Reply::data(call.core()?.merges(&arguments.parse()?)?),
        )
        .at(Get, "/graph/merges")
        .takes([session_param(), Param::new("threshold", Kind::Number, "How alike two names must be, from 0 to 1.")])
        .paged(20, 1000),
        Operation::new("status", Reads, "What is stored, and whether capture is going on.", |call, _| {
            Reply::data(call.core()?.status()?)
        })
        .at(Get, "/status"),
    ]
}
