//! Appends evidence: frames, events, utterances and memories.
//!
//! For new frames, `classifier` learns which lines are boilerplate and which screen each frame
//! belongs to, and `analysis` runs extraction on them. `facts` turns the result into what a shard
//! stores. `sessions` starts and stops sessions, and `calls` finds the session that an imported
//! transcript belongs to. `stored` reads and replaces the record that a piece of evidence holds.
//! `estimates` keeps the frames from a browser's or a shell's history clear of all others, and
//! `pauses` finds the times that they must leave empty.
//!
//! May use: `documents`, `fold`, `schema`, `error`.

mod analysis;
mod calls;
pub(super) mod classifier;
pub(super) mod estimates;
pub(super) mod facts;
mod pauses;
pub(super) mod sessions;
pub(super) mod stored;

use std::collections::BTreeSet;

use chronicle_engine::{Graph, NodeId, Value};
use jiff::Timestamp;
use rustc_hash::{FxHashMap, FxHashSet};

use super::fold::Fold;
use super::fold::sessions::node as session_node;
use super::fold::shard::{self, Facts, ShardEntry, ShardKey, Surroundings};
use super::fold::totals::Properties;
use super::schema::{self, Evidence, datetime, integer, seconds, to_millis};
use super::{Error, History, Result, documents};
use crate::extract::Rules;
use crate::extract::text::hash;
use crate::home::profiles::Profile;
use crate::privacy::{Masked, Redacted};
use crate::record::{Event, Frame, Record, Transcript};
use analysis::Analysis;
use classifier::Classifier;

/// The longest duration that a frame may have. The limit keeps sums of times from overflowing.
const MAX_MILLIS: i64 = 366 * 86_400_000;

/// Reports what [`History::append`] stored.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Appended {
    pub frames: usize,
    pub events: usize,
    pub utterances: usize,
    /// The number of records that were already stored.
    pub duplicates: usize,
    /// The id of the latest frame among the records, even if it was a duplicate.
    pub last_frame: Option<u64>,
}

impl History {
    /// Stores records, which may come in any order, in a session or outside any session. A record
    /// that is already stored is not added again. Boilerplate is learned from the whole batch
    /// before any frame is extracted.
    pub fn append(&self, records: &[Redacted], session: Option<u64>) -> Result<Appended> {
        let rules = self.rules();
        self.write(|fold| {
            fold.append(rules, records.iter().map(Redacted::record).collect(), session)
        })
    }

    /// Extends a frame to a total duration of `secs`, unless it is already longer. Returns `false`
    /// if the frame no longer exists.
    pub fn lengthen(&self, frame: u64, secs: f64) -> Result<bool> {
        self.write(|fold| {
            let Some(node) = fold.find_frame(frame)? else { return Ok(false) };
            let key = fold.shard_key(&|key| fold.tx.property(node.into(), key))?;
            fold.lengthen(key, node.0, to_millis(secs))?;
            let entry = fold.shard(key)?.iter().rfind(|entry| entry.node == node.0);
            let span = entry.map(|entry| (entry.start, entry.end()));
            fold.trim_estimates(span.into_iter())?;
            Ok(true)
        })
    }

    /// Stores a memory, links it to the entities that it names, and returns its id.
    pub fn remember(&self, text: &Masked, at: Timestamp) -> Result<u64> {
        self.remember_through(None, text, at)
    }

    /// Works like [`History::remember`]. If a profile is given, the memory's `source` names it.
    #[doc(hidden)]
    pub fn remember_through(
        &self,
        profile: Option<&Profile>,
        text: &Masked,
        at: Timestamp,
    ) -> Result<u64> {
        if text.trim().is_empty() {
            return Err(Error::Refused("a memory needs some text".into()));
        }
        let rules = self.rules();
        self.write(|fold| {
            let info =
                RecordInfo { start: at.as_millisecond(), millis: 0, fingerprint: 0, session: None };
            let properties = vec![
                (fold.names.text, (**text).into()),
                (fold.names.content, (**text).into()),
                (fold.names.source, profile.map(Profile::memory_source).into()),
            ];
            fold.store(Evidence::Memory, &info, properties, facts::of_text(rules, text))
                .map(|(id, _)| id)
        })
    }
}

/// Holds a record's time, the fingerprint that identifies it, and the number and node of its
/// session.
struct RecordInfo {
    start: i64,
    millis: i64,
    fingerprint: u64,
    session: Option<(u64, NodeId)>,
}

impl RecordInfo {
    fn of(record: &Record, session: Option<(u64, NodeId)>) -> RecordInfo {
        let ts = record.ts().as_nanosecond().to_string();
        let (secs, fingerprint) = match record {
            // A browser changes a page's title in all its visits, and browsers copy each other's
            // history, so neither the title nor the app identifies a visit.
            Record::Frame(f) if f.source.is_estimated() => {
                let (second, url) = (f.ts.as_second().to_string(), f.url.as_deref().unwrap_or(""));
                (f.duration, hash(&["estimate", &second, url, &f.text]))
            }
            Record::Frame(f) => (
                f.duration,
                hash(&["frame", &ts, &f.app, &f.window, f.url.as_deref().unwrap_or(""), &f.text]),
            ),
            Record::Event(e) => {
                (0.0, hash(&["event", &ts, &e.kind, e.app.as_deref().unwrap_or(""), &e.text]))
            }
            Record::Transcript(t) => {
                (t.duration, hash(&["utterance", &ts, &t.speaker, &t.meeting, &t.text]))
            }
        };
        RecordInfo {
            start: record.ts().as_millisecond(),
            millis: to_millis(secs).clamp(0, MAX_MILLIS),
            fingerprint,
            session,
        }
    }

    fn key(&self) -> ShardKey {
        ShardKey::at(self.start, self.session.map(|(number, _)| number))
    }
}

fn optional(text: &str) -> Value {
    (!text.is_empty()).then_some(text).into()
}

impl Fold<'_> {
    fn append(
        &mut self,
        rules: &Rules,
        mut records: Vec<&Record>,
        session: Option<u64>,
    ) -> Result<Appended> {
        let session = session
            .map(|number| session_node(self.tx, number).map(|node| (number, node)))
            .transpose()?;
        records.sort_by_key(|record| record.ts());
        let stamped: Vec<_> =
            records.into_iter().map(|record| (record, RecordInfo::of(record, session))).collect();
        let mut known =
            self.fingerprints(stamped.iter().map(|(_, info)| info.key().hour).collect())?;

        let (mut classifier, mut seen) = (Classifier::default(), FxHashSet::default());
        let new = stamped.iter().filter(|(_, info)| {
            !known.contains_key(&info.fingerprint) && seen.insert(info.fingerprint)
        });
        let frames: Vec<&Frame> = new
            .filter_map(
                |(record, _)| if let Record::Frame(frame) = record { Some(frame) } else { None },
            )
            .collect();
        let mut analyses = analysis::read(self.tx, rules, &mut classifier, &frames)?.into_iter();

        let (mut appended, mut stored) = (Appended::default(), Vec::new());
        for (record, info) in &stamped {
            let (id, node) = match (known.get(&info.fingerprint), record) {
                (Some(&(key, id, node, millis)), _) => {
                    appended.duplicates += 1;
                    if info.millis > millis {
                        self.lengthen(key, node, info.millis)?;
                    }
                    (id, node)
                }
                (None, Record::Frame(frame)) => {
                    let Some(analysis) = analyses.next() else { continue };
                    appended.frames += 1;
                    self.store_frame(&mut classifier, frame, info, analysis)?
                }
                (None, Record::Event(event)) => {
                    appended.events += 1;
                    let facts =
                        facts::of_event(rules, &event.kind, event.app.as_deref(), &event.text);
                    self.store_event(event, info, facts)?
                }
                (None, Record::Transcript(cue)) => {
                    appended.utterances += 1;
                    self.store_utterance(rules, cue, info)?
                }
            };
            known.entry(info.fingerprint).or_insert_with(|| {
                stored.push(NodeId(node));
                (info.key(), id, node, info.millis)
            });
            appended.last_frame =
                matches!(record, Record::Frame(_)).then_some(id).or(appended.last_frame);
        }

        let frames = stamped.iter().filter(|(record, _)| matches!(record, Record::Frame(_)));
        // A repeated visit may be stored up to a second from where its record has it.
        self.trim_estimates(frames.map(|(_, it)| (it.start, it.start + it.millis + 1000)))?;

        let outdated = std::mem::take(&mut classifier.outdated);
        for key in outdated.iter().map(|(key, _)| *key).collect::<BTreeSet<_>>() {
            self.reread(rules, key, |node| outdated.contains(&(key, node)), Some(&mut classifier))?;
        }
        classifier.save(self.tx)?;
        // A frame that has just lost boilerplate has made its screen stale. The documents of such
        // frames must be read again.
        let mut changed = BTreeSet::new();
        for node in
            outdated.iter().map(|(_, node)| NodeId(*node)).filter(|_| !self.stale.is_empty())
        {
            let screen = self.tx.property(node.into(), self.names.screen)?;
            if screen.as_str().is_some_and(|screen| self.stale.contains(screen)) {
                changed.extend(documents::of(self.tx, node)?);
            }
        }
        documents::read_again(self.tx, rules, changed, &BTreeSet::new())?;
        documents::add(self.tx, rules, &stored)?;
        Ok(appended)
    }

    /// Maps the fingerprint of each piece of evidence in these hours, in any session, to its shard,
    /// id, node and duration.
    fn fingerprints(
        &mut self,
        hours: BTreeSet<u32>,
    ) -> Result<FxHashMap<u64, (ShardKey, u64, u64, i64)>> {
        let mut known = FxHashMap::default();
        for hour in hours {
            for key in shard::keys(self.tx, hour..=hour)? {
                known.extend(
                    self.shard(key)?
                        .iter()
                        .map(|seen| (seen.fingerprint, (key, seen.id, seen.node, seen.millis))),
                );
            }
        }
        Ok(known)
    }

    fn store_frame(
        &mut self,
        classifier: &mut Classifier,
        frame: &Frame,
        info: &RecordInfo,
        analysis: Analysis,
    ) -> Result<(u64, u64)> {
        let (names, Analysis { location, content, extraction }) = (self.names, analysis);
        let id = self.meta.last_evidence[Evidence::Frame as usize] + 1;
        let screen_match = classifier.assign_screen(self.tx, &location, &content, id)?;
        let mut properties = facts::frame_properties(&names, &location, &content, screen_match);
        properties.extend([
            (names.secs, seconds(info.millis)),
            (names.app, frame.app.as_str().into()),
            (names.title, frame.window.as_str().into()),
            (names.url, frame.url.as_deref().into()),
            (names.text, frame.text.as_str().into()),
            (names.image, frame.screenshot.as_deref().into()),
            (names.source, frame.source.as_str().into()),
        ]);
        let (id, node) = self.store(
            Evidence::Frame,
            info,
            properties,
            facts::of_frame(&location, extraction, screen_match),
        )?;
        if frame.source.is_estimated() {
            schema::estimates::mark(self.tx, info.start, node)?;
        } else if !content.is_empty() {
            classifier.add_provisional(&location, (info.key(), node));
        }
        Ok((id, node))
    }

    fn store_event(
        &mut self,
        event: &Event,
        info: &RecordInfo,
        facts: Facts,
    ) -> Result<(u64, u64)> {
        let properties = vec![
            (self.names.kind, event.kind.as_str().into()),
            (self.names.app, event.app.as_deref().into()),
            (self.names.text, event.text.as_str().into()),
            (self.names.content, optional(&event.text)),
        ];
        self.store(Evidence::Event, info, properties, facts)
    }

    /// Stores the event that marks a session's start or stop.
    pub fn store_session_event(&mut self, event: Event, session: (u64, NodeId)) -> Result<()> {
        let info = RecordInfo::of(&Record::Event(event.clone()), Some(session));
        self.store_event(&event, &info, Facts::default()).map(drop)
    }

    fn store_utterance(
        &mut self,
        rules: &Rules,
        cue: &Transcript,
        info: &RecordInfo,
    ) -> Result<(u64, u64)> {
        let mut info = RecordInfo { ..*info };
        if info.session.is_none()
            && let Some(number) = self.recording_of(cue)?
        {
            info.session = Some((number, session_node(self.tx, number)?));
        }
        let properties = vec![
            (self.names.secs, seconds(info.millis)),
            (self.names.speaker, optional(&cue.speaker)),
            (self.names.meeting, optional(&cue.meeting)),
            (self.names.text, cue.text.as_str().into()),
            (self.names.content, cue.text.as_str().into()),
        ];
        self.store(
            Evidence::Utterance,
            &info,
            properties,
            facts::of_utterance(rules, &cue.speaker, &cue.meeting, &cue.text),
        )
    }

    /// Creates the node and the shard entry for a piece of evidence. Returns the id of the evidence
    /// and the id of its node.
    fn store(
        &mut self,
        evidence: Evidence,
        info: &RecordInfo,
        mut properties: Properties,
        facts: Facts,
    ) -> Result<(u64, u64)> {
        let RecordInfo { start, millis, fingerprint, session } = *info;
        let (names, last) = (self.names, &mut self.meta.last_evidence[evidence as usize]);
        *last += 1;
        let id = *last;
        properties.extend([(names.id, integer(id)), (names.ts, datetime(start))]);
        properties.extend(session.map(|(number, _)| (names.session, integer(number))));
        let node = self.tx.create_node(&[names.evidence[evidence as usize]], &properties)?;
        if let Some((_, session)) = session {
            self.tx.create_edge(session, names.captured, node, &[])?;
        }
        self.meta.longest_millis = self.meta.longest_millis.max(millis);
        let entry = ShardEntry {
            evidence,
            id,
            node: node.0,
            start,
            millis,
            fingerprint,
            facts,
            surroundings: Surroundings::default(),
        };
        self.shard(info.key())?.push(entry);
        Ok((id, node.0))
    }

    fn find_frame(&self, id: u64) -> Result<Option<NodeId>> {
        Ok(self.tx.find(
            self.names.evidence[Evidence::Frame as usize],
            self.names.id,
            &integer(id),
        )?)
    }

    /// Returns the key of the shard that holds a piece of evidence, whose properties are read
    /// through `get`.
    pub fn shard_key(
        &self,
        get: &dyn Fn(chronicle_engine::Name) -> chronicle_engine::Result<Value>,
    ) -> Result<ShardKey> {
        let start = get(self.names.ts)?.as_temporal().and_then(|ts| ts.epoch_millis());
        Ok(ShardKey::at(
            start.unwrap_or(0),
            get(self.names.session)?.as_int().map(|number| number as u64),
        ))
    }

    fn lengthen(&mut self, key: ShardKey, node: u64, millis: i64) -> Result<()> {
        let millis = millis.min(MAX_MILLIS);
        let Some(entry) =
            self.shard(key)?.iter_mut().rfind(|entry| entry.node == node && entry.millis < millis)
        else {
            return Ok(());
        };
        let (more, end) = (millis - entry.millis, entry.start + millis);
        entry.millis = millis;
        self.meta.longest_millis = self.meta.longest_millis.max(millis);
        if self.tx.contains(NodeId(node))? {
            self.tx.set_properties(NodeId(node).into(), &[(self.names.secs, seconds(millis))])?;
            documents::lengthen(self.tx, &self.names, NodeId(node), more, end)?;
        }
        Ok(())
    }
}
