//! Joins the events of one machine's watchers into frames, in a single pass.
//!
//! Only window events contribute time, and no moment is counted twice. The other watchers keep
//! reporting while their app is in the background, so they are used only to say what a window
//! showed.

use jiff::Timestamp;

use super::spool::Events;
use super::{Bucket, Event};
use crate::privacy::{Rules, browser};
use crate::record::{Frame, Record};
use crate::sources::import::batch::Batch;
use crate::sources::import::{Error, Report, UNKNOWN_APP};

/// In a valid export, no more events than this overlap. The limit keeps a broken file from taking a
/// long time.
const MAX_OPEN: usize = 32;

/// Tracks which of a watcher's events are open at a moment that only moves forward.
struct Sweep<'s> {
    events: Events<'s>,
    next: Option<Event>,
    open: Vec<Event>,
    ended: Option<Event>,
}

impl<'s> Sweep<'s> {
    fn new(mut events: Events<'s>) -> Result<Self, Error> {
        Ok(Self { next: events.next().transpose()?, events, open: Vec::new(), ended: None })
    }

    /// Moves to `now`, and returns the next moment at which the set of open events changes.
    fn advance(&mut self, now: i64) -> Result<i64, Error> {
        loop {
            self.ended = self.open.extract_if(.., |e| e.end <= now).last().or(self.ended.take());
            let Some(event) = self.next.take_if(|event| event.start <= now) else { break };
            self.next = self.events.next().transpose()?;
            self.open.push(event);
            if self.open.len() > MAX_OPEN {
                let shortest = (0..self.open.len()).min_by_key(|at| self.open[*at].end);
                self.open.remove(shortest.unwrap_or(0));
            }
        }
        let ends = self.open.iter().map(|event| event.end);
        Ok(ends.chain(self.next.iter().map(|event| event.start)).min().unwrap_or(i64::MAX))
    }
}

pub struct Timeline<'s> {
    rules: &'s Rules,
    buckets: &'s [Bucket],
    /// The times when the user was present, or `None` if the export has no AFK events for this
    /// machine.
    presence: Option<Sweep<'s>>,
    tabs: Sweep<'s>,
    files: Sweep<'s>,
    /// All time up to this moment has been accounted for.
    done: i64,
}

impl<'s> Timeline<'s> {
    pub fn new(
        rules: &'s Rules,
        buckets: &'s [Bucket],
        presence: Option<Events<'s>>,
        tabs: Events<'s>,
        files: Events<'s>,
    ) -> Result<Self, Error> {
        let presence = presence.map(Sweep::new).transpose()?;
        let (tabs, files) = (Sweep::new(tabs)?, Sweep::new(files)?);
        Ok(Self { rules, buckets, presence, tabs, files, done: 0 })
    }

    /// Handles the next window event. It adds one frame for each stretch in which nothing about the
    /// window changes.
    pub fn add<P: FnMut(&Report)>(
        &mut self,
        window: &Event,
        batch: &mut Batch<P>,
    ) -> Result<(), Error> {
        let mut now = window.start.max(self.done);
        if now >= window.end {
            batch.skip("within another window event", 1);
            return Ok(());
        }
        self.done = window.end;
        let (mut stretch, mut counted) = (None::<(i64, Frame)>, false);
        while now < window.end {
            let mut until = window.end.min(self.tabs.advance(now)?).min(self.files.advance(now)?);
            if let Some(presence) = &mut self.presence {
                until = until.min(presence.advance(now)?);
            }
            let present = self.presence.as_ref().is_none_or(|presence| !presence.open.is_empty());
            let shown = present.then(|| self.shown(window));
            if shown.as_ref() != stretch.as_ref().map(|(_, frame)| frame) {
                emit(std::mem::replace(&mut stretch, shown.map(|frame| (now, frame))), now, batch)?;
            }
            (now, counted) = (until, counted || present);
        }
        batch.skip("while away", usize::from(!counted));
        emit(stretch, now, batch)
    }

    /// Returns a frame, without its times, for what the window shows at the current moment.
    fn shown(&self, window: &Event) -> Frame {
        let mut frame = Frame {
            app: if window.app.is_empty() { UNKNOWN_APP.into() } else { window.app.clone() },
            window: window.title.clone(),
            url: Some(window.url.clone()).filter(|url| !url.is_empty()),
            // On macOS, an incognito window has neither app nor title.
            private: window.private || (window.app.is_empty() && window.title.is_empty()),
            ..Frame::default()
        };
        if browser(&window.app, "").is_some() {
            self.show_tab(&mut frame);
            return frame;
        }
        let names = |path: &str| {
            let name = path.trim_end_matches(['/', '\\']).rsplit(['/', '\\']).next();
            name.is_some_and(|name| !name.is_empty() && window.title.contains(name))
        };
        let is_shown = |file: &&Event| names(&file.file) || names(&file.project);
        if let Some(file) = self.files.open.iter().rfind(is_shown) {
            frame.text = file.file.clone();
        }
        frame
    }

    fn show_tab(&self, frame: &mut Frame) {
        let app = frame.app.to_lowercase();
        let in_title = |tab: &Event| !tab.title.is_empty() && frame.window.contains(&tab.title);
        // The bucket's id names the browser. `aw-watcher-web-chrome_host` is for Chrome and
        // Chromium. Related browsers use it too, and their tabs are matched by title instead.
        let in_app = |tab: &Event| {
            let id = self.buckets[tab.bucket].id.split('_').next().unwrap_or_default();
            let name = id.rsplit('-').next().unwrap_or_default();
            !name.is_empty() && app.contains(if name == "chrome" { "chrom" } else { name })
        };
        let page = |tab: &Event| Frame {
            url: Some(tab.url.clone()).filter(|url| !url.is_empty()),
            window: tab.title.clone(),
            private: tab.private,
            ..frame.clone()
        };
        let tabs = &self.tabs;
        let candidates = tabs.open.iter().filter(|tab| in_title(tab) || in_app(tab));
        let Some(tab) = candidates.max_by_key(|tab| in_title(tab)) else {
            // The watchers never switch at exactly the same moment. The previous and next tabs are
            // checked too, so that the title of an excluded site is not recorded in between.
            let mut near = tabs.ended.iter().chain(&tabs.next);
            frame.private |= near.any(|tab| in_title(tab) && self.rules.excludes(&page(tab)));
            return;
        };
        // Only the window's own title shows that it is private, so the rules are checked before the
        // tab's title replaces it.
        let private = tab.private || self.rules.excludes(frame);
        if frame.url.is_none() {
            let window = if in_title(tab) { &frame.window } else { &tab.title }.clone();
            *frame = Frame { window, ..page(tab) };
        }
        frame.private = private;
    }
}

fn emit<P: FnMut(&Report)>(
    stretch: Option<(i64, Frame)>,
    end: i64,
    batch: &mut Batch<P>,
) -> Result<(), Error> {
    let Some((start, frame)) = stretch else { return Ok(()) };
    let ts = Timestamp::from_millisecond(start).unwrap_or(Timestamp::MAX);
    let bytes = frame.window.len() + frame.text.len() + frame.url.as_ref().map_or(0, String::len);
    batch.add(Record::Frame(Frame { ts, duration: (end - start) as f64 / 1000.0, ..frame }), bytes)
}
