//! Gathers the visits or commands of one history, and estimates how long each had the user's
//! attention.

use jiff::Timestamp;

use super::Past;
use crate::privacy::Rules;
use crate::record::{Frame, MAX_ESTIMATE_MILLIS, PROMPT, Record, TextSource};
use crate::sources::import::{Format, LAST_MILLIS, Report, bounded};

/// The estimates for a page and for a command that nothing follows soon.
const PAGE_MILLIS: i64 = 60_000;
const COMMAND_MILLIS: i64 = 30_000;

/// The start of 1990. A history gives an earlier time only to say that it does not know.
const FIRST_MILLIS: i64 = 631_152_000_000;

// These say why an entry is left out, and continue a phrase such as "3 visits".
pub const REDIRECT: &str = "that only led to another page";
pub const RELOAD: &str = "that reloaded a page";
pub const UNSEEN: &str = "to embedded frames, downloads or pages that failed";
const UNTIMED: &str = "without a time";
const INTERNAL: &str = "to the browser's own pages";

pub struct Visit {
    pub start: Option<i64>,
    pub url: String,
    pub title: String,
    /// How long the page was open or in front, if the browser knows.
    pub open_millis: Option<i64>,
}

struct Entry {
    start: i64,
    frame: Frame,
    /// The estimate if nothing follows soon.
    alone: i64,
    at_most: i64,
}

pub struct Entries {
    pub app: &'static str,
    pub report: Report,
    entries: Vec<Entry>,
}

impl Entries {
    pub fn new(format: Format, app: &'static str) -> Self {
        Entries { app, report: Report { format, ..Report::default() }, entries: Vec::new() }
    }

    /// Counts an entry that is left out.
    pub fn skip(&mut self, why: &'static str) {
        self.report.lines += 1;
        self.report.skip(why, 1);
    }

    pub fn add_visit(&mut self, Visit { start, url, title, open_millis }: Visit) {
        let scheme = url.split_once("://").map(|(scheme, _)| scheme.to_ascii_lowercase());
        if !matches!(scheme.as_deref(), Some("http" | "https" | "file" | "ftp")) {
            return self.skip(INTERNAL);
        }
        let (window, url, source) =
            (bounded(title), Some(bounded(url)), TextSource::BrowserHistory);
        let open = open_millis.filter(|millis| *millis > 0);
        let frame = Frame { window, url, source, ..Frame::default() };
        self.add(start, frame, open.unwrap_or(PAGE_MILLIS), open.unwrap_or(i64::MAX));
    }

    /// Adds a command that began at the second `start`, and is known to have run for `ran_secs`.
    pub fn add_command(&mut self, start: Option<i64>, command: &str, ran_secs: i64) {
        if command.trim().is_empty() {
            return;
        }
        let text = bounded(format!("{PROMPT}{}", command.trim()));
        let (window, source) = ("Shell history".into(), TextSource::ShellHistory);
        let frame = Frame { window, text, source, ..Frame::default() };
        let alone = ran_secs.saturating_mul(1000).max(COMMAND_MILLIS);
        self.add(start.map(|second| second.saturating_mul(1000)), frame, alone, i64::MAX);
    }

    fn add(&mut self, start: Option<i64>, frame: Frame, alone: i64, at_most: i64) {
        match start.filter(|start| (FIRST_MILLIS..LAST_MILLIS).contains(start)) {
            Some(start) => {
                self.report.lines += 1;
                self.entries.push(Entry { start, frame, alone, at_most });
            }
            None => self.skip(UNTIMED),
        }
    }

    /// Gives each entry its duration, and then masks it. An excluded visit thus still ends the one
    /// before it.
    pub fn into_past(self, rules: &Rules, now: Timestamp) -> Past {
        let Entries { app, mut report, mut entries } = self;
        entries.sort_by_key(|entry| entry.start);
        // A shell knows only the second, so its commands are kept in order a millisecond apart.
        for same in entries.chunk_by_mut(|a, b| a.start == b.start) {
            let commands = same.iter_mut().filter(|it| it.frame.source == TextSource::ShellHistory);
            (0..).zip(commands).for_each(|(number, entry)| entry.start += i64::min(number, 999));
        }
        let (mut frames, mut entries) = (Vec::new(), entries.into_iter().peekable());
        while let Some(Entry { start, frame, alone, at_most }) = entries.next() {
            let until_next = entries.peek().map(|next| next.start - start);
            let until_now = Some(now.as_millisecond() - start).filter(|millis| *millis >= 0);
            let millis = (until_next.filter(|millis| *millis <= MAX_ESTIMATE_MILLIS))
                .unwrap_or(alone.min(MAX_ESTIMATE_MILLIS))
                .min(at_most)
                .min(until_now.unwrap_or(i64::MAX));
            let ts = Timestamp::from_millisecond(start).unwrap_or_default();
            let frame = Frame { ts, duration: millis as f64 / 1000.0, app: app.into(), ..frame };
            match rules.redact(Record::Frame(frame)) {
                Some(frame) => frames.push(frame),
                None => report.excluded += 1,
            }
        }
        Past { frames, report }
    }
}
