//! Declares the operations that run a Cypher statement or stored query of the caller's choice.

use std::time::Instant;

use anyhow::Result;
use chronicle_lang::Rows;
use schemars::JsonSchema;
use serde::Deserialize;

use super::Table;
use crate::app::arguments::Paging;
use crate::app::cypher::{Inputs, Statement};
use crate::app::grants::NO_WRITING_CYPHER;
use crate::app::results::{self, QueryResult};
use crate::ops::Effect::{Overwrites, Reads};
use crate::ops::Method::Post;
use crate::ops::{Cause, Failure, Operation, Permit};

const CYPHER_GUIDE: &str = "\
Runs a read-only openCypher query on the user's history, for up to 10 s.
Evidence, with an integer id and a datetime ts: frame {secs, app, title, url, text, session}, \
event {kind, app, text}, utterance {speaker, meeting, text}, memory {text}.
Entities, each {id, name, secs, first, last}: app, window, site, page {url}, search, topic, file, \
ticket, pr, symbol, person, project, customer, meeting, task {kind, subject}, session {number}. \
Ids look like topic:acme-export; secs is time spent. Labels and types are lower case.
Edges: (app)-[:has_window]->(window), (app)-[:visited]->(page)-[:on_site]->(site)-[:searched]->(search), \
(window|page)-[:shows]->(entity), (window|page|task)-[:about]->(topic), (entity)-[:co_occurs]-(entity), \
(app)-[:switched_to]->(app), (file|page|window)-[:then]->(the next), \
(person)-[:spoke_in]->(meeting)-[:discussed]->(entity), (app)-[:copied|typed]->(entity), each \
{secs, count, frames}; (entity)-[:seen_in]->(evidence), (session)-[:captured]->(evidence).
Text, each line once: (document {id, name, app, kind, url})-[:has_passage]->(passage {text, speaker, position, \
first, frame}), (document)-[:shown_in]->(frame|utterance). What the user did: (action {kind: edit|command|message, \
ts, subject, text, before, output, outcome: failed|passed|ended|interrupted|unknown, frame})-[:done_in]->(document); \
CALL latest_actions() YIELD action, open drops replaced runs.
If a model has refined the graph: task {activity}, entity {traits}, and edges such as works_on, \
part_of and uses {confidence, quote, frames}.
Example: MATCH (:ticket {name: $t})-[:seen_in]->(f:frame) WHERE f.ts > datetime() - duration('P7D') \
RETURN f.app, sum(f.secs) AS secs ORDER BY secs DESC
Full text: CALL text.search('evidence', 'words') YIELD node, score; or 'history_passages'. Times are UTC; time.local(ts) gives \
local time. SHOW QUERIES lists stored queries to CALL. Return properties, not whole frames, which are long.";

#[derive(Deserialize, JsonSchema)]
struct CypherArgs {
    #[serde(flatten)]
    statement: Statement,
    #[serde(flatten)]
    paging: Paging<50, 500>,
}

#[derive(Deserialize, JsonSchema)]
struct QueryArgs {
    #[serde(flatten)]
    statement: Statement,
    /// Let it change the graph.
    #[serde(default)]
    write: bool,
}

#[derive(Deserialize, JsonSchema)]
struct CallArgs {
    /// The name of a built-in stored query. `SHOW QUERIES` lists them.
    name: String,
    #[serde(flatten)]
    inputs: Inputs,
}

pub(super) fn declare(table: &mut Table) {
    table.add(
        Operation::declare("cypher", Reads, CYPHER_GUIDE, |call, args: CypherArgs| {
            let rows = call.watched_core()?.run_statement(&args.statement, false)?;
            Ok(results::markdown(&rows, args.paging.limit as usize, args.paging.offset as usize))
        })
        .tool()
        .permit(Permit::AnyProfile),
    );

    let about = "Runs one openCypher statement, within 10 s and 256 MiB. The reply is that of \
                 `chronicle query --format json`. An error's `span` gives the bytes at fault.";
    table.add(
        Operation::declare("query", Overwrites, about, |call, args: QueryArgs| {
            if args.write && call.profile()?.is_some() {
                return Err(Failure::new(Cause::Forbidden, NO_WRITING_CYPHER).into());
            }
            timed(|| call.watched_core()?.run_statement(&args.statement, args.write))
        })
        .permit(Permit::AnyProfile)
        .route(Post, "/query"),
    );

    let about = "Runs a built-in stored query, even if the user has stored one of the same name. \
                 It has the limits and the reply of POST /query, and never writes.";
    table.add(
        Operation::declare("call_query", Reads, about, |call, args: CallArgs| {
            timed(|| call.watched_core()?.run_built_in(&args.name, &args.inputs))
        })
        .permit(Permit::AnyProfile)
        .route(Post, "/queries/{name}"),
    );
}

fn timed(run: impl FnOnce() -> Result<Rows>) -> Result<QueryResult> {
    let started = Instant::now();
    let rows = run()?;
    Ok(QueryResult::new(rows, started.elapsed()))
}
