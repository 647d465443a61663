//! Joins call windows and transcripts into meetings.
//!
//! A call's window seldom has a name (`Zoom Meeting`) and its transcript usually does. What follows
//! closely belongs together, unless two names say otherwise.

use jiff::Timestamp;

use super::entity::{Certainty, Entity, Label};
use super::text::slug;

/// Someone may look at other windows this long and still be in the same call.
const MAX_GAP_MILLIS: i64 = 10 * 60_000;

/// A frame of a call, or a cue of a transcript.
pub struct Moment<'a> {
    pub start: i64,
    pub end: i64,
    /// The meeting's name; empty if the source gives none.
    pub name: &'a str,
    /// What to call a meeting that has no name, such as its window's title.
    pub fallback: Option<&'a str>,
}

/// The meetings among `moments`, which are in order of time, each with how many of them it spans.
pub fn group(moments: &[Moment]) -> Vec<(Entity, usize)> {
    let mut meetings = Vec::new();
    let mut rest = moments;
    while let Some(first) = rest.first() {
        let (mut name, mut end) = ("", first.end);
        let (mut length, mut spoken) = (0, false);
        for moment in rest {
            let speech = moment.fallback.is_none();
            let renamed = !name.is_empty()
                && !moment.name.is_empty()
                && name != moment.name
                && slug(name) != slug(moment.name);
            // A window and a transcript may have different names for one meeting; two windows do not.
            if moment.start - end > MAX_GAP_MILLIS
                || (renamed && (speech == spoken || moment.start - end > 60_000))
            {
                break;
            }
            if !moment.name.is_empty() && (name.is_empty() || speech) {
                (name, spoken) = (moment.name, speech);
            }
            end = end.max(moment.end);
            length += 1;
        }
        let start = Timestamp::from_millisecond(first.start).unwrap_or_default();
        let (when, name) = match name {
            "" => (
                start.strftime("%Y-%m-%dT%H%M"),
                rest[..length].iter().find_map(|moment| moment.fallback).unwrap_or("Conversation"),
            ),
            name => (start.strftime("%Y-%m-%d"), name),
        };
        let meeting = Entity::keyed(Label::Meeting, &format!("{when}/{}", slug(name)), name);
        meetings.push((meeting.rated(Certainty::Opened), length));
        rest = &rest[length..];
    }
    meetings
}
