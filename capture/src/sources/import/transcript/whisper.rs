//! Reads Whisper's JSON, which has the form
//! `{"text": ..., "segments": [{"start": 0.0, "end": 2.5, "text": ...}]}`.

use std::io::Read;

use serde_json::Value;

use super::{Cue, Each, MAX_MILLIS};
use crate::sources::import::Error;
use crate::sources::import::json::{self, Fields, Want};

pub(super) fn read(file: impl Read, each: Each) -> Result<(), Error> {
    json::walk(file, &mut Segments { each, count: 0 })
}

struct Segments<'e> {
    each: Each<'e>,
    count: usize,
}

impl json::Reader for Segments<'_> {
    fn wants(&mut self, path: &[String]) -> Want {
        match path {
            [] => Want::Parts,
            [key] if key == "segments" => Want::Parts,
            [_] => Want::Nothing,
            _ => Want::Whole,
        }
    }

    fn take(&mut self, _: &[String], segment: Value) -> Result<(), Error> {
        self.count += 1;
        let mut fields = Fields::of(segment);
        let [start, end] = ["start", "end"].map(|key| {
            let millis = (json::number(&fields.take(key))? * 1000.0).round() as i64;
            (millis <= MAX_MILLIS).then_some(millis.max(0))
        });
        // Tools that distinguish voices add a `speaker` field.
        let [speaker, text] = ["speaker", "text"]
            .map(|key| fields.text(key).replace('\u{a0}', " ").trim().to_owned());
        let cue =
            start.zip(end).map(|(start, end)| Cue { start, end, speaker, text, ..Cue::default() });
        (self.each)(self.count, cue.ok_or("`start` and `end` must be seconds, at most a week"))
    }
}
