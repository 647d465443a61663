//! Search over screen text, events, transcripts and memories.

use std::fmt::{self, Display, Formatter};

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::{Core, Page, Refusal, bounds, quoting};

const DEFAULT_HITS: u32 = 10;
/// Hits that are read beyond those that a page needs, since some will be folded into others.
const SPARE_HITS: i64 = 40;
const MAX_QUERY_BYTES: usize = 1000;

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct SearchArgs {
    /// Words that must all occur. Double quotes keep a phrase together; nothing else is special.
    pub query: String,
    /// Part of an app's name.
    pub app: Option<String>,
    /// A date, a time, or words such as "2h ago".
    pub since: Option<String>,
    pub until: Option<String>,
    pub session: Option<u64>,
    pub limit: Option<u32>,
    pub offset: Option<u32>,
}

/// Rows of `search_history`.
#[derive(Debug, Serialize)]
pub struct Hits(pub Page);

impl Core {
    pub fn search(&self, arguments: &SearchArgs) -> Result<Hits> {
        if arguments.query.len() > MAX_QUERY_BYTES {
            let message = format!("a search is at most {MAX_QUERY_BYTES} bytes long");
            return Err(Refusal::Invalid(message).into());
        }
        let (since, until) = bounds(arguments.since.as_deref(), arguments.until.as_deref())?;
        let parameters = [
            ("query", arguments.query.as_str().into()),
            ("app", arguments.app.as_deref().into()),
            ("since", since),
            ("until", until),
            ("session", self.session(arguments.session)?),
        ];
        let limit = arguments.limit.unwrap_or(DEFAULT_HITS);
        let mut depth =
            SPARE_HITS + 2 * i64::from(limit.saturating_add(arguments.offset.unwrap_or(0)));
        loop {
            let parameters = parameters.iter().cloned().chain([("depth", depth.into())]);
            let mut rows = self.call("search_history", parameters)?;
            rows.columns.pop();
            let unread = rows.rows.first().and_then(|row| row.last()?.as_int()).unwrap_or(0);
            let mut page = Page::of(&rows, Some(limit), arguments.offset)?;
            if unread == 0 || page.left_out > 0 {
                page.estimated = unread > 0;
                page.total += unread as usize;
                page.left_out += unread as usize;
                return Ok(Hits(page));
            }
            depth *= 4;
        }
    }
}

impl Display for Hits {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        if self.0.rows.is_empty() {
            return self.0.fmt(f);
        }
        for row in &self.0.rows {
            let cell = |column| Page::cell(row, column);
            write!(f, "- {} {} · {}", cell("type"), cell("id"), cell("time"))?;
            for column in ["app", "title", "speaker"].into_iter().filter(|c| !cell(c).is_empty()) {
                write!(f, " · {}", Page::quoted(row, column))?;
            }
            if let Some(copies @ 2..) = row["copies"].as_u64() {
                write!(f, " · {} more like it", copies - 1)?;
            }
            writeln!(f, "\n  {}", quoting::quote(&cell("snippet"), 240))?;
        }
        self.0.footer().map_or(Ok(()), |footer| writeln!(f, "\n{footer}"))
    }
}
