//! Queries that a caller writes: read-only for models, and for programs with writes on request.

use std::time::Instant;

use anyhow::Result;
use chronicle_lang::{Options, Rows, Value};

use super::Effect::{Overwrites, Reads};
use super::Method::Post;
use super::{Arguments, Call, Failure, Kind, Operation, Param, Reply, session_param};
use crate::app::quoting;
use crate::doors::query::{Answer, parameters};

/// The room for rows in a model's reply.
const ROWS_BYTES: usize = 24_000;

const LESSON: &str = "\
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

pub(super) fn operations() -> Vec<Operation> {
    let params = || {
        [
            Param::new("query", Kind::Text { bytes: 1 << 20 }, "One openCypher statement.")
                .required(),
            Param::new("params", Kind::Object, "The values of its $parameters."),
            session_param(),
        ]
    };
    let for_model = |call: &Call, arguments: &Arguments| {
        let (limit, offset) =
            (arguments.number("limit").unwrap_or(0), arguments.number("offset").unwrap_or(0));
        Reply::new((), markdown(&run(call, arguments)?, limit, offset))
    };
    let for_program = |call: &Call, arguments: &Arguments| {
        let started = Instant::now();
        Reply::data(Answer::new(&run(call, arguments)?, started.elapsed()))
    };
    vec![
        Operation::tool("cypher", Reads, LESSON, for_model).takes(params()).paged(50, 500),
        Operation::new(
            "query",
            Overwrites,
            "Runs one openCypher statement, within 10 s and 256 MiB. The reply is that of `chronicle query --format json`. An error's `span` gives the bytes at fault.",
            for_program,
        )
        .at(Post, "/query")
        .takes(params())
        .takes([Param::flag("write", "Let it change the graph.")]),
        Operation::new("call_query", Reads, "Runs a built-in stored query.", |call, arguments| {
            let (core, started) = (call.core()?, Instant::now());
            let name = arguments.text("name").unwrap_or_default();
            if !crate::app::QUERIES.iter().any(|(own, _)| *own == name) {
                return Err(crate::app::Refusal::NotFound("there is no such query".into()).into());
            }
            let view = crate::doors::query::session_view(&core, arguments.number("session"))?;
            let given = arguments.0.get("params").and_then(|given| given.as_object());
            let given = parameters(given.unwrap_or(&Default::default()));
            let options = Options { view, ..call.options() };
            let rows = core.product_db().query_with(&format!("CALL {name}"), &given, &options)?;
            Reply::data(Answer::new(&rows, started.elapsed()))
        })
        .at(super::Method::Post, "/queries/{name}")
        .takes([Param::text("name", "The query's name.").required()])
        .takes(params().into_iter().skip(1)),
    ]
}

fn run(call: &Call, arguments: &Arguments) -> Result<Rows> {
    let view = crate::doors::query::session_view(&call.core()?, arguments.number("session"))?;
    let options = Options { read_only: !arguments.flag("write"), view, ..call.options() };
    let given = arguments.0.get("params").and_then(|given| given.as_object());
    query(
        call,
        arguments.text("query").unwrap_or_default(),
        given.unwrap_or(&Default::default()),
        &options,
    )
}

/// Fails with the message that points into `text`.
pub(super) fn query(
    call: &Call,
    text: &str,
    given: &serde_json::Map<String, serde_json::Value>,
    options: &Options,
) -> Result<Rows> {
    let rows = call.core()?.db().query_with(text, &parameters(given), options);
    Ok(rows.map_err(|error| Failure::in_query(&error, text))?)
}

/// Up to `limit` rows from `offset`, a line each. The fewer the cells, the more of each is shown.
pub(super) fn markdown(rows: &Rows, limit: usize, offset: usize) -> String {
    let wanted = rows.rows.get(offset..).unwrap_or_default();
    let cells = wanted.len().min(limit) * rows.columns.len();
    let width =
        (ROWS_BYTES / cells.max(1)).clamp(160, 8000).min(ROWS_BYTES / rows.columns.len().max(1));
    let cell = |value: &Value| match value {
        Value::Str(text) => quoting::code(text, width),
        Value::Null | Value::Bool(_) | Value::Int(_) | Value::Float(_) => rows.text(value),
        _ => quoting::code(&rows.text(value), width),
    };

    let mut lines: Vec<_> = rows
        .warnings
        .iter()
        .map(|warning| format!("Warning: {}", quoting::plain(&warning.to_string(), 300)))
        .collect();
    lines.extend(rows.plan.iter().flat_map(|plan| plan.lines()).map(|line| format!("    {line}")));
    lines.push(
        rows.columns
            .iter()
            .map(|column| quoting::plain(column, 80))
            .collect::<Vec<_>>()
            .join(" · "),
    );
    let (mut next, mut bytes) = (offset, 0);
    for row in wanted.iter().take(limit) {
        let line = format!("- {}", row.iter().map(cell).collect::<Vec<_>>().join(" · "));
        bytes += line.len();
        if bytes > ROWS_BYTES && next > offset {
            break;
        }
        lines.push(line);
        next += 1;
    }
    match rows.rows.len().saturating_sub(next) {
        0 if wanted.is_empty() => lines.push("No rows.".into()),
        0 => {}
        left => lines.push(format!("\n{left} more left out: continue with offset {next}.")),
    }
    lines.join("\n")
}
