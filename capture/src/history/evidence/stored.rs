//! Turns stored evidence back into a record, and replaces it with another record of the same time.

use std::sync::Arc;

use chronicle_engine::{Graph, NodeId, Snapshot, Value};
use jiff::Timestamp;
use rustc_hash::FxHashSet;

use super::classifier::Classifier;
use super::{RecordInfo, facts, optional};
use crate::extract::text::slug;
use crate::extract::{Detail, Entity, Location, Rules, boilerplate};
use crate::history::Result;
use crate::history::fold::Fold;
use crate::history::fold::shard::{Facts, ShardEntry};
use crate::history::schema::{Evidence, Names};
use crate::record::{Event, Frame, Record, TextSource, Transcript, kind};

/// The kind of the event that stands for a memory, which is no record.
const MEMORY: &str = "memory";

/// Returns the record that a piece of evidence holds. If it has expired, the record has what its
/// facts still tell, and no text.
pub fn record(graph: &Snapshot, names: &Names, entry: &ShardEntry) -> Result<Record> {
    let (node, facts) = (NodeId(entry.node), &entry.facts);
    let ts = Timestamp::from_millisecond(entry.start).unwrap_or_default();
    let duration = entry.millis as f64 / 1000.0;
    if !graph.contains(node)? {
        return Ok(remains(entry.evidence, facts, ts, duration));
    }
    let get = |key| {
        Ok::<_, chronicle_engine::Error>(
            graph.property(node.into(), key)?.as_str().map(String::from),
        )
    };
    let text = |key| get(key).map(Option::unwrap_or_default);
    Ok(match entry.evidence {
        Evidence::Frame => Record::Frame(Frame {
            ts,
            duration,
            app: text(names.app)?,
            window: text(names.title)?,
            url: get(names.url)?,
            text: text(names.text)?,
            screenshot: get(names.image)?,
            source: TextSource::named(&text(names.source)?),
            private: false,
        }),
        Evidence::Event => Record::Event(Event {
            ts,
            kind: text(names.kind)?,
            text: text(names.text)?,
            app: get(names.app)?,
        }),
        Evidence::Memory => {
            Record::Event(Event { ts, kind: MEMORY.into(), text: text(names.text)?, app: None })
        }
        Evidence::Utterance => Record::Transcript(Transcript {
            ts,
            duration,
            speaker: text(names.speaker)?,
            meeting: text(names.meeting)?,
            text: text(names.text)?,
        }),
    })
}

fn remains(evidence: Evidence, facts: &Facts, ts: Timestamp, duration: f64) -> Record {
    let name = |entity: &Option<Arc<Entity>>| entity.as_ref().map(|it| it.name.to_string());
    match (&facts.frame, evidence) {
        (Some(frame), _) => Record::Frame(Frame {
            ts,
            duration,
            app: name(&facts.app).unwrap_or_default(),
            // A page's name is its title without the name of the site.
            window: match &frame.site {
                Some(site) => format!("{} - {}", frame.window_or_page.name, site.name),
                None => frame.window_or_page.name.to_string(),
            },
            url: frame.window_or_page.detail(Detail::Url).map(|url| url.to_string()),
            ..Frame::default()
        }),
        (None, Evidence::Utterance) => Record::Transcript(Transcript {
            ts,
            duration,
            speaker: name(&facts.speaker).unwrap_or_default(),
            meeting: facts.call.clone().unwrap_or_default(),
            text: String::new(),
        }),
        (None, _) => Record::Event(Event {
            ts,
            kind: facts.copied_or_typed.map_or("", |_| kind::CLIPBOARD).into(),
            text: String::new(),
            app: name(&facts.app),
        }),
    }
}

/// Returns the facts of expired evidence whose record has changed from `old` to `new`. They lose
/// each entity that `is_secret`, or that has a word which the record has lost.
pub fn remaining_facts(
    rules: &Rules,
    facts: &Facts,
    (old, new): (&Record, &Record),
    is_secret: impl Fn(&Entity) -> bool,
) -> Facts {
    let lost = &words_of(old) - &words_of(new);
    let stays = |entity: &Arc<Entity>| {
        !is_secret(entity)
            && !words(&entity.id).chain(words(&entity.name)).any(|it| lost.contains(&it))
    };
    let entities = facts.entities.iter().filter(|it| stays(it)).cloned().collect();
    match (new, &facts.frame) {
        (Record::Frame(frame), Some(known)) => {
            let site = known.site.as_ref().map(|site| format!(" - {}", site.name));
            let title = site.and_then(|it| frame.window.strip_suffix(&it)).unwrap_or(&frame.window);
            let location = Location::read(rules, &frame.app, title, frame.url.as_deref());
            let topics = known.topics.iter().filter(|(topic, _)| stays(topic));
            let topics = topics.map(|(topic, score)| (Entity::clone(topic), *score)).collect();
            let mut new = facts::of_frame(&location, (Vec::new(), topics), known.screen_match);
            if let Some(frame) = new
                .frame
                .as_mut()
                .filter(|_| facts.entities.contains(&known.focus) && stays(&known.focus))
            {
                frame.focus = known.focus.clone();
            }
            Facts { entities, ..new }
        }
        (Record::Transcript(cue), _) => {
            Facts { entities, ..facts::of_utterance(rules, &cue.speaker, &cue.meeting, "") }
        }
        _ => Facts { entities, app: facts.app.clone().filter(stays), ..facts.clone() },
    }
}

fn words(text: &str) -> impl Iterator<Item = String> {
    let slug = slug(text);
    slug.split(|c: char| !c.is_alphanumeric()).map(String::from).collect::<Vec<_>>().into_iter()
}

fn words_of(record: &Record) -> FxHashSet<String> {
    let texts = match record {
        Record::Frame(frame) => {
            [&frame.app, &frame.window, frame.url.as_deref().unwrap_or_default()]
        }
        Record::Event(event) => [event.app.as_deref().unwrap_or_default(), "", ""],
        Record::Transcript(cue) => [&*cue.speaker, &cue.meeting, ""],
    };
    let decoded = texts.map(|text| percent_encoding::percent_decode_str(text).decode_utf8_lossy());
    decoded
        .iter()
        .flat_map(|text| text.split(|c: char| !c.is_alphanumeric()))
        .flat_map(words)
        .collect()
}

impl Fold<'_> {
    /// Gives the node of a piece of evidence the texts of `record`, and takes its screenshot away.
    /// Returns its new fingerprint. The caller must read its facts and its document again.
    pub fn replace_record(
        &mut self,
        rules: &Rules,
        classifier: &mut Classifier,
        entry: &ShardEntry,
        record: &Record,
    ) -> Result<u64> {
        let names = self.names;
        let properties = match record {
            Record::Frame(frame) => {
                let location =
                    Location::read(rules, &frame.app, &frame.window, frame.url.as_deref());
                // The content is made afresh, because a label may have been stripped from it.
                classifier.load_detectors(self.tx, &location)?;
                let lines = boilerplate::lines(&frame.text);
                let content = match frame.source.is_estimated() {
                    true => frame.text.clone(),
                    false => classifier.strip(rules, &location, &frame.text, &lines),
                };
                vec![
                    (names.app, frame.app.as_str().into()),
                    (names.title, frame.window.as_str().into()),
                    (names.url, frame.url.as_deref().into()),
                    (names.text, frame.text.as_str().into()),
                    (names.content, content.into()),
                    (names.image, Value::Null),
                ]
            }
            Record::Event(event) => {
                let mut properties = vec![
                    (names.text, event.text.as_str().into()),
                    (names.content, optional(&event.text)),
                ];
                if entry.evidence == Evidence::Event {
                    properties.push((names.kind, event.kind.as_str().into()));
                    properties.push((names.app, event.app.as_deref().into()));
                }
                properties
            }
            Record::Transcript(cue) => vec![
                (names.speaker, optional(&cue.speaker)),
                (names.meeting, optional(&cue.meeting)),
                (names.text, cue.text.as_str().into()),
                (names.content, cue.text.as_str().into()),
            ],
        };
        self.tx.set_properties(NodeId(entry.node).into(), &properties)?;
        Ok(if entry.evidence == Evidence::Memory {
            0
        } else {
            RecordInfo::of(record, None).fingerprint
        })
    }
}
