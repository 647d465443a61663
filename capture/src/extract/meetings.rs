//! Joins call windows and transcripts into meetings.
//!
//! A call's window seldom has a name (`Zoom Meeting`), but its transcript usually does. Frames and
//! utterances that follow each other closely belong to one meeting, unless their names differ.

use std::cmp::Reverse;
use std::sync::Arc;

use jiff::Timestamp;
use rustc_hash::{FxHashMap, FxHashSet};

use super::entity::{Certainty, Entity, Label};
use super::text::slug;
use super::topics::is_noun_phrase;

/// The user may look at other windows for this long and still be in the same call.
pub const MAX_GAP_MILLIS: i64 = 10 * 60_000;

/// A phrase must occur in this many utterances to become a topic of their meeting.
const MIN_UTTERANCES: usize = 4;
const MAX_TOPICS: usize = 6;

/// A frame of a call, or an utterance.
pub struct CallSpan<'a> {
    pub start: i64,
    pub end: i64,
    /// The meeting's name. It is empty if the source gives none.
    pub name: &'a str,
    /// The name to use if the meeting has none, such as the window's title. It is `None` for an
    /// utterance.
    pub fallback: Option<&'a str>,
}

/// Groups `spans`, which must be in order of time, into meetings. Returns each meeting with the
/// number of spans that it covers.
pub fn group(spans: &[CallSpan]) -> Vec<(Entity, usize)> {
    let mut meetings = Vec::new();
    let mut rest = spans;
    while let Some(first) = rest.first() {
        let (mut name, mut end) = ("", first.end);
        let (mut length, mut spoken) = (0, false);
        for span in rest {
            let speech = span.fallback.is_none();
            let renamed = !name.is_empty()
                && !span.name.is_empty()
                && name != span.name
                && slug(name) != slug(span.name);
            // A window and a transcript may name one meeting differently, but two windows with
            // different names are two meetings.
            if span.start - end > MAX_GAP_MILLIS
                || (renamed && (speech == spoken || span.start - end > 60_000))
            {
                break;
            }
            if !span.name.is_empty() && (name.is_empty() || speech) {
                (name, spoken) = (span.name, speech);
            }
            end = end.max(span.end);
            length += 1;
        }
        let start = Timestamp::from_millisecond(first.start).unwrap_or_default();
        let (when, name) = match name {
            "" => (
                start.strftime("%Y-%m-%dT%H%M"),
                rest[..length].iter().find_map(|span| span.fallback).unwrap_or("Conversation"),
            ),
            name => (start.strftime("%Y-%m-%d"), name),
        };
        let meeting = Entity::keyed(Label::Meeting, &format!("{when}/{}", slug(name)), name);
        meetings.push((meeting.rated(Certainty::Opened), length));
        rest = &rest[length..];
    }
    meetings
}

/// The speaker of one utterance and the entities found in it.
pub struct Utterance<'a> {
    pub speaker: Option<&'a Entity>,
    pub entities: &'a [Arc<Entity>],
}

/// Returns the noun phrases that recur in a meeting, each with the index of the first utterance
/// that contains it. Within a single utterance, such phrases are only guesses.
pub fn topics(speech: &[Utterance]) -> Vec<(usize, Entity)> {
    let mut said: FxHashMap<&str, (usize, usize, &Entity)> = FxHashMap::default();
    for (at, utterance) in speech.iter().enumerate() {
        for phrase in utterance.entities.iter().filter(|entity| is_noun_phrase(entity)) {
            said.entry(&phrase.id).or_insert((0, at, phrase)).0 += 1;
        }
    }
    let mut often: Vec<_> =
        said.into_values().filter(|(count, ..)| *count >= MIN_UTTERANCES).collect();
    often.sort_by_key(|(count, at, phrase)| (Reverse(*count), *at, &phrase.id));
    let speakers: FxHashSet<_> = speech
        .iter()
        .filter_map(|utterance| Label::of(&utterance.speaker?.id))
        .map(|(_, key)| key)
        .collect();
    often
        .into_iter()
        .filter(|(.., phrase)| {
            Label::of(&phrase.id).is_some_and(|(_, key)| !speakers.contains(key))
        })
        .take(MAX_TOPICS)
        .map(|(_, at, phrase)| (at, Entity::new(Label::Topic, &phrase.name)))
        .collect()
}
