//! Searches screen text, events, transcripts and memories.

use std::fmt::{self, Display, Formatter};

use anyhow::Result;
use chronicle_lang::quoting;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Core;
use super::arguments::{Paging, ScopeArgs};
use super::columns::SearchHit;
use super::page::{self, Page, Row};
use crate::caller::Refusal;

/// A search reads this many more hits than the page needs, because near-identical hits are grouped
/// into one.
const SPARE_HITS: i64 = 40;
const MAX_QUERY_BYTES: usize = 1000;

/// These columns describe the whole search.
const NOT_OF_A_HIT: [&str; 2] = ["unread", "capped"];

#[derive(Deserialize, JsonSchema)]
pub struct SearchArgs {
    /// Words, in any of their forms. Double quotes keep a phrase as it is.
    pub query: String,
    /// Only in apps whose name holds this.
    pub app: Option<String>,
    /// A hit of this search, such as frame:12: lists the near-identical hits that it stands for.
    #[schemars(extend("value_name" = "HIT"))]
    pub like: Option<String>,
    #[serde(flatten)]
    pub scope: ScopeArgs,
    #[serde(flatten)]
    pub paging: Paging<10, 50>,
}

impl SearchArgs {
    /// Asks for the first `limit` hits in all history.
    pub fn new(query: String, limit: u32) -> Self {
        let paging = Paging { limit, offset: 0 };
        Self { query, app: None, like: None, scope: ScopeArgs::default(), paging }
    }
}

// The second field may say why nothing was found.
#[derive(Serialize, JsonSchema)]
#[serde(transparent)]
pub struct SearchHits(pub Page<SearchHit>, #[serde(skip)] pub Option<String>);

impl Core {
    pub fn search(&self, arguments: &SearchArgs) -> Result<SearchHits> {
        if arguments.query.len() > MAX_QUERY_BYTES {
            let message = format!("a search is at most {MAX_QUERY_BYTES} bytes long");
            return Err(Refusal::Invalid(message).into());
        }
        let (since, until) = arguments.scope.period.bounds()?;
        let like = arguments.like.as_deref().map(evidence_id).transpose()?;
        let parameters = [
            ("query", arguments.query.as_str().into()),
            ("app", arguments.app.as_deref().into()),
            ("since", since),
            ("until", until),
            ("session", self.session(arguments.scope.session)?),
            ("partial", true.into()),
            ("like", like.as_deref().into()),
        ];
        let Paging { limit, offset } = arguments.paging;
        let mut depth = SPARE_HITS + 2 * i64::from(limit.saturating_add(offset));
        loop {
            let parameters = parameters.iter().cloned().chain([("depth", depth.into())]);
            let rows = self.call("search_history", parameters)?;
            if let Some(like) = like.as_ref().filter(|_| rows.rows.is_empty()) {
                let why =
                    format!("this search does not find {like}; give the same words and filters");
                return Err(Refusal::NotFound(why).into());
            }
            let column = rows.columns.iter().position(|column| column == "unread");
            let unread = column.and_then(|at| rows.rows.first()?[at].as_int()).unwrap_or(0);
            let mut page = Page::of(&rows, arguments.paging.into());
            page.rows
                .iter_mut()
                .for_each(|row| row.retain(|column, _| !NOT_OF_A_HIT.contains(&&**column)));
            if unread == 0 || page.left_out > 0 {
                page.estimated = unread > 0 && like.is_none();
                page.total += unread as usize;
                page.left_out += unread as usize;
                return Ok(SearchHits(page, None));
            }
            depth *= 4;
        }
    }
}

/// Normalises an id to the form `frame:12`. It also accepts `frame 12`, as a hit shows it, and
/// `12`.
fn evidence_id(text: &str) -> Result<String, Refusal> {
    let (label, number) = text.trim().split_once([':', ' ']).unwrap_or(("frame", text.trim()));
    match (label, number.parse::<u64>()) {
        ("frame" | "event" | "utterance" | "memory", Ok(number)) => Ok(format!("{label}:{number}")),
        _ => Err(Refusal::Invalid("`like` must be a hit's type and id, such as frame:12".into())),
    }
}

impl SearchHits {
    /// Returns the label for a hit that lacks some of the search words, or was found by its meaning.
    pub fn partial(row: &Row) -> Option<String> {
        if row.get("by_meaning").is_some_and(|flag| *flag == true) {
            return Some("close in meaning".into());
        }
        let missing = Some(page::cell(row, "missing")).filter(|missing| !missing.is_empty())?;
        Some(format!("partial match, without {}", quoting::code(&missing, 120)))
    }

    /// Returns how many other hits were grouped with this one, if there are any.
    pub fn similar(row: &Row) -> Option<u64> {
        row.get("copies")?.as_u64()?.checked_sub(1).filter(|others| *others > 0)
    }
}

impl Display for SearchHits {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        if self.0.rows.is_empty() {
            self.0.fmt(f)?;
            return self.1.iter().try_for_each(|note| write!(f, "\n{note}"));
        }
        for row in &self.0.rows {
            let cell = |column| page::cell(row, column);
            write!(f, "- {} {} · {}", cell("type"), cell("id"), cell("time"))?;
            for column in ["app", "title", "speaker"].into_iter().filter(|c| !cell(c).is_empty()) {
                write!(f, " · {}", page::quoted(row, column))?;
            }
            if let Some(mark) = Self::partial(row) {
                write!(f, " · {mark}")?;
            }
            if let Some(others) = Self::similar(row) {
                write!(f, " · {others} more like it")?;
            }
            writeln!(f, "\n  {}", quoting::quote(&cell("snippet"), 240))?;
        }
        if let Some(row) = self.0.rows.iter().find(|row| Self::similar(row).is_some()) {
            let id = format!("{}:{}", page::cell(row, "type"), page::cell(row, "id"));
            writeln!(
                f,
                "\nTo list those like a hit, search again with like {id}, or another's id."
            )?;
        }
        self.0.footer().map_or(Ok(()), |footer| writeln!(f, "\n{footer}"))
    }
}
