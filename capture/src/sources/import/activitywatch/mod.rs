//! Imports ActivityWatch exports. It records the time in each window while the user was present,
//! with the tab or file that was open.
//!
//! An export lists each watcher's events separately, newest first, and may give a bucket's type
//! only after its events. All events therefore go to a [`spool`] first, which returns them in order
//! of time for the [`timeline`].
//!
//! May use: `batch`, `json`.

mod front;
mod hidden_tabs;
mod spool;
mod sweep;
mod timeline;

use std::io::Read;

use jiff::Timestamp;
use jiff::tz::TimeZone;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::batch::Batch;
use super::json::{self, Fields, Want};
use super::{Error, LAST_MILLIS, Report};
use crate::privacy::Rules;
use hidden_tabs::HiddenTabs;
use spool::Spool;
use timeline::Timeline;

const WINDOWS: &str = "currentwindow";
const PRESENCE: &str = "afkstatus";
const TABS: &str = "web.tab.current";
const FILES: &str = "app.editor.activity";

/// A machine may be left alone for months, but an event longer than a year must be in the wrong
/// unit.
const MAX_SECS: f64 = 366.0 * 86_400.0;

/// An event from any watcher. Times are in milliseconds.
#[derive(Clone, Default, Serialize, Deserialize)]
struct Event {
    start: i64,
    end: i64,
    bucket: usize,
    app: String,
    title: String,
    url: String,
    file: String,
    project: String,
    private: bool,
    status: Status,
}

/// What an AFK watcher says about the user.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
enum Status {
    Present,
    /// There was no input, but the user may have been in a call.
    #[default]
    Idle,
    /// The watcher gave another reason for the absence, such as `hibernating`.
    Gone,
}

impl Status {
    fn of(word: &str) -> Self {
        match word.to_lowercase().replace(['-', '_', ' '], "").as_str() {
            "notafk" => Self::Present,
            "afk" | "" => Self::Idle,
            _ => Self::Gone,
        }
    }
}

#[derive(Default)]
struct Bucket {
    id: String,
    kind: String,
    host: String,
    events: usize,
    without_length: usize,
}

impl Bucket {
    fn is_unknown(&self) -> bool {
        ![WINDOWS, PRESENCE, TABS, FILES].contains(&self.kind.as_str())
    }

    /// Returns whether the bucket may belong to `host`. A bucket without a host name may belong to
    /// any, because a browser extension cannot learn the name of its machine.
    fn may_be_on(&self, host: &str) -> bool {
        ["", "unknown", host].contains(&self.host.as_str())
    }
}

pub fn import<P: FnMut(&Report)>(
    file: impl Read,
    rules: &Rules,
    batch: &mut Batch<P>,
) -> Result<(), Error> {
    let mut export = Export { buckets: Vec::new(), spool: Spool::new()?, batch };
    json::walk(file, &mut export)?;
    let Export { buckets, spool, batch } = export;

    let windows = buckets.iter().filter(|bucket| bucket.kind == WINDOWS);
    let mut hosts: Vec<_> = windows.map(|bucket| bucket.host.as_str()).collect();
    hosts.sort_unstable();
    hosts.dedup();
    for bucket in &buckets {
        if bucket.is_unknown() {
            batch.skip("in buckets of other types", bucket.events);
        } else if bucket.kind == WINDOWS {
            batch.skip("of no length", bucket.without_length);
        } else if !hosts.iter().any(|host| bucket.may_be_on(host)) {
            batch.skip("without their machine's window bucket (export all buckets)", bucket.events);
        }
    }
    for host in hosts {
        let of = |kind: &str| -> Vec<usize> {
            let fits = |bucket: &Bucket| match kind {
                WINDOWS => bucket.host == host,
                _ => bucket.may_be_on(host) && bucket.events > 0,
            };
            (0..buckets.len())
                .filter(|at| buckets[*at].kind == kind && fits(&buckets[*at]))
                .collect()
        };
        let watched = !of(PRESENCE).is_empty();
        if !watched {
            let host = rules.mask_text(host);
            let note = format!("no AFK events for `{:.60}`, so all its window time counts", &*host);
            batch.report.notes.push(note);
        }
        let mut queries = Vec::new();
        for kind in [WINDOWS, PRESENCE, TABS, TABS, FILES] {
            queries.push(spool.select(&of(kind))?);
        }
        let [windows, presence, tabs, tabs_again, files] = &mut queries[..] else { continue };
        let presence = watched.then(|| spool.read(presence)).transpose()?;
        let (tabs, files) = (spool.read(tabs)?, spool.read(files)?);
        let hidden = HiddenTabs::new(rules, spool.read(tabs_again)?)?;
        let timeline = Timeline::new(rules, &buckets, presence, tabs, hidden, files)?;
        timeline.import(spool.read(windows)?, batch)?;
    }
    Ok(())
}

/// The state of an export that is being read.
struct Export<'b, 'h, P> {
    buckets: Vec<Bucket>,
    spool: Spool,
    batch: &'b mut Batch<'h, P>,
}

impl<P: FnMut(&Report)> json::Reader for Export<'_, '_, P> {
    fn wants(&mut self, path: &[String]) -> Want {
        match path {
            [] => Want::Parts,
            [top] if top == "buckets" => Want::Parts,
            [_, id] => {
                self.buckets.push(Bucket { id: id.clone(), ..Bucket::default() });
                Want::Parts
            }
            [_, _, key] if key == "events" => Want::Parts,
            [_, _, key] if key == "type" || key == "hostname" => Want::Whole,
            [_, _, _, _] => Want::Whole,
            _ => Want::Nothing,
        }
    }

    fn take(&mut self, path: &[String], value: Value) -> Result<(), Error> {
        let number = self.buckets.len().saturating_sub(1);
        let Some(bucket) = self.buckets.last_mut() else { return Ok(()) };
        if let [_, _, key] = path {
            let field = if key == "type" { &mut bucket.kind } else { &mut bucket.host };
            *field = value.as_str().unwrap_or_default().trim().to_lowercase();
            return Ok(());
        }
        bucket.events += 1;
        self.batch.count();
        if bucket.is_unknown() && !bucket.kind.is_empty() {
            return Ok(());
        }
        match event(value, number) {
            Ok(event) if event.end > event.start => self.spool.push(&event)?,
            // A tab that was seen only once still tells that a window with its title is private.
            Ok(event) if event.private && bucket.kind != WINDOWS => {
                self.spool.push(&Event { end: event.start + 1, ..event })?
            }
            Ok(_) => bucket.without_length += 1,
            Err(why) => self.batch.reject(self.batch.report.lines, why.into()),
        }
        Ok(())
    }
}

fn event(value: Value, bucket: usize) -> Result<Event, &'static str> {
    let mut fields = Fields::of(value);
    let micros = moment(&fields.text("timestamp"))
        .ok_or("`timestamp` must be a time from 1970 on, such as 2026-03-02T09:00:00Z")?;
    let secs = match fields.take("duration") {
        Value::Null => 0.0,
        given => json::number(&given)
            .filter(|secs| *secs <= MAX_SECS)
            .ok_or("`duration` must be a number of seconds, at most a year")?,
    };
    // Both ends are rounded, rather than the length, so that adjacent events stay adjacent.
    let millis = |micros: i64| (micros + 500) / 1000;
    let mut data = Fields::of(fields.take("data"));
    let incognito = data.take("incognito");
    Ok(Event {
        start: millis(micros),
        end: millis(micros + (secs.max(0.0) * 1e6).round() as i64),
        bucket,
        app: data.text("app").trim().into(),
        title: data.text("title"),
        url: data.text("url").trim().into(),
        file: data.text("file"),
        project: data.text("project"),
        private: incognito == true
            || incognito.as_str().is_some_and(|word| word.eq_ignore_ascii_case("true")),
        status: Status::of(data.text("status").trim()),
    })
}

/// Parses a time into microseconds since 1970. A time without an offset is UTC, which ActivityWatch
/// always uses.
fn moment(text: &str) -> Option<i64> {
    let text = text.trim().trim_end_matches(" UTC");
    let in_utc = || TimeZone::UTC.to_timestamp(text.parse().ok()?).ok();
    let moment: Timestamp = text.parse().ok().or_else(in_utc)?;
    (0..=LAST_MILLIS).contains(&moment.as_millisecond()).then(|| moment.as_microsecond())
}
