//! Keeps the access log, which says what each client asked and which frames it got.
//!
//! The log is not in the store, so that a read never waits for the store's writer. `queue` collects
//! a server's entries and writes them in batches, `files` holds them in the home folder, and `entry`
//! defines them. This file lists entries and forgets them.
//!
//! May use: `arguments`.

mod entry;
mod files;
mod open_entry;
mod queue;

use anyhow::Result;
use chronicle_capture::history::{Forgotten, Selection};
use chronicle_capture::home::Home;
use chronicle_capture::privacy::Review;
use chronicle_lang::time;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::arguments::{Paging, Period};
use crate::terminal;
pub use entry::{Entry, FramesRead, Outcome, cited_frames, describe_arguments};
pub use open_entry::OpenEntry;
pub use queue::AccessLog;

#[derive(Deserialize, JsonSchema)]
pub struct AccessArgs {
    /// Only clients whose name holds this.
    #[schemars(extend("value_name" = "NAME"))]
    client: Option<String>,
    /// Only calls with this profile.
    #[schemars(extend("value_name" = "NAME"))]
    profile: Option<String>,
    /// Only calls that got this frame.
    #[schemars(extend("value_name" = "ID"))]
    frame: Option<u64>,
    /// Only calls that were refused.
    #[serde(default)]
    refused: bool,
    #[serde(flatten)]
    period: Period,
    #[serde(flatten)]
    paging: Paging,
}

/// Holds one page of the access log, newest first.
#[derive(Serialize, JsonSchema)]
pub struct AccessPage {
    rows: Vec<Entry>,
    /// Counts the entries of all pages together.
    total: usize,
    /// Counts the entries that come after this page.
    left_out: usize,
    next_offset: Option<usize>,
    /// Counts the files of the log that are damaged, and whose entries are missing here.
    pub damaged_files: usize,
}

pub fn list(home: &Home, arguments: &AccessArgs) -> Result<AccessPage> {
    let (from, to) = arguments.period.bounds()?;
    let (from, to) = (time::timestamp(&from), time::timestamp(&to));
    let client = arguments.client.as_deref().map(str::to_lowercase);
    let is_wanted = |entry: &Entry| {
        entry.is_between(from, to)
            && client.as_ref().is_none_or(|part| entry.client.to_lowercase().contains(part))
            && (arguments.profile.is_none() || arguments.profile == entry.profile)
            && arguments.frame.is_none_or(|frame| entry.got_any(&[frame]))
            && (!arguments.refused || entry.outcome == Outcome::Refused)
    };
    let page = std::ops::Range::from(arguments.paging);
    let (mut rows, mut total, mut damaged_files) = (Vec::new(), 0, 0);
    queue::wait_for_batches(home);
    for segment in files::Segment::current(home)?.iter().rev() {
        let entries = segment.entries(home)?;
        damaged_files += usize::from(entries.is_none());
        for entry in entries.into_iter().flatten().rev().filter(is_wanted) {
            rows.extend(page.contains(&total).then_some(entry));
            total += 1;
        }
    }
    let left_out = total.saturating_sub(page.end);
    let next_offset = (left_out > 0).then_some(page.end);
    Ok(AccessPage { rows, total, left_out, next_offset, damaged_files })
}

impl AccessPage {
    pub fn table(&self) -> String {
        if self.rows.is_empty() {
            return if self.total == 0 { "Nothing found." } else { "No more." }.into();
        }
        let cells = |entry: &Entry| {
            let time = time::local(entry.time).replace('T', " ");
            vec![format!("{time:.19}"), entry.who(), entry.request(), entry.reply()]
        };
        let table =
            terminal::table(&["time", "client", "asked", "got"], self.rows.iter().map(cells));
        let footer =
            |next| format!("{} more left out: continue with offset {next}.", self.left_out);
        format!("{table}\n{}", self.next_offset.map(footer).unwrap_or_default())
    }
}

/// Counts the entries that hold the selection's text, fall in its time, got one of its frames or
/// started one of its sessions, and removes them if `delete` is true.
pub fn forget(home: &Home, selection: &Selection, gone: &Forgotten, delete: bool) -> Result<usize> {
    let mut frames = gone.frame_ids.clone();
    frames.sort_unstable();
    let Selection { session, app, matching, from, to, .. } = selection;
    // With any other condition, the time only narrows that condition.
    let is_only_time = session.is_none() && app.is_none() && matching.is_none();
    let goes = |entry: &Entry| {
        (is_only_time && entry.is_between(*from, *to))
            || entry.got_any(&frames)
            || entry.session.is_some_and(|started| gone.sessions.contains(&started))
            || matching.as_ref().is_some_and(|pattern| entry.texts().any(|it| pattern.is_in(it)))
    };
    queue::wait_for_batches(home);
    if delete { files::remove_entries(home, goes) } else { files::count_entries(home, goes) }
}

/// Works like [`forget`], for the entries that hold a secret or got a frame that a review excludes.
pub fn redact(home: &Home, review: &Review, excluded: &Forgotten, delete: bool) -> Result<usize> {
    let mut frames = excluded.frame_ids.clone();
    frames.sort_unstable();
    let goes =
        |entry: &Entry| entry.got_any(&frames) || entry.texts().any(|it| review.mask(it).is_some());
    queue::wait_for_batches(home);
    if delete { files::remove_entries(home, goes) } else { files::count_entries(home, goes) }
}
