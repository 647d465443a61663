//! Joins the events of one machine's watchers into frames, in a single pass.
//!
//! Only window events contribute time, and no moment is counted twice. The other watchers keep
//! reporting while their app is in the background, so they are used only to say what a window
//! showed.

use jiff::Timestamp;

use super::front::{Front, MAX_OPEN, Window};
use super::hidden_tabs::{HiddenTabs, is_title_of};
use super::spool::Events;
use super::sweep::Sweep;
use super::{Bucket, Event, Status};
use crate::privacy::{Rules, browser};
use crate::record::{Frame, Record};
use crate::sources::import::batch::Batch;
use crate::sources::import::{Error, Report, UNKNOWN_APP};
use crate::sources::screen::is_call;

/// A window event that is longer than this is no call, but a window that was left open.
const MAX_CALL_MILLIS: i64 = 12 * 3_600_000;

/// A time in which one window event showed the same thing.
struct Stretch {
    window: usize,
    start: i64,
    end: i64,
    frame: Frame,
}

pub struct Timeline<'s> {
    rules: &'s Rules,
    buckets: &'s [Bucket],
    /// This is `None` if the export has no AFK events for this machine.
    presence: Option<Sweep<'s>>,
    tabs: Sweep<'s>,
    hidden: HiddenTabs<'s>,
    files: Sweep<'s>,
    /// The latest frame, which may still grow.
    stretch: Option<Stretch>,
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
        Ok(Self { rules, buckets, presence, tabs, hidden, files, stretch: None })
    }

    /// Adds one frame for each stretch in which nothing about the window in front changes.
    pub fn import<P: FnMut(&Report)>(
        mut self,
        windows: Events,
        batch: &mut Batch<P>,
    ) -> Result<(), Error> {
        let mut front = Front::default();
        let mut each = |window: &mut Window, from, to| self.follow(window, from, to, batch);
        for window in windows {
            front.push(window?, &mut each)?;
        }
        front.advance(i64::MAX, &mut each)?;
        batch.skip("within another window event", front.covered);
        batch.skip("while away", front.uncounted);
        emit(self.stretch, batch)
    }

    /// Follows a window through a time in which it was in front.
    fn follow<P: FnMut(&Report)>(
        &mut self,
        window: &mut Window,
        mut now: i64,
        end: i64,
        batch: &mut Batch<P>,
    ) -> Result<(), Error> {
        window.has_hidden_title |= self.hidden.include(&window.event.title, now, end)?;
        while now < end {
            let mut until = end.min(self.tabs.advance(now)?).min(self.files.advance(now)?);
            if let Some(presence) = &mut self.presence {
                until = until.min(presence.advance(now)?);
            }
            let frame = self.shown(&window.event, window.has_hidden_title);
            if self.is_present(&window.event, &frame) {
                window.is_counted = true;
                let goes_on = |it: &&mut Stretch| {
                    (it.window, it.end, &it.frame) == (window.number, now, &frame)
                };
                if let Some(stretch) = self.stretch.as_mut().filter(goes_on) {
                    stretch.end = until;
                } else {
                    let next = Stretch { window: window.number, start: now, end: until, frame };
                    emit(self.stretch.replace(next), batch)?;
                }
            }
            now = until;
        }
        Ok(())
    }

    /// Returns whether the user is there at the current moment. Presence wins where statuses
    /// overlap, and a call needs no input, as in live capture.
    fn is_present(&self, window: &Event, frame: &Frame) -> bool {
        let Some(presence) = &self.presence else { return true };
        let says = |status| presence.open.iter().any(|event| event.status == status);
        says(Status::Present)
            || (!says(Status::Gone)
                && window.end - window.start <= MAX_CALL_MILLIS
                && is_call(&frame.app, &frame.window, frame.url.as_deref()))
    }

    /// Returns a frame, without its times, for what the window shows at the current moment.
    fn shown(&self, window: &Event, has_hidden_title: bool) -> Frame {
        let mut frame = Frame {
            app: if window.app.is_empty() { UNKNOWN_APP.into() } else { window.app.clone() },
            window: window.title.clone(),
            private: window.private,
            ..Frame::default()
        };
        // On macOS, an incognito window has neither app nor title, so only the time is kept.
        if window.app.is_empty() && window.title.is_empty() {
            return frame;
        }
        frame.url = Some(window.url.clone()).filter(|url| !url.is_empty());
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
        } else if let Some(tab) = self.tabs.open.iter().rfind(|tab| is_window_of(window, tab)) {
            frame.url = frame.url.or(Some(tab.url.clone()).filter(|url| !url.is_empty()));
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

/// Whether the window of an app that may be no browser shows a tab. The tab's title must come first,
/// as it does in every browser. A tab that is named like the app is only that app's web site.
fn is_window_of(window: &Event, tab: &Event) -> bool {
    let (title, page) = (window.title.trim(), tab.title.trim());
    let is_whole = title.strip_prefix(page).is_some_and(|rest| {
        rest.is_empty() || [" - ", " – ", " — "].iter().any(|dash| rest.starts_with(dash))
    });
    let app = window.app.to_lowercase();
    is_title_of(title, page)
        && (is_whole || !title.contains(page))
        && app.trim_end_matches(".exe") != page.to_lowercase()
}

fn emit<P: FnMut(&Report)>(stretch: Option<Stretch>, batch: &mut Batch<P>) -> Result<(), Error> {
    let Some(Stretch { start, end, frame, .. }) = stretch else { return Ok(()) };
    let ts = Timestamp::from_millisecond(start).unwrap_or(Timestamp::MAX);
    let bytes = frame.window.len() + frame.text.len() + frame.url.as_ref().map_or(0, String::len);
    batch.add(Record::Frame(Frame { ts, duration: (end - start) as f64 / 1000.0, ..frame }), bytes)
}
