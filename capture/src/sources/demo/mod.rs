//! Generates a synthetic workday, so that Chronicle can be tried without recording anything.
//!
//! The demo only produces records. They go through the same masking and extraction as a real
//! recording.
//!
//! May use: no sibling module.

use std::collections::{BTreeMap, BTreeSet};

use jiff::{SignedDuration, Timestamp};
use serde::Deserialize;

use crate::record::{Event, Frame, Record, Transcript, kind};

/// The label of the demo's session.
pub const LABEL: &str = "Demo (synthetic data)";

/// A longer visit is split into several frames, as it would be if the screen changed now and then.
const FRAME_MINUTES: i64 = 2;

#[derive(Deserialize)]
struct Workday {
    day: Vec<(String, i64)>,
    screens: BTreeMap<String, Screen>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Screen {
    app: String,
    window: String,
    url: Option<String>,
    text: String,
    /// Text that is copied to the clipboard during the first visit.
    copied: Option<String>,
    meeting: String,
    said: Vec<(String, String)>,
}

/// Returns the records of a day that ends at `end`, oldest first.
pub fn records(end: Timestamp) -> Vec<Record> {
    let workday: Workday = toml::from_str(include_str!("workday.toml")).expect("the demo is valid");
    let minutes = SignedDuration::from_mins;
    let mut start = end - minutes(workday.day.iter().map(|(_, length)| length).sum());
    let (mut records, mut visited) = (Vec::new(), BTreeSet::new());
    for (name, length) in &workday.day {
        let at = move |minute| start + minutes(minute);
        let event =
            |minute, kind: &str| Event { ts: at(minute), kind: kind.into(), ..Event::default() };
        start = at(*length);
        if name == "away" {
            records.extend(
                [event(0, kind::IDLE_START), event(*length, kind::IDLE_END)].map(Record::Event),
            );
            continue;
        }
        let screen = &workday.screens[name];
        records.extend((0..*length).step_by(FRAME_MINUTES as usize).map(|minute| {
            Record::Frame(Frame {
                ts: at(minute),
                duration: minutes(FRAME_MINUTES.min(length - minute)).as_secs_f64(),
                app: screen.app.clone(),
                window: screen.window.clone(),
                url: screen.url.clone(),
                text: screen.text.clone(),
                ..Frame::default()
            })
        }));
        if !visited.insert(name) {
            continue;
        }
        records.extend(screen.copied.clone().map(|text| {
            Record::Event(Event {
                text,
                app: Some(screen.app.clone()),
                ..event(1, kind::CLIPBOARD)
            })
        }));
        records.extend(screen.said.iter().zip(1..).map(|((speaker, text), minute)| {
            Record::Transcript(Transcript {
                ts: at(minute),
                duration: 8.0,
                speaker: speaker.clone(),
                meeting: screen.meeting.clone(),
                text: text.clone(),
            })
        }));
    }
    records.sort_by_key(Record::ts);
    records
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_day_ends_when_asked_with_the_export_open() {
        let end = Timestamp::constant(1_800_000_000, 0);
        let Some(Record::Frame(last)) = records(end).pop() else { panic!("no last frame") };
        assert_eq!(last.ts + SignedDuration::from_secs_f64(last.duration), end);
        assert!(last.window.starts_with("export.ts"));
    }
}
