//! Turns the frames of recordings into a sequence of visits, which is the input for mining.

use chronicle_lang::{Value, time};
use jiff::Timestamp;
use rustc_hash::{FxHashMap, FxHashSet};

use super::mining::Visit;
use super::places::Place;

/// Returning to the same place after this many seconds counts as a new visit.
const MAX_GAP_SECS: f64 = 600.0;

/// Holds one row of the stored query `workflow_frames`.
pub(super) struct FrameRow<'r> {
    pub id: i64,
    pub session: Option<i64>,
    pub ts: Timestamp,
    pub secs: f64,
    pub app: &'r str,
    pub title: &'r str,
    pub url: Option<&'r str>,
    pub kind: Option<&'r str>,
}

impl<'r> FrameRow<'r> {
    pub fn read(row: &'r [Value]) -> Option<Self> {
        let [id, session, ts, secs, app, title, url, kind] = row else { return None };
        Some(Self {
            id: id.as_int()?,
            session: session.as_int(),
            ts: time::timestamp(ts)?,
            secs: secs.as_float().unwrap_or(0.0),
            app: app.as_str()?,
            title: title.as_str().unwrap_or_default(),
            url: url.as_str(),
            kind: kind.as_str(),
        })
    }

    fn key(&self) -> (&'r str, &'r str, Option<&'r str>) {
        (self.app, self.title, self.url)
    }
}

/// Holds recordings as a sequence of visits. A visit is an unbroken stay in one place.
#[derive(Default)]
pub(super) struct VisitLog<'r> {
    pub visits: Vec<Visit>,
    /// For each visit, this holds its first frame and the id of its last frame.
    pub frames: Vec<(&'r FrameRow<'r>, i64)>,
    pub places: Vec<String>,
}

impl<'r> VisitLog<'r> {
    pub fn of(recordings: &'r [Vec<FrameRow<'r>>]) -> Self {
        let mut known = FxHashMap::default();
        let mut seen_in = FxHashMap::<String, FxHashSet<usize>>::default();
        for (recording, frames) in recordings.iter().enumerate() {
            for key @ (app, title, url) in
                frames.iter().map(FrameRow::key).collect::<FxHashSet<_>>()
            {
                let place = known.entry(key).or_insert_with(|| Place::of(app, title, url));
                seen_in.entry(place.narrow.clone()).or_default().insert(recording);
            }
        }
        let (mut log, mut numbers) = (Self::default(), FxHashMap::default());
        for (recording, frames) in (0..).zip(recordings) {
            for frame in frames {
                let Place { narrow, wide } = &known[&frame.key()];
                let name = if seen_in[narrow].len() > 1 { narrow } else { wide };
                let place = *numbers.entry(name).or_insert_with(|| {
                    log.places.push(name.clone());
                    log.places.len() as u32 - 1
                });
                log.add(frame, place, recording);
            }
        }
        log
    }

    fn add(&mut self, frame: &'r FrameRow<'r>, place: u32, recording: u32) {
        let start = frame.ts.as_millisecond() as f64 / 1000.0;
        match self.visits.last_mut().zip(self.frames.last_mut()) {
            Some((visit, (_, last)))
                if (visit.place, visit.recording) == (place, recording)
                    && start - visit.time.end < MAX_GAP_SECS =>
            {
                (visit.time.end, *last) = (visit.time.end.max(start + frame.secs), frame.id);
            }
            _ => {
                self.visits.push(Visit { place, recording, time: start..start + frame.secs });
                self.frames.push((frame, frame.id));
            }
        }
    }
}
