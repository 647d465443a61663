//! Turns samples into frames, frame durations and events. This code is pure, and receives both
//! clocks as arguments.

use std::time::Duration;

use jiff::Timestamp;

use crate::record::{Event, Frame, Record, TextSource, kind};
use crate::sources::screen::Observation;

/// The duration of a continuing frame is saved this often, so a crash loses no more than this.
const SAVE_EVERY_SECS: f64 = 15.0;
/// If a sample is later than this, the time since the previous sample counts as unobserved.
const LATE_SECS: f64 = 30.0;
/// If the two clocks drift further apart than this between samples, the wall clock is taken to have
/// jumped.
const DRIFT_SECS: f64 = 2.0;

/// A reading of both clocks. The wall clock gives timestamps, and only the steady (monotonic) clock
/// measures durations.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct ClockReading {
    pub wall: Timestamp,
    pub steady: Duration,
}

/// A window's content after it has been turned into text.
#[derive(Debug, Clone, Default, PartialEq)]
pub(super) struct FrameContent {
    pub text: String,
    pub source: TextSource,
    pub screenshot: Option<String>,
}

#[derive(Debug, Clone, PartialEq)]
pub(super) struct Sample<C> {
    pub at: ClockReading,
    pub interval: Duration,
    pub session: Option<u64>,
    pub observation: Observation<C>,
}

/// One change to the store.
#[derive(Debug, Clone, PartialEq)]
pub(super) enum StoreChange {
    /// Appends the records to the given session.
    Append(Option<u64>, Vec<Record>),
    /// Sets the total duration of the newest frame, in seconds.
    Lengthen(f64),
}

struct OpenFrame {
    frame: Frame,
    session: Option<u64>,
    saved_secs: f64,
}

#[derive(Default)]
pub(super) struct Timeline {
    /// When the last sample was taken, and the interval in force.
    last: Option<(ClockReading, Duration)>,
    open: Option<OpenFrame>,
    /// The app, title and URL of the last recorded window. They are kept to detect what changed.
    place: Option<(String, String, Option<String>)>,
    away: bool,
    gap: Option<String>,
}

impl Timeline {
    /// Creates a timeline. `gap` is the cause of a gap that an earlier recorder left open.
    pub fn new(gap: Option<String>) -> Timeline {
        Timeline { gap, ..Timeline::default() }
    }

    pub fn is_in_gap(&self) -> bool {
        self.gap.is_some()
    }

    /// Makes the next sample begin a new frame, and name no window from before it.
    pub fn start_afresh(&mut self) {
        self.place = None;
    }

    pub fn advance(&mut self, sample: Sample<FrameContent>) -> Vec<StoreChange> {
        let unbroken = self.pass_time(sample.at, sample.interval);
        let mut records = self.note_state(&sample);
        let ts = sample.at.wall;
        let frame = match sample.observation {
            Observation::Window {
                app,
                title,
                url,
                content: FrameContent { text, source, screenshot },
            } => Some(Frame {
                ts,
                duration: 0.0,
                app,
                window: title,
                url,
                text,
                private: false,
                screenshot,
                source,
            }),
            _ => None,
        };
        let goes_on = self.open.as_ref().zip(frame.as_ref()).is_some_and(|(open, new)| {
            let old = &open.frame;
            let same = (&old.app, &old.window, &old.url, &old.text)
                == (&new.app, &new.window, &new.url, &new.text);
            let is_current = unbroken && self.place.is_some();
            same && is_current && new.screenshot.is_none() && open.session == sample.session
        });
        let mut changes = Vec::new();
        if let Some(open) = &mut self.open {
            let unsaved = open.frame.duration - open.saved_secs;
            if unsaved >= SAVE_EVERY_SECS || (!goes_on && unsaved > 0.0) {
                open.saved_secs = open.frame.duration;
                changes.push(StoreChange::Lengthen((open.saved_secs * 1000.0).round() / 1000.0));
            }
        }
        if !goes_on {
            self.open = frame.map(|frame| {
                records.extend(self.note_place(&frame));
                records.push(Record::Frame(frame.clone()));
                OpenFrame { frame, session: sample.session, saved_secs: 0.0 }
            });
        }
        changes
            .extend((!records.is_empty()).then_some(StoreChange::Append(sample.session, records)));
        changes
    }

    /// Adds the time since the last sample to the open frame. Returns `false` if the machine slept
    /// or its clock was set in between. The frame then gains at most one interval, and must end.
    fn pass_time(&mut self, at: ClockReading, interval: Duration) -> bool {
        let Some((last, interval)) = self.last.replace((at, interval)) else { return true };
        let (steady, interval) =
            (at.steady.saturating_sub(last.steady).as_secs_f64(), interval.as_secs_f64());
        let wall = at.wall.duration_since(last.wall).as_secs_f64();
        let unbroken = steady <= interval + LATE_SECS && (wall - steady).abs() <= DRIFT_SECS;
        if let Some(open) = &mut self.open {
            open.frame.duration += if unbroken { steady } else { steady.min(interval) };
        }
        unbroken
    }

    /// Returns events for the gaps and idle times that begin or end with this sample.
    fn note_state(&mut self, sample: &Sample<FrameContent>) -> Vec<Record> {
        let mut events = Vec::new();
        let mut add = |kind, text: &str| events.push(event(sample.at.wall, kind, text, None));
        let gap =
            if let Observation::Gap(why) = &sample.observation { Some(why.clone()) } else { None };
        match (&self.gap, &gap) {
            (Some(_), None) => add(kind::GAP_END, ""),
            (old, Some(why)) if *old != gap => add(kind::GAP_START, why),
            _ => {}
        }
        self.gap = gap;
        let away = match sample.observation {
            Observation::Gap(_) | Observation::Off => self.away,
            Observation::Away => true,
            Observation::Window { .. } | Observation::Hidden => false,
        };
        if std::mem::replace(&mut self.away, away) != away {
            add(if away { kind::IDLE_START } else { kind::IDLE_END }, "");
        }
        events
    }

    /// Returns events for the move from the last recorded window to this one.
    fn note_place(&mut self, frame: &Frame) -> Vec<Record> {
        let last = self.place.replace((frame.app.clone(), frame.window.clone(), frame.url.clone()));
        let (app, title, url) = last.unwrap_or_else(|| (frame.app.clone(), String::new(), None));
        let switched = app != frame.app;
        [
            (kind::APP_SWITCH, switched.then(|| format!("{app} → {}", frame.app))),
            (
                kind::WINDOW_FOCUS,
                Some(frame.window.clone())
                    .filter(|new| !new.is_empty() && (switched || *new != title)),
            ),
            (kind::URL_CHANGE, frame.url.clone().filter(|_| frame.url != url)),
        ]
        .into_iter()
        .filter_map(|(kind, text)| Some(event(frame.ts, kind, &text?, Some(&frame.app))))
        .collect()
    }
}

pub(super) fn event(ts: Timestamp, kind: &str, text: &str, app: Option<&str>) -> Record {
    Record::Event(Event { ts, kind: kind.into(), text: text.into(), app: app.map(String::from) })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn window(app: &str, title: &str) -> Observation<FrameContent> {
        Observation::Window {
            app: app.into(),
            title: title.into(),
            url: None,
            content: FrameContent::default(),
        }
    }

    /// Plays `(wall, steady, observation)` samples at an interval of 5 seconds. Returns the frames
    /// as they would be stored, as `(title, start, secs)`, and the events as `kind@time`.
    fn play(
        samples: impl IntoIterator<Item = (i64, u64, Observation<FrameContent>)>,
    ) -> (Vec<(String, i64, f64)>, Vec<String>) {
        let mut timeline = Timeline::default();
        let (mut frames, mut events) = (Vec::new(), Vec::new());
        for (wall, steady, observation) in samples {
            let at = ClockReading {
                wall: Timestamp::constant(wall, 0),
                steady: Duration::from_secs(steady),
            };
            for change in timeline.advance(Sample {
                at,
                interval: Duration::from_secs(5),
                session: None,
                observation,
            }) {
                match change {
                    StoreChange::Append(_, records) => {
                        records.into_iter().for_each(|record| match record {
                            Record::Frame(frame) => {
                                frames.push((frame.window, frame.ts.as_second(), frame.duration))
                            }
                            Record::Event(event) => {
                                events.push(format!("{}@{}", event.kind, event.ts.as_second()))
                            }
                            Record::Transcript(_) => panic!("the recorder hears nothing"),
                        })
                    }
                    StoreChange::Lengthen(secs) => frames.last_mut().unwrap().2 = secs,
                }
            }
        }
        (frames, events)
    }

    #[test]
    fn identical_samples_are_one_frame_and_a_switch_is_an_event() {
        let observations = [
            window("Code", "a"),
            window("Code", "a"),
            window("Slack", "b"),
            Observation::Hidden,
            Observation::Off,
        ];
        let (frames, events) = play(
            (0..)
                .step_by(5)
                .zip(observations)
                .map(|(at, observation)| (at, at as u64, observation)),
        );
        assert_eq!(frames, [("a".into(), 0, 10.0), ("b".into(), 10, 5.0)]);
        assert_eq!(events, ["window_focus@0", "app_switch@10", "window_focus@10"]);
    }

    #[test]
    fn a_night_asleep_is_not_work_whether_or_not_the_steady_clock_ran() {
        let morning = 9 * 3600 + 1800;
        for steady in [1805, morning as u64] {
            let evening = (0..=1800).step_by(5).map(|at| (at, at as u64, window("Code", "a")));
            let (frames, _) = play(evening.chain([
                (morning, steady, window("Code", "a")),
                (morning + 5, steady + 5, Observation::Off),
            ]));
            assert_eq!(frames, [("a".into(), 0, 1805.0), ("a".into(), morning, 5.0)]);
        }
    }

    #[test]
    fn a_clock_set_back_costs_no_time_and_overwrites_nothing() {
        let (frames, _) = play([
            (7200, 0, window("Code", "a")),
            (3605, 5, window("Code", "a")),
            (3610, 10, Observation::Off),
        ]);
        assert_eq!(frames, [("a".into(), 7200, 5.0), ("a".into(), 3605, 5.0)]);
    }

    #[test]
    fn gaps_and_idleness_are_told_once_and_count_for_nothing() {
        let hung = || Observation::Gap("hung".into());
        let observations = [
            window("Code", ""),
            hung(),
            hung(),
            Observation::Away,
            Observation::Away,
            window("Code", ""),
            Observation::Off,
        ];
        let (frames, events) = play(
            (0..)
                .step_by(5)
                .zip(observations)
                .map(|(at, observation)| (at, at as u64, observation)),
        );
        assert_eq!(frames, [(String::new(), 0, 5.0), (String::new(), 25, 5.0)]);
        assert_eq!(events, ["gap_start@5", "gap_end@15", "idle_start@15", "idle_end@25"]);
    }

    #[test]
    fn frames_add_up_to_the_time_that_windows_were_in_front() {
        let mut random = fastrand::Rng::with_seed(7);
        for _ in 0..100 {
            let (mut wall, mut steady, mut expected) = (1_000_000, 0, 0.0);
            let mut samples = Vec::new();
            for _ in 0..60 {
                let observation = [
                    window("A", "a"),
                    window("A", "a"),
                    window("B", "b"),
                    Observation::Away,
                    Observation::Hidden,
                ][random.usize(..5)]
                .clone();
                expected +=
                    if matches!(observation, Observation::Window { .. }) { 5.0 } else { 0.0 };
                samples.push((wall, steady, observation));
                (wall, steady) = (
                    wall + if random.u8(..10) == 0 { random.i64(-9000..9000) } else { 5 },
                    steady + 5,
                );
            }
            let (frames, _) = play(samples.into_iter().chain([(wall, steady, Observation::Off)]));
            assert_eq!(frames.iter().map(|frame| frame.2).sum::<f64>(), expected);
        }
    }
}
