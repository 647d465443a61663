//! Decides what may be stored. It drops excluded and private windows, and masks secrets.
//!
//! Every frame, event and utterance is masked by [`Rules::redact`] in this file, whether it comes
//! from the screen, an import or the demo. `secrets` finds the secrets in a text, and `windows`
//! decides which windows are left out. `review` applies both to what is already stored. Screenshots
//! are handled separately: the recorder's `processor` blacks out the parts in which OCR has read a
//! secret.
//!
//! `access` matches windows in the same way for a profile, which hides them from one agent.
//!
//! Only [`Rules`] can make a [`Redacted`] or a [`Masked`], and the history accepts nothing else, so
//! a write that skips masking does not compile.
//!
//! May use: `home`, `record`, `error`.

mod access;
mod apps;
mod review;
mod secrets;
mod table;
#[cfg(test)]
mod tests;
mod titles;
mod windows;

use std::collections::BTreeMap;
use std::ops::Deref;

use jiff::{SignedDuration, Timestamp};
use regex::Regex;

use crate::Result;
use crate::home::settings::Settings;
use crate::record::{Event, Frame, PROMPT, Record, TextSource, kind};
pub(crate) use access::WindowFilter;
#[doc(hidden)]
pub use review::Review;
pub(crate) use review::Survey;
pub use secrets::MASKS;
pub(crate) use secrets::Secret;
use secrets::{CUSTOM, PASSWORD};
pub(crate) use titles::is_private;
use windows::Exclusions;
#[doc(hidden)]
pub use windows::entry_matches_app;
pub(crate) use windows::{Decision, Window, browser, is_lock_screen};

/// A record that passed the exclusions and had its secrets masked.
#[derive(Debug, Clone, PartialEq)]
pub struct Redacted(Record);

impl Redacted {
    pub fn record(&self) -> &Record {
        &self.0
    }

    pub fn into_record(self) -> Record {
        self.0
    }

    /// Removes the reference to a screenshot that could not be written.
    pub(crate) fn without_screenshot(mut self) -> Redacted {
        if let Record::Frame(frame) = &mut self.0 {
            frame.screenshot = None;
        }
        self
    }
}

impl Deref for Redacted {
    type Target = Record;

    fn deref(&self) -> &Record {
        &self.0
    }
}

/// Free text, such as a label or a memory, that had its secrets masked.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Masked(String);

impl Deref for Masked {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

/// The built-in privacy rules together with the user's additions. The default value matches the
/// default settings.
#[derive(Debug, Clone, Default)]
pub struct Rules {
    exclusions: Exclusions,
    patterns: Vec<Regex>,
    /// This is true if the setting `redaction` is off. The user's own patterns and all exclusions
    /// still apply then.
    keep_secrets: bool,
}

impl Rules {
    /// Builds the rules from the settings. It fails if one of the user's patterns is not a valid
    /// regular expression.
    pub fn new(settings: &Settings) -> Result<Rules> {
        Ok(Rules {
            exclusions: Exclusions::new(settings),
            patterns: settings.mask_regexes()?,
            keep_secrets: !settings.redaction,
        })
    }

    /// Masks every field of a record. Returns `None` if the record must not be stored at all.
    pub fn redact(&self, mut record: Record) -> Option<Redacted> {
        let from_ocr = match &record {
            Record::Frame(frame) if self.excludes(frame) => return None,
            Record::Event(event) if self.excludes_event(event) => return None,
            Record::Frame(frame) => frame.source == TextSource::Ocr,
            _ => false,
        };
        for (at, field) in fields(&mut record).enumerate() {
            self.mask(field, from_ocr && at == 0);
        }
        if self.lone_password(&record).is_some() {
            match &mut record {
                Record::Frame(frame) => frame.text = format!("{PROMPT}{PASSWORD}"),
                Record::Event(event) => event.text = PASSWORD.into(),
                Record::Transcript(_) => {}
            }
        }
        Some(Redacted(record))
    }

    /// Returns the password that is all of what was copied, typed or entered as a command. A
    /// password gets into a shell's history when the prompt for it has already gone.
    fn lone_password<'r>(&self, record: &'r Record) -> Option<&'r str> {
        let input = match record {
            Record::Event(event) if is_input(event) => event.text.as_str(),
            Record::Frame(frame) => frame.source.command_in(&frame.text)?,
            _ => return None,
        };
        (!self.keep_secrets && secrets::is_lone_password(input)).then_some(input)
    }

    /// Whether a frame is excluded by its app, title, URL or `private` flag.
    pub(crate) fn excludes(&self, frame: &Frame) -> bool {
        self.exclusions.excludes(&Window {
            app: &frame.app,
            title: &frame.window,
            url: frame.url.as_deref(),
            private: frame.private.then_some(true),
            ..Window::default()
        })
    }

    /// Masks text that is not a record.
    pub fn mask_text(&self, text: &str) -> Masked {
        let mut text = text.to_owned();
        self.mask(&mut text, false);
        Masked(text)
    }

    /// Returns a [`Stream`] for masking records that come in sequence, as in a file.
    pub fn stream(&self) -> Stream<'_> {
        Stream { rules: self, hidden: Periods::default() }
    }

    /// Decides how much of a live window may be read.
    pub(crate) fn decision(&self, window: &Window) -> Decision {
        self.exclusions.decision(window)
    }

    /// Whether these rules mask anything at all. If they do not, screenshots need no checking.
    pub(crate) fn masks(&self) -> bool {
        !self.keep_secrets || !self.patterns.is_empty()
    }

    /// Returns the secrets in `text` in order, with overlapping ones merged. `from_ocr` says that
    /// OCR produced the text.
    pub(crate) fn secrets(&self, text: &str, from_ocr: bool) -> Vec<Secret> {
        let mut found = if self.keep_secrets || text.is_empty() {
            Vec::new()
        } else {
            secrets::find(text, from_ocr)
        };
        found.extend(self.custom_secrets(text));
        merged(text, found)
    }

    fn custom_secrets(&self, text: &str) -> impl Iterator<Item = Secret> {
        let hits = self.patterns.iter().flat_map(move |pattern| pattern.find_iter(text));
        hits.filter(|hit| !hit.is_empty()).map(|hit| Secret { range: hit.range(), mask: CUSTOM })
    }

    fn mask(&self, text: &mut String, from_ocr: bool) {
        if let Some(masked) = replaced(text, self.secrets(text, from_ocr)) {
            *text = masked;
        }
    }

    fn excludes_event(&self, event: &Event) -> bool {
        let app = Window { app: event.app.as_deref().unwrap_or_default(), ..Window::default() };
        self.exclusions.excludes(&match event.kind.as_str() {
            kind::WINDOW_FOCUS => Window { title: &event.text, ..app },
            kind::URL_CHANGE => Window { url: Some(&event.text), ..app },
            _ => app,
        })
    }
}

/// Returns every field of a record that holds free text. Its main text comes first.
fn fields(record: &mut Record) -> impl Iterator<Item = &mut String> {
    let (always, optional) = match record {
        Record::Frame(it) => (vec![&mut it.text, &mut it.app, &mut it.window], it.url.as_mut()),
        Record::Event(it) => (vec![&mut it.text, &mut it.kind], it.app.as_mut()),
        Record::Transcript(it) => (vec![&mut it.text, &mut it.speaker, &mut it.meeting], None),
    };
    always.into_iter().chain(optional)
}

/// Sorts secrets and merges those that overlap. It drops any that is only part of a placeholder, so
/// that masking a text again changes nothing.
fn merged(text: &str, mut secrets: Vec<Secret>) -> Vec<Secret> {
    let is_in_placeholder = |Secret { range, .. }: &Secret| {
        MASKS.iter().any(|mask| {
            let mut starts = range.end.saturating_sub(mask.len())..=range.start;
            starts.any(|start| text.as_bytes()[start..].starts_with(mask.as_bytes()))
        })
    };
    secrets.retain(|secret| !is_in_placeholder(secret));
    secrets.sort_by_key(|secret| secret.range.start);
    secrets.dedup_by(|next, kept| {
        let overlaps = next.range.start < kept.range.end;
        if overlaps {
            kept.range.end = kept.range.end.max(next.range.end);
        }
        overlaps
    });
    secrets
}

/// Returns the text with placeholders for `secrets`, which must be [`merged`], or `None` if there
/// are none.
fn replaced(text: &str, secrets: Vec<Secret>) -> Option<String> {
    secrets.first()?;
    let (mut masked, mut from) = (String::with_capacity(text.len()), 0);
    for secret in secrets {
        masked.extend([&text[from..secret.range.start], secret.mask]);
        from = secret.range.end;
    }
    Some(masked + &text[from..])
}

fn is_input(event: &Event) -> bool {
    [kind::CLIPBOARD, kind::TYPED].contains(&event.kind.as_str())
}

/// Masks a sequence of records. It also drops the events that happened during an earlier excluded
/// frame, because an event seldom names its app but may hold a copied password.
#[derive(Debug)]
pub struct Stream<'a> {
    rules: &'a Rules,
    hidden: Periods,
}

impl Stream<'_> {
    /// Works like [`Rules::redact`], and also drops an event that falls in an excluded period.
    pub fn redact(&mut self, record: Record) -> Option<Redacted> {
        let period = match &record {
            Record::Frame(frame) => Some((frame.ts, frame.duration)),
            Record::Event(event) if self.hidden.hold(event) => return None,
            _ => None,
        };
        let redacted = self.rules.redact(record);
        if let (None, Some((start, secs))) = (&redacted, period) {
            self.hidden.add(start, secs);
        }
        redacted
    }
}

/// Maps the start of each period of excluded frames to its end. The periods do not overlap.
#[derive(Debug, Default)]
struct Periods(BTreeMap<Timestamp, Timestamp>);

impl Periods {
    fn add(&mut self, mut start: Timestamp, secs: f64) {
        // A frame with no duration is a single sample, so it is taken to last for the default
        // interval.
        let length = SignedDuration::try_from_secs_f64(if secs > 0.0 { secs } else { 5.0 });
        let mut end = length.and_then(|it| start.checked_add(it)).unwrap_or(Timestamp::MAX);
        while let Some((&from, &to)) = self.0.range(..=end).next_back()
            && to >= start
        {
            self.0.remove(&from);
            (start, end) = (start.min(from), end.max(to));
        }
        self.0.insert(start, end);
    }

    /// Whether an event tells something about the window that was in front during a period.
    fn hold(&self, event: &Event) -> bool {
        (is_input(event) || [kind::WINDOW_FOCUS, kind::URL_CHANGE].contains(&event.kind.as_str()))
            && self.0.range(..=event.ts).next_back().is_some_and(|(_, end)| event.ts < *end)
    }
}
