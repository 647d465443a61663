//! Applies the rules to what is already stored.
//!
//! A stored history shows more than a single record does. A password that has a label in one frame
//! may stand alone in the next, in the clipboard or in a note. So a [`Survey`] first reads every
//! record, and the [`Review`] that it gives masks each secret that it found wherever that occurs.

use std::collections::BTreeMap;

use aho_corasick::{AhoCorasick, MatchKind};

use super::secrets::{self, EMAIL, PASSWORD};
use super::{Periods, Rules, Secret, fields, merged, replaced};
use crate::record::{Event, Record, TextSource, kind};
use crate::{Error, Result};

/// A placeholder can complete a pattern, so a text is masked until it stops changing. This bounds
/// the rounds, in case a user's pattern matches without end.
const MAX_ROUNDS: usize = 8;

/// Collects the secrets and the excluded periods of a history.
pub(crate) struct Survey<'r> {
    rules: &'r Rules,
    hidden: Periods,
    secrets: BTreeMap<String, &'static str>,
}

impl<'r> Survey<'r> {
    pub fn new(rules: &'r Rules) -> Self {
        Survey { rules, hidden: Periods::default(), secrets: BTreeMap::new() }
    }

    pub fn add(&mut self, mut record: Record) {
        if let Record::Frame(frame) = &record
            && self.rules.excludes(frame)
        {
            self.hidden.add(frame.ts, frame.duration)
        }
        if let Some(password) = self.rules.lone_password(&record) {
            self.note(password.trim(), PASSWORD);
        }
        let from_ocr = matches!(&record, Record::Frame(frame) if frame.source == TextSource::Ocr);
        for (at, field) in fields(&mut record).enumerate() {
            self.read(field, from_ocr && at == 0);
        }
    }

    pub fn add_text(&mut self, text: &str) {
        self.read(text, false);
    }

    fn read(&mut self, text: &str, from_ocr: bool) {
        if !self.rules.keep_secrets {
            let found = secrets::find(text, from_ocr).into_iter().filter(|it| it.mask != EMAIL);
            found.for_each(|Secret { range, mask }| self.note(&text[range], mask));
        }
    }

    fn note(&mut self, secret: &str, mask: &'static str) {
        if let Some(core) = secrets::distinctive(secret) {
            self.secrets.entry(core.into()).or_insert(mask);
        }
    }

    pub fn finish(self) -> Result<Review> {
        let known = AhoCorasick::builder()
            .ascii_case_insensitive(true)
            .match_kind(MatchKind::LeftmostLongest)
            .build(self.secrets.keys())
            .map_err(|_| {
                Error::Setting("the history holds too many secrets to search for".into())
            })?;
        let masks = self.secrets.into_values().collect();
        Ok(Review { rules: self.rules.clone(), hidden: self.hidden, known, masks })
    }
}

/// The rules, together with what a whole history has shown to be secret or excluded.
pub struct Review {
    rules: Rules,
    hidden: Periods,
    known: AhoCorasick,
    masks: Vec<&'static str>,
}

impl Review {
    /// Returns a record as it may stay stored, or `None` if it must go.
    pub(crate) fn record(&self, mut record: Record) -> Option<Record> {
        if let Record::Event(event) = &record {
            // An app switch names the previous app in its text.
            let previous = || Event { app: Some(event.text.clone()), ..Event::default() };
            let leaves = event.kind == kind::APP_SWITCH && self.rules.excludes_event(&previous());
            if leaves || self.hidden.hold(event) {
                return None;
            }
        }
        for _ in 0..MAX_ROUNDS {
            let mut masked = self.rules.redact(record.clone())?.into_record();
            for field in fields(&mut masked) {
                if let Some(text) = replaced(field, merged(field, self.known_in(field))) {
                    *field = text;
                }
            }
            if std::mem::replace(&mut record, masked) == record {
                break;
            }
        }
        Some(record)
    }

    /// Returns a text with all its secrets masked, or `None` if it has none.
    pub fn mask(&self, text: &str) -> Option<String> {
        self.mask_with(text, |text| self.rules.secrets(text, false))
    }

    /// Works like [`Review::mask`] for what the user has stored on purpose, such as a query or a
    /// property. Only the secrets of the history and the user's own patterns count there.
    pub fn mask_known(&self, text: &str) -> Option<String> {
        self.mask_with(text, |text| self.rules.custom_secrets(text).collect())
    }

    fn mask_with(&self, text: &str, find: impl Fn(&str) -> Vec<Secret>) -> Option<String> {
        let once =
            |text: &str| replaced(text, merged(text, [find(text), self.known_in(text)].concat()));
        std::iter::successors(once(text), |text| once(text)).take(MAX_ROUNDS).last()
    }

    fn known_in(&self, text: &str) -> Vec<Secret> {
        let hits = self.known.find_iter(text);
        hits.map(|hit| Secret { range: hit.range(), mask: self.masks[hit.pattern()] }).collect()
    }
}
