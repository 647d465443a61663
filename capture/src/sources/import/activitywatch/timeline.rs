//! Joins the events of one machine's watchers into frames, in a single pass.
//!
//! Only window events contribute time, and no moment is counted twice. The other watchers keep
//! reporting while their app is in the background, so they are used only to say what a window
//! showed.

use jiff::Timestamp;

use super::hidden_tabs::{HiddenTabs, is_title_of};
use super::spool::Events;
use super::sweep::Sweep;
use super::{Bucket, Event};
use crate::privacy::{Rules, browser};
use crate::record::{Frame, Record};
use crate::sources::import::batch::Batch;
use crate::sources::import::{Error, Report, UNKNOWN_APP};

/// In a valid export, no more events than this overlap. The limit keeps a broken file from taking a
/// long time.
const MAX_OPEN: usize = 32;

pub struct Timeline<'s> {
    rules: &'s Rules,
    buckets: &'s [Bucket],
    /// The times when the user was present, or `None` if the export has no AFK events for this
    /// machine.
    presence: Option<Sweep<'s>>,
    tabs: Sweep<'s>,
    hidden: HiddenTabs<'s>,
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
        hidden: HiddenTabs<'s>,
        files: Events<'s>,
    ) -> Result<Self, Error> {
        let sweep = |events| Sweep::new(events, MAX_OPEN);
        let (presence, tabs, files) =
            (presence.map(sweep).transpose()?, sweep(tabs)?, sweep(files)?);
        Ok(Self { rules, buckets, presence, tabs, hidden, files, done: 0 })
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
        let has_hidden_title = self.hidden.include(&window.title, now, window.end)?;
        let (mut stretch, mut counted) = (None::<(i64, Frame)>, false);
        while now < window.end {
            let mut until = window.end.min(self.tabs.advance(now)?).min(self.files.advance(now)?);
            if let Some(presence) = &mut self.presence {
                until = until.min(presence.advance(now)?);
            }
            let present = self.presence.as_ref().is_none_or(|presence| !presence.open.is_empty());
            let shown = present.then(|| self.shown(window, has_hidden_title));
            if shown.as_ref() != stretch.as_ref().map(|(_, frame)| frame) {
                emit(std::mem::replace(&mut stretch, shown.map(|frame| (now, frame))), now, batch)?;
            }
            (now, counted) = (until, counted || present);
        }
        batch.skip("while away", usize::from(!counted));
        emit(stretch, now, batch)
    }

    /// Returns a frame, without its times, for what the window shows at the current moment.
    fn shown(&self, window: &Event, has_hidden_title: bool) -> Frame {
        let mut frame = Frame {
            app: if window.app.is_empty() { UNKNOWN_APP.into() } else { window.app.clone() },
            window: window.title.clone(),
            url: Some(window.url.clone()).filter(|url| !url.is_empty()),
            // On macOS, an incognito window has neither app nor title.
            private: window.private || (window.app.is_empty() && window.title.is_empty()),
            ..Frame::default()
        };
        if browser(&window.app, "").is_some() {
            self.show_tab(&mut frame, has_hidden_title);
            return frame;
        }
        // The app may be a browser that Chronicle does not know.
        frame.private |= has_hidden_title;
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

    fn show_tab(&self, frame: &mut Frame, has_hidden_title: bool) {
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
        let candidates = self.tabs.open.iter().filter(|tab| in_title(tab) || in_app(tab));
        let Some(tab) = candidates.max_by_key(|tab| (in_title(tab), tab.private)) else {
            frame.private |= has_hidden_title;
            return;
        };
        // Only the window's own title shows that it is private, so the rules are checked before the
        // tab's title replaces it.
        let keeps_title = in_title(tab) || frame.url.is_some();
        let is_other_tab =
            has_hidden_title && keeps_title && !is_title_of(&frame.window, &tab.title);
        let private = tab.private || is_other_tab || self.rules.excludes(frame);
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
