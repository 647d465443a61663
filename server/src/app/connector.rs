//! Implements search and fetch in the form that ChatGPT's connectors and deep research require.

use std::fmt::{self, Display, Formatter};

use anyhow::Result;
use chronicle_lang::quoting;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::access::cited_frames;
use super::arguments::Paging;
use super::frames::quote_lines;
use super::graph::EntityArgs;
use super::page::{Row, cell};
use super::search::{SearchArgs, SearchHits};
use super::{Core, UNTRUSTED, counted};
use crate::caller::Refusal;

const DOCUMENT_BYTES: usize = 20_000;
const RESULTS: u32 = 20;
const NEIGHBOURS: u32 = 20;
/// Fetching a `like:` id lists at most this many near-identical hits.
const SIMILAR_HITS: u32 = 50;

#[derive(Deserialize, JsonSchema)]
pub struct ConnectorSearchArgs {
    /// A few words. Results that lack some come last, and say so.
    query: String,
}

#[derive(Deserialize, JsonSchema)]
pub struct FetchArgs {
    /// An id from search, such as frame:12.
    id: String,
}

#[derive(Serialize, JsonSchema)]
pub struct SearchResults {
    results: Vec<SearchResult>,
}

#[derive(Serialize, JsonSchema)]
struct SearchResult {
    id: String,
    title: String,
    url: String,
    text: String,
}

#[derive(Serialize, JsonSchema)]
pub struct FetchResult {
    #[serde(flatten)]
    result: SearchResult,
    metadata: FetchMetadata,
    /// Lists the frames that the text of a list of hits or of an entity cites.
    #[serde(skip)]
    pub frames: Vec<u64>,
}

#[derive(Default, Serialize, JsonSchema)]
struct FetchMetadata {
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "String")]
    time: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "String")]
    source_url: Option<String>,
}

impl Core {
    /// Searches the history. The link of each result begins with `base_url`.
    pub fn search_for_connector(
        &self,
        ConnectorSearchArgs { query }: ConnectorSearchArgs,
        base_url: &str,
    ) -> Result<SearchResults> {
        let hits = self.search(&SearchArgs::new(query.clone(), RESULTS))?;
        let result = |row: &Row| {
            let id = format!("{}:{}", cell(row, "type"), row["id"]);
            let quote = quoting::quote(&cell(row, "snippet"), 240);
            let similar = SearchHits::similar(row).map(|others| {
                format!("{others} more like it: fetch {}", json!(format!("like:{id}:{query}")))
            });
            let parts = [Some(quote), SearchHits::partial(row), similar];
            let text = parts.into_iter().flatten().collect::<Vec<_>>().join("\n\n");
            SearchResult { url: link(base_url, &id), id, title: title(row), text }
        };
        Ok(SearchResults { results: hits.0.rows.iter().map(result).collect() })
    }

    /// Fetches a piece of evidence, an entity, or the similar hits that a `like:` id refers to.
    pub fn fetch(&self, FetchArgs { id }: FetchArgs, base_url: &str) -> Result<FetchResult> {
        let (mut metadata, mut frames) = (FetchMetadata::default(), Vec::new());
        let (title, text) =
            match id.split_once(':').map(|(label, rest)| (label, rest.parse::<i64>())) {
                Some((label @ ("frame" | "event" | "utterance" | "memory"), Ok(number))) => {
                    let rows =
                        self.rows("get_evidence", [("type", label.into()), ("id", number.into())]);
                    let row = rows?.pop().ok_or_else(|| {
                        Refusal::NotFound(format!("there is no {label} {number}; search gives ids"))
                    })?;
                    let (quoted, rest) =
                        quote_lines(row["text"].as_str().unwrap_or(""), 0, DOCUMENT_BYTES);
                    let rest = rest.map(|offset| {
                    format!(
                        "\nThe rest is left out; get_frame reads a frame on from offset {offset}."
                    )
                });
                    metadata.time = row["time"].as_str().map(Into::into);
                    metadata.source_url = Some(quoting::plain(&cell(&row, "url"), 500));
                    (title(&row), format!("{UNTRUSTED}\n{quoted}{}", rest.unwrap_or_default()))
                }
                Some(("like", _)) => {
                    let mut parts = id.splitn(4, ':').skip(1);
                    let like = Some(parts.by_ref().take(2).collect::<Vec<_>>().join(":"));
                    let hits = self.search(&SearchArgs {
                        like,
                        ..SearchArgs::new(parts.collect(), SIMILAR_HITS)
                    })?;
                    cited_frames(&json!(hits), &mut frames);
                    (
                        format!("{} alike", counted(hits.0.total, "result")),
                        format!("{UNTRUSTED}\n{hits}"),
                    )
                }
                _ => {
                    let (scope, paging) =
                        (Default::default(), Paging { limit: NEIGHBOURS, offset: 0 });
                    let entity = self.entity(&EntityArgs { id: id.clone(), scope, paging })?;
                    cited_frames(&json!(entity), &mut frames);
                    (quoting::plain(&cell(&entity.details, "name"), 200), entity.to_string())
                }
            };
        Ok(FetchResult {
            result: SearchResult { url: link(base_url, &id), id, title, text },
            metadata,
            frames,
        })
    }
}

/// Returns the URL at which a cited result can be read.
fn link(base_url: &str, id: &str) -> String {
    let id: String = url::form_urlencoded::byte_serialize(id.as_bytes()).collect();
    format!("{base_url}/fetch?id={id}&format=markdown")
}

fn title(row: &Row) -> String {
    let parts =
        ["title", "speaker", "app", "time"].map(|column| quoting::plain(&cell(row, column), 120));
    parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join(" · ")
}

impl Display for FetchResult {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "# {}\n{}", quoting::code(&self.result.title, 400), self.result.text)
    }
}
