//! Takes one sample through a probe. It first decides whether the window may be recorded, and then
//! reads as little as it can.
//!
//! May use: `calls`, `probe`, `ocr`, `picture`, `observation`, `error`.

mod allowance;

use std::collections::HashSet;
use std::hash::{BuildHasher, Hash, RandomState};
use std::time::{Duration, Instant};

use super::calls::is_call;
use super::ocr::regions::{self, Region};
use super::picture::{Gray, Picture, Screenshot};
use super::probe::{Copied, Focus, Probe, Text};
use super::{CaptureError, Observation};
use crate::home::settings::Settings;
use crate::privacy::{Decision, Rules, Window, is_lock_screen, is_private};
use allowance::{Allowance, View};

/// An accessibility tree may lag this far behind the pixels.
const TREE_LAG: Duration = Duration::from_millis(250);
const MAX_CLIPBOARD_BYTES: usize = 16 << 10;

/// The settings, with the privacy rules made from them.
#[derive(Debug, Default)]
pub(crate) struct Policy {
    pub settings: Settings,
    pub rules: Rules,
}

/// What was read from a window.
#[derive(Debug, Default)]
pub(crate) struct Content {
    /// The text that the app exposes.
    pub exposed: String,
    /// The regions of the picture that OCR must read. This is set only if the app exposes too
    /// little text.
    pub regions: Option<Vec<Region>>,
    /// If `regions` is set, secrets must still be blacked out of the screenshot. Otherwise it is
    /// known to show none.
    pub screenshot: Option<Screenshot>,
}

/// The last window that was read. It is kept to detect whether the window has changed.
struct LastWindow {
    place: (u64, Option<String>),
    gray: Option<Gray>,
    fingerprint: u64,
    /// Whether the text has been read again since the pixels last changed.
    text_is_current: bool,
    view: View,
}

pub(crate) struct Observer {
    probe: Box<dyn Probe>,
    /// When the observer was created. A person started the recording, so the idle time is never
    /// counted from earlier than this.
    started: Instant,
    seen: Option<LastWindow>,
    /// The window of the last sample, if the privacy rules kept it from being read.
    hidden: Option<u64>,
    /// The fingerprint of the last copied text, whether or not it was recorded.
    copied: Option<u64>,
    /// The ids and processes of the windows that have been seen to be private.
    private: HashSet<(u64, Option<u32>)>,
    /// What [`Probe::front`] returned at the last sample, and the last time that it was asked.
    front: (Option<u64>, Option<u64>),
    allowance: Allowance,
    hasher: RandomState,
    /// The number of consecutive attempts to take a picture that have failed.
    failed_pictures: u32,
}

impl Observer {
    pub fn new(probe: Box<dyn Probe>) -> Observer {
        Observer {
            probe,
            started: Instant::now(),
            seen: None,
            hidden: None,
            copied: None,
            private: HashSet::new(),
            front: (None, None),
            allowance: Allowance::full(),
            hasher: RandomState::new(),
            failed_pictures: 0,
        }
    }

    pub fn probe(&mut self) -> &mut dyn Probe {
        &mut *self.probe
    }

    /// Makes the next sample read the window in full, even if it has not changed.
    pub fn read_afresh(&mut self) {
        self.seen = None;
    }

    /// Returns whether the focus has moved since the last sample, and has stayed there since the
    /// last call. The wait lets the window draw itself, and passes over windows on the way to it.
    pub fn focus_moved(&mut self) -> bool {
        let (sampled, last) = self.front;
        let now = self.probe.front();
        self.front = (sampled, now);
        now.is_some() && now == last && now != sampled
    }

    /// Returns the focused window. A window that was once private stays so, because a browser drops
    /// the mark from its title while a dialog is open.
    fn focus(&mut self) -> Result<Option<Focus>, CaptureError> {
        Ok(self.probe.focus()?.map(|mut focus| {
            let key = (focus.id, focus.pid);
            if self.private.contains(&key) || is_private(&focus.window()) {
                self.private.insert(key);
                focus.private = Some(true);
            }
            focus
        }))
    }

    /// Takes one sample, the given number of `intervals` after the last. A window's content is
    /// `None` if it has not changed since then.
    pub fn look(
        &mut self,
        policy: &Policy,
        intervals: f64,
    ) -> Result<Observation<Option<Content>>, CaptureError> {
        self.allowance.grow(intervals);
        let front = self.probe.front();
        self.front = (front, front);
        let mut seen = self.seen.take();
        if let Some(seen) = &mut seen {
            seen.view.age += intervals;
        }
        let presence = self.probe.presence();
        if presence.locked {
            return Ok(Observation::Away);
        }
        let threshold = policy.settings.idle_threshold;
        let idle = threshold > 0.0
            && presence
                .idle
                .is_some_and(|idle| idle.min(self.started.elapsed()).as_secs_f64() >= threshold);
        let mut front = self.focus()?;
        let mut first_try = true;
        loop {
            let Some(focus) = front else {
                return Ok(match self.probe.why_focus_is_unknown() {
                    _ if idle => Observation::Away,
                    Some(why) => Observation::Gap(why.to_string()),
                    None => Observation::Hidden,
                });
            };
            let title = focus.accessible_title.as_ref().unwrap_or(&focus.title);
            let has_left = idle && !is_call(&focus.app, title, focus.url.as_deref());
            if is_lock_screen(&focus.app, &focus.app_id) || has_left {
                return Ok(Observation::Away);
            }
            let decision = policy.rules.decision(&focus.window());
            self.hidden = (decision != Decision::Record).then_some(focus.id);
            let content = match decision {
                Decision::Skip => return Ok(Observation::Hidden),
                // This browser reported its state in the last sample, so it may only be in the
                // middle of changing its title. It is asked once more.
                Decision::AppOnly if seen.take().is_some_and(|seen| seen.place.0 == focus.id) => {
                    std::thread::sleep(TREE_LAG);
                    front = self.focus()?;
                    continue;
                }
                Decision::AppOnly => {
                    return Ok(window(
                        Focus { app: focus.app, ..Focus::default() },
                        Some(Content::default()),
                    ));
                }
                Decision::Record => self.read(&focus, seen.take(), policy),
            };
            if content.is_none() {
                return Ok(window(focus, None));
            }
            // Reading takes time, and another tab or window may have taken the focus meanwhile.
            front = self.focus()?;
            let stayed = front.as_ref().is_some_and(|now| {
                // A title with a spinner or a clock changes all the time, so the second try ignores
                // the title.
                (now.id, &now.url) == (focus.id, &focus.url)
                    && (now.title == focus.title || !first_try)
                    && policy.rules.decision(&now.window()) == Decision::Record
            });
            if stayed {
                return Ok(window(focus, content));
            }
            self.seen = None;
            if !std::mem::take(&mut first_try) {
                return Ok(Observation::Hidden);
            }
        }
    }

    fn read(
        &mut self,
        focus: &Focus,
        seen: Option<LastWindow>,
        policy: &Policy,
    ) -> Option<Content> {
        let Policy { settings, rules } = policy;
        let place = (focus.id, focus.url.clone());
        let seen = seen.filter(|seen| seen.place == place);
        let earns_screenshot =
            |view: View| settings.screenshots && !view.is_served && self.allowance.affords(view);
        let is_settled = seen.as_ref().is_some_and(|seen| {
            seen.text_is_current && seen.gray.is_some() && !earns_screenshot(seen.view)
        });
        if is_settled && !self.probe.repainted(focus) {
            self.seen = seen;
            return None;
        }
        let picture = if settings.screenshots || settings.ocr { self.picture(focus) } else { None };
        let gray = picture.as_ref().map(Picture::gray);
        let change = match (&gray, seen.as_ref().and_then(|seen| seen.gray.as_ref())) {
            (Some(now), Some(before)) => now.change_from(before),
            (now, _) => now.as_ref().map(Gray::rect),
        };
        if is_settled && gray.is_some() && change.is_none() {
            self.seen = seen;
            return None;
        }

        let redrawn = change
            .zip(gray.as_ref())
            .is_some_and(|(change, gray)| change.area() * 4 > gray.rect().area());
        let mut view = match &seen {
            Some(seen) if !redrawn => seen.view,
            seen => View::new(seen.is_none()),
        };
        let picture = picture.filter(|_| settings.screenshots && self.allowance.affords(view));
        let lacks_screenshot = !view.is_served;
        view.is_served |= picture.is_some();
        let last_fingerprint = seen.map(|seen| seen.fingerprint);
        if picture.is_some() && change.is_some() {
            std::thread::sleep(TREE_LAG);
        }
        let Text { text: exposed, partial } = self.probe.text(focus).unwrap_or_default();
        let regions = gray.as_ref().map(regions::cut);
        let regions = regions.filter(|regions| partial || exposes_too_little(&exposed, regions));
        let ids: Vec<u128> = regions.iter().flatten().map(|region| region.id).collect();
        let fingerprint = self.fingerprint((&exposed, ids));
        let is_new = last_fingerprint != Some(fingerprint);

        let has_secret = |text: &str| !rules.secrets(text, false).is_empty();
        // A secret in the title or URL matters only if the picture shows it. A browser's picture is
        // cropped to the page, without the title and the address bar.
        let frame_has_secret = focus.page.is_none()
            && (has_secret(&focus.title) || focus.url.as_deref().is_some_and(has_secret));
        let checkable = regions.is_none() || settings.ocr || !rules.masks();
        let picture = picture.filter(|_| {
            (is_new || lacks_screenshot) && checkable && !frame_has_secret && !has_secret(&exposed)
        });
        let picture = match (picture, &gray) {
            (Some(picture), Some(gray)) if regions.is_none() && rules.masks() => {
                self.black_out_changes(picture, gray, focus)
            }
            (picture, _) => picture,
        };
        let screenshot = picture.and_then(|picture| Screenshot::new(&picture));
        if let Some(screenshot) = &screenshot {
            self.allowance.spend(screenshot.webp.len());
        }
        let has_update = is_new || screenshot.is_some();
        let regions = regions.filter(|_| has_update && settings.ocr).zip(gray.as_ref());
        let regions = regions.map(|(regions, gray)| regions::pack(regions, gray));
        self.seen = Some(LastWindow {
            place,
            gray,
            fingerprint,
            text_is_current: change.is_none() || exposed.is_empty() && !focus.is_browser(),
            view,
        });
        has_update.then_some(Content { exposed, regions, screenshot })
    }

    /// Returns the window's pixels. A browser's picture is cropped to the page, because its tabs
    /// name other pages.
    fn picture(&mut self, focus: &Focus) -> Option<Picture> {
        let picture = self.probe.picture(focus);
        self.failed_pictures =
            if picture.is_ok() { 0 } else { self.failed_pictures.saturating_add(1) };
        // Only repeated failures are logged. A single one means only that a window moved or closed.
        if let (Err(failure), 3) = (&picture, self.failed_pictures) {
            tracing::warn!("no screenshots and no OCR: {failure}");
        }
        let picture = picture.ok()?;
        match focus.page {
            Some((window, page)) => Some(picture.crop(page.within(window, picture.rect())?)),
            None => Some(picture),
        }
    }

    /// Blacks out the pixels that changed while the text was being read, because the check for
    /// secrets in that text does not cover them. Returns `None` if half of the picture or more
    /// changed.
    fn black_out_changes(
        &mut self,
        mut picture: Picture,
        gray: &Gray,
        focus: &Focus,
    ) -> Option<Picture> {
        if self.probe.repainted(focus)
            && let Some(moved) = self.picture(focus)?.gray().change_from(gray)
        {
            picture.black_out(moved);
            return (moved.area() * 2 < picture.rect().area()).then_some(picture);
        }
        Some(picture)
    }

    fn fingerprint(&self, value: impl Hash) -> u64 {
        self.hasher.hash_one(value)
    }

    /// Returns the app and the text of a copy that was made since the last call, if it may be
    /// recorded.
    pub fn copy(&mut self, policy: &Policy) -> Option<(String, String)> {
        let copied = self.probe.copied().filter(|_| policy.settings.clipboard)?;
        let focus = self.focus().ok().flatten();
        let mut text = self.probe.clipboard().ok()??;
        // A repeated text is ignored, because a clipboard manager offers a password again after its
        // source has closed, while any window may have the focus.
        let fingerprint = self.fingerprint(&text);
        let repeated = self.copied.replace(fingerprint) == Some(fingerprint);
        let (Copied::Here { by }, Some(focus)) = (copied, focus) else { return None };
        let owner = Window {
            app: by.as_deref().unwrap_or_default(),
            private: Some(false),
            ..Window::default()
        };
        let allowed = policy.rules.decision(&focus.window()) == Decision::Record
            && policy.rules.decision(&owner) != Decision::Skip
            && self.hidden != Some(focus.id)
            && !self.probe.presence().locked;
        if text.len() > MAX_CLIPBOARD_BYTES {
            // The text is cut between words, because half of a secret would not be recognised and
            // masked.
            let head = &text[..text.floor_char_boundary(MAX_CLIPBOARD_BYTES)];
            text.truncate(head.rfind(|c: char| !c.is_ascii_graphic()).unwrap_or(0));
        }
        (allowed && !repeated && !text.trim().is_empty()).then_some((focus.app, text))
    }
}

fn window(focus: Focus, content: Option<Content>) -> Observation<Option<Content>> {
    let app = if focus.app.is_empty() { "unknown".into() } else { focus.app };
    Observation::Window { app, title: focus.title, url: focus.url, content }
}

/// Returns whether the window draws far more text than it exposes. This happens if an app exposes
/// its menus but paints its content.
fn exposes_too_little(exposed: &str, regions: &[Region]) -> bool {
    // This counts bytes rather than characters, since characters with more bytes are usually wider
    // too.
    exposed.is_empty() || exposed.len() * 3 + 150 < regions::capacity(regions)
}

#[cfg(test)]
pub(crate) mod tests;
