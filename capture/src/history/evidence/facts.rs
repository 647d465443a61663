//! Extracts the facts of each kind of evidence, either from a new record or from a stored node.

use std::sync::Arc;

use chronicle_engine::{Graph, NodeId, Value};

use super::classifier::Classifier;
use crate::extract::screens::ScreenMatch;
use crate::extract::{Detail, Entity, Extraction, Label, Location, Rules, boilerplate};
use crate::history::Result;
use crate::history::fold::Fold;
use crate::history::fold::shard::{Facts, FrameFacts, ShardKey};
use crate::history::fold::totals::Properties;
use crate::history::schema::{Evidence, Link, Names};
use crate::record::kind;

fn shared(entities: Vec<Entity>) -> Vec<Arc<Entity>> {
    entities.into_iter().map(Arc::new).collect()
}

pub fn of_frame(
    location: &Location,
    (entities, topics): Extraction,
    screen_match: ScreenMatch,
) -> Facts {
    let (entities, window_or_page) = (shared(entities), Arc::new(location.window_or_page.clone()));
    let mut screen =
        Entity::keyed(Label::Screen, &screen_match.screen.to_string(), &window_or_page.name);
    screen.details.extend(
        window_or_page.details.iter().filter(|(detail, _)| *detail != Detail::App).cloned(),
    );
    let frame_facts = FrameFacts {
        screen: Arc::new(screen.with(Detail::App, &location.app.name)),
        site: location.site.clone().map(Arc::new),
        focus: location
            .file
            .as_ref()
            .and_then(|file| entities.iter().find(|entity| entity.id == file.id))
            .unwrap_or(&window_or_page)
            .clone(),
        topics: topics.into_iter().map(|(topic, score)| (Arc::new(topic), score)).collect(),
        window_or_page,
        screen_match,
    };
    Facts {
        entities,
        app: Some(Arc::new(location.app.clone())),
        frame: Some(frame_facts),
        call: location.call.clone(),
        ..Facts::default()
    }
}

/// Returns the properties of a frame that come from extraction rather than from its record.
pub fn frame_properties(
    names: &Names,
    location: &Location,
    content: &str,
    screen_match: ScreenMatch,
) -> Properties {
    vec![
        (names.content, content.into()),
        (names.subject, location.window_or_page.name.clone().into()),
        (names.kind, location.kind.name().into()),
        (names.screen, format!("screen:{}", screen_match.screen).into()),
    ]
}

/// Returns the facts of an event. Only copied and typed text yields any, because other events
/// repeat what the frames show.
pub fn of_event(rules: &Rules, event_kind: &str, app: Option<&str>, text: &str) -> Facts {
    let copied_or_typed = match event_kind {
        kind::CLIPBOARD => Link::Copied,
        kind::TYPED => Link::Typed,
        _ => return Facts::default(),
    };
    let app = app.map(|app| Arc::new(Location::read(rules, app, "", None).app));
    Facts { app, copied_or_typed: Some(copied_or_typed), ..of_text(rules, text) }
}

pub fn of_utterance(rules: &Rules, speaker: &str, meeting: &str, text: &str) -> Facts {
    Facts {
        speaker: rules.read_speaker(speaker).map(Arc::new),
        call: Some(meeting.to_owned()),
        entities: shared(rules.read_speech(text)),
        ..Facts::default()
    }
}

pub fn of_text(rules: &Rules, text: &str) -> Facts {
    Facts { entities: shared(rules.read_text(text)), ..Facts::default() }
}

impl Fold<'_> {
    /// Extracts the facts again for the `chosen` evidence nodes of a shard. Expired evidence keeps
    /// the facts that it has. If `classifier` is given, the frames also lose the boilerplate that
    /// has been learned since they arrived.
    pub fn reread(
        &mut self,
        rules: &Rules,
        key: ShardKey,
        chosen: impl Fn(u64) -> bool,
        mut classifier: Option<&mut Classifier>,
    ) -> Result<()> {
        let mut entries = std::mem::take(self.shard(key)?);
        let names = self.names;
        for entry in entries.iter_mut().filter(|entry| chosen(entry.node)) {
            let node = NodeId(entry.node);
            let stored = self.tx.properties(node.into())?;
            let get = |key| {
                stored.iter().find(|(name, _)| *name == key).and_then(|(_, value)| value.as_str())
            };
            let text = |key| get(key).unwrap_or_default();
            if stored.is_empty() {
                continue;
            }
            entry.facts = match (entry.evidence, &entry.facts.frame) {
                (Evidence::Frame, Some(FrameFacts { screen_match, screen, .. })) => {
                    let location =
                        Location::read(rules, text(names.app), text(names.title), get(names.url));
                    let mut content = text(names.content).to_owned();
                    if let Some(classifier) = &mut classifier {
                        let raw = text(names.text);
                        classifier.load_detectors(self.tx, &location)?;
                        let stripped =
                            classifier.strip(rules, &location, raw, &boilerplate::lines(raw));
                        if stripped.len() >= content.len() {
                            continue;
                        }
                        content = stripped;
                        self.stale.insert(screen.id.clone());
                    }
                    let mut properties =
                        frame_properties(&names, &location, &content, *screen_match);
                    properties.retain(|(key, value): &(_, Value)| get(*key) != value.as_str());
                    if !properties.is_empty() {
                        self.tx.set_properties(node.into(), &properties)?;
                    }
                    of_frame(&location, rules.read_frame(&location, &content), *screen_match)
                }
                (Evidence::Event, _) => {
                    of_event(rules, text(names.kind), get(names.app), text(names.text))
                }
                (Evidence::Utterance, _) => {
                    of_utterance(rules, text(names.speaker), text(names.meeting), text(names.text))
                }
                _ => of_text(rules, text(names.text)),
            };
        }
        *self.shard(key)? = entries;
        Ok(())
    }
}
