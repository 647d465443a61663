//! `search` and `fetch`, in the shapes that ChatGPT's connectors and deep research require.

use anyhow::Result;
use serde_json::{Value, json};

use super::Effect::Reads;
use super::Method::Get;
use super::evidence::{UNTRUSTED, quote_lines};
use super::{Arguments, Call, Operation, Param, Reply};
use crate::app::{EntityArgs, Hits, Page, Refusal, Row, SearchArgs, counted, quoting};

const DOCUMENT_BYTES: usize = 20_000;
/// How many of the results that were folded into one `fetch` lists.
const FOLDED_HITS: u32 = 50;

pub(super) fn operations() -> Vec<Operation> {
    let strings = |names: &[&str]| {
        let properties: serde_json::Map<_, _> =
            names.iter().map(|name| (name.to_string(), json!({"type": "string"}))).collect();
        json!({"type": "object", "properties": properties, "required": names})
    };
    let results = json!({"type": "array", "items": strings(&["id", "title", "url", "text"])});
    let search = Operation::tool(
        "search",
        Reads,
        "Searches the user's screen history and gives documents for fetch. search_history can also filter and page.",
        search,
    );
    let fetch = Operation::tool(
        "fetch",
        Reads,
        "The full text of a result of search, or an entity.",
        fetch,
    )
    .at(Get, "/fetch");
    vec![
        Operation { output: Some(json!({"type": "object", "properties": {"results": results}, "required": ["results"]})), ..search }
            .takes([Param::text("query", "A few words. Results that lack some come last, and say so.").required()]),
        Operation { output: Some(strings(&["id", "title", "text", "url"])), ..fetch }
            .takes([Param::text("id", "An id from search, such as frame:12.").required()]),
    ]
}

/// Where a citation leads.
fn url(id: &str) -> Result<String> {
    let id: String = url::form_urlencoded::byte_serialize(id.as_bytes()).collect();
    Ok(format!("{}/fetch?id={id}&format=markdown", crate::doors::http::base_url()?))
}

fn title(row: &Row) -> String {
    let parts = ["title", "speaker", "app", "time"]
        .map(|column| quoting::plain(&Page::cell(row, column), 120));
    parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join(" · ")
}

fn search(call: &Call, arguments: &Arguments) -> Result<Reply> {
    let hits = call.core()?.search(&SearchArgs { limit: Some(20), ..arguments.parse()? })?;
    let result = |row: &Row| {
        let id = format!("{}:{}", Page::cell(row, "type"), row["id"]);
        let quote = quoting::quote(&Page::cell(row, "snippet"), 240);
        let folded = Hits::folded(row).map(|others| {
            let fold = json!(format!("like:{id}:{}", arguments.text("query").unwrap_or_default()));
            format!("{others} more like it: fetch {fold}")
        });
        let parts = [Some(quote), Hits::partial(row), folded];
        let text = parts.into_iter().flatten().collect::<Vec<_>>().join("\n\n");
        Ok(json!({"url": url(&id)?, "id": id, "title": title(row), "text": text}))
    };
    Reply::data(json!({"results": hits.0.rows.iter().map(result).collect::<Result<Vec<Value>>>()?}))
}

fn fetch(call: &Call, arguments: &Arguments) -> Result<Reply> {
    let (core, id) = (call.core()?, arguments.text("id").unwrap_or_default());
    let (title, text, metadata) = match id
        .split_once(':')
        .map(|(label, number)| (label, number.parse::<i64>()))
    {
        Some((label @ ("frame" | "event" | "utterance" | "memory"), Ok(number))) => {
            let rows = core.rows("get_evidence", [("type", label.into()), ("id", number.into())]);
            let row = rows?.pop().ok_or_else(|| {
                Refusal::NotFound(format!("there is no {label} {number}; search gives ids"))
            })?;
            let (quoted, rest) = quote_lines(row["text"].as_str().unwrap_or(""), 0, DOCUMENT_BYTES);
            let rest = rest.map(|offset| {
                format!("\nThe rest is left out; get_frame reads a frame on from offset {offset}.")
            });
            let metadata = json!({"time": row["time"], "source_url": quoting::plain(&Page::cell(&row, "url"), 500)});
            (title(&row), format!("{UNTRUSTED}\n{quoted}{}", rest.unwrap_or_default()), metadata)
        }
        Some(("like", _)) => {
            let mut parts = id.splitn(4, ':').skip(1);
            let like = Some(parts.by_ref().take(2).collect::<Vec<_>>().join(":"));
            let (query, limit) = (parts.collect(), Some(FOLDED_HITS));
            let hits = core.search(&SearchArgs { query, like, limit, ..Default::default() })?;
            let title = format!("{} alike", counted(hits.0.total, "result"));
            (title, format!("{UNTRUSTED}\n{hits}"), json!({}))
        }
        _ => {
            let entity = core.entity(&EntityArgs { id: id.into(), ..Default::default() })?;
            (quoting::plain(&Page::cell(&entity.facts, "name"), 200), entity.to_string(), json!({}))
        }
    };
    let page = format!("# {}\n{text}", quoting::code(&title, 400));
    Reply::new(
        json!({"id": id, "title": title, "text": text, "url": url(id)?, "metadata": metadata}),
        page,
    )
}
