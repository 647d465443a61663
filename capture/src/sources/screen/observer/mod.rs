//! Takes one sample through a probe: decides first, then reads as little as it can.

use std::hash::{BuildHasher, Hash, RandomState};
use std::time::{Duration, Instant};

use super::calls::is_call;
use super::ocr::pieces::{self, Piece};
use super::picture::{Gray, Picture, Screenshot};
use super::probe::{Copied, Focus, Probe, Text};
use super::{CaptureError, Observation};
use crate::home::settings::Settings;
use crate::privacy::{Rules, Verdict, Window, is_lock_screen};

/// Screenshots are paid for from an allowance that grows by this much a sample: at the default
/// interval, 52 MB in eight hours.
const IMAGE_BYTES_PER_SAMPLE: i64 = 9_000;
/// What may be saved up, so that a short demonstration has a picture of every step.
const IMAGE_BYTES_SAVED: i64 = 1_000_000;
/// The least that a screenshot costs, for the CPU that encoding it takes.
const IMAGE_BYTES_LEAST: i64 = 25_000;
/// How long an accessibility tree may lag behind the pixels.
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
    /// Set if the app exposes too little, so that the pixels must be read.
    pub pieces: Option<Vec<Piece>>,
    /// With `pieces`, still to be cleared of secrets; without, known to show none.
    pub screenshot: Option<Screenshot>,
}

/// The last window read, to tell whether it changed.
struct Seen {
    place: (u64, Option<String>),
    gray: Option<Gray>,
    fingerprint: u64,
    /// Its text has been read again since its pixels last changed.
    settled: bool,
}

pub(crate) struct Observer {
    probe: Box<dyn Probe>,
    /// Someone started the recording, so nobody has been idle for longer than since then.
    started: Instant,
    seen: Option<Seen>,
    /// The window of the last sample, if it was kept out.
    hidden: Option<u64>,
    /// The fingerprint of the last copied text, recorded or not.
    copied: Option<u64>,
    image_bytes: i64,
    hasher: RandomState,
    /// In a row.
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
            image_bytes: IMAGE_BYTES_SAVED,
            hasher: RandomState::new(),
            failed_pictures: 0,
        }
    }

    pub fn probe(&mut self) -> &mut dyn Probe {
        &mut *self.probe
    }

    /// One sample. A window's content is `None` if it is as it was in the last one.
    pub fn look(&mut self, policy: &Policy) -> Result<Observation<Option<Content>>, CaptureError> {
        self.image_bytes = (self.image_bytes + IMAGE_BYTES_PER_SAMPLE).min(IMAGE_BYTES_SAVED);
        let mut seen = self.seen.take();
        let presence = self.probe.presence();
        if presence.locked {
            return Ok(Observation::Away);
        }
        let threshold = policy.settings.idle_threshold;
        let idle = threshold > 0.0
            && presence
                .idle
                .is_some_and(|idle| idle.min(self.started.elapsed()).as_secs_f64() >= threshold);
        let mut front = self.probe.focus()?;
        let mut first_try = true;
        loop {
            let Some(focus) = front else {
                return Ok(if idle { Observation::Away } else { Observation::Hidden });
            };
            if is_lock_screen(&focus.app, &focus.app_id) || (idle && !is_call(&focus)) {
                return Ok(Observation::Away);
            }
            let verdict = policy.rules.verdict(&focus.window());
            self.hidden = (verdict != Verdict::Record).then_some(focus.id);
            let content = match verdict {
                Verdict::Skip => return Ok(Observation::Hidden),
                // A browser that told its state a moment ago may only be between two titles.
                Verdict::AppOnly if seen.take().is_some_and(|seen| seen.place.0 == focus.id) => {
                    std::thread::sleep(TREE_LAG);
                    front = self.probe.focus()?;
                    continue;
                }
                Verdict::AppOnly => {
                    return Ok(window(
                        Focus { app: focus.app, ..Focus::default() },
                        Some(Content::default()),
                    ));
                }
                Verdict::Record => self.read(&focus, seen.take(), policy),
            };
            if content.is_none() {
                return Ok(window(focus, None));
            }
            // Reading takes time, in which another tab or window may have come to the front.
            front = self.probe.focus()?;
            let stayed = front.as_ref().is_some_and(|now| {
                // Some titles, with a spinner or a clock, never hold still.
                (now.id, &now.url) == (focus.id, &focus.url)
                    && (now.title == focus.title || !first_try)
                    && policy.rules.verdict(&now.window()) == Verdict::Record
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

    fn read(&mut self, focus: &Focus, seen: Option<Seen>, policy: &Policy) -> Option<Content> {
        let Policy { settings, rules } = policy;
        let place = (focus.id, focus.url.clone());
        let seen = seen.filter(|seen| seen.place == place);
        let settled = seen.as_ref().is_some_and(|seen| seen.settled && seen.gray.is_some());
        if settled && !self.probe.repainted(focus) {
            self.seen = seen;
            return None;
        }
        let picture = if settings.screenshots || settings.ocr { self.picture(focus) } else { None };
        let gray = picture.as_ref().map(Picture::gray);
        let change = match (&gray, seen.as_ref().and_then(|seen| seen.gray.as_ref())) {
            (Some(now), Some(before)) => now.change_from(before),
            (now, _) => now.as_ref().map(Gray::rect),
        };
        if settled && gray.is_some() && change.is_none() {
            self.seen = seen;
            return None;
        }

        // The first picture of a window matters most, so later ones leave half of the allowance.
        let affordable = self.image_bytes > if seen.is_some() { IMAGE_BYTES_SAVED / 2 } else { 0 };
        let picture = picture.filter(|_| settings.screenshots && affordable);
        let last_fingerprint = seen.map(|seen| seen.fingerprint);
        if picture.is_some() && change.is_some() {
            std::thread::sleep(TREE_LAG);
        }
        let Text { text: exposed, partial } = self.probe.text(focus).unwrap_or_default();
        let pieces = gray.as_ref().map(pieces::cut);
        let pieces = pieces.filter(|pieces| partial || exposes_too_little(&exposed, pieces));
        let ids: Vec<u128> = pieces.iter().flatten().map(|piece| piece.id).collect();
        let fingerprint = self.fingerprint((&exposed, ids));
        let redrawn = change
            .zip(gray.as_ref())
            .is_some_and(|(change, gray)| change.area() * 4 > gray.rect().area());
        let is_new = last_fingerprint != Some(fingerprint);

        let has_secret = |text: &str| !rules.secrets(text, false).is_empty();
        // A browser's picture is of the page alone, without its title and address bar.
        let frame_has_secret = focus.page.is_none()
            && (has_secret(&focus.title) || focus.url.as_deref().is_some_and(has_secret));
        let checkable = pieces.is_none() || settings.ocr || !rules.masks();
        let picture = picture.filter(|_| {
            (is_new || redrawn) && checkable && !frame_has_secret && !has_secret(&exposed)
        });
        let picture = match (picture, &gray) {
            (Some(picture), Some(gray)) if pieces.is_none() && rules.masks() => {
                self.unmoved(picture, gray, focus)
            }
            (picture, _) => picture,
        };
        let screenshot = picture.and_then(|picture| Screenshot::new(&picture));
        self.image_bytes -=
            screenshot.as_ref().map_or(0, |shot| (shot.webp.len() as i64).max(IMAGE_BYTES_LEAST));
        let is_told = is_new || screenshot.is_some();
        let pieces = pieces.filter(|_| is_told && settings.ocr).zip(gray.as_ref());
        let pieces = pieces.map(|(pieces, gray)| pieces::pack(pieces, gray));
        self.seen = Some(Seen {
            place,
            gray,
            fingerprint,
            settled: change.is_none() || exposed.is_empty() && !focus.is_browser(),
        });
        is_told.then_some(Content { exposed, pieces, screenshot })
    }

    /// The window's pixels; of a browser only the page, as its tabs name other pages.
    fn picture(&mut self, focus: &Focus) -> Option<Picture> {
        let picture = self.probe.picture(focus);
        self.failed_pictures =
            if picture.is_ok() { 0 } else { self.failed_pictures.saturating_add(1) };
        // One failure is only a window that moved or closed.
        if let (Err(failure), 3) = (&picture, self.failed_pictures) {
            tracing::warn!("no screenshots and no OCR: {failure}");
        }
        let picture = picture.ok()?;
        match focus.page {
            Some((window, page)) => Some(picture.crop(page.within(window, picture.rect())?)),
            None => Some(picture),
        }
    }

    /// The exposed text vouches only for pixels that stood still while it was read.
    fn unmoved(&mut self, mut picture: Picture, gray: &Gray, focus: &Focus) -> Option<Picture> {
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

    /// The app and the text of a copy made since the last call, if it may be recorded.
    pub fn copy(&mut self, policy: &Policy) -> Option<(String, String)> {
        let copied = self.probe.copied().filter(|_| policy.settings.clipboard)?;
        let focus = self.probe.focus().ok().flatten();
        let mut text = self.probe.clipboard().ok()??;
        // Clipboard managers offer a password again after its source has gone, from anywhere.
        let fingerprint = self.fingerprint(&text);
        let repeated = self.copied.replace(fingerprint) == Some(fingerprint);
        let (Copied::Here { by }, Some(focus)) = (copied, focus) else { return None };
        let owner = Window {
            app: by.as_deref().unwrap_or_default(),
            private: Some(false),
            ..Window::default()
        };
        let allowed = policy.rules.verdict(&focus.window()) == Verdict::Record
            && policy.rules.verdict(&owner) != Verdict::Skip
            && self.hidden != Some(focus.id)
            && !self.probe.presence().locked;
        if text.len() > MAX_CLIPBOARD_BYTES {
            // Half of a secret would not be recognised, so the cut is made between words.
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

/// Whether far more is drawn than exposed, as by an app that exposes its menus but paints its content.
fn exposes_too_little(exposed: &str, pieces: &[Piece]) -> bool {
    // Bytes rather than characters, since those that take more bytes are mostly wider too.
    exposed.is_empty() || exposed.len() * 3 + 150 < pieces::capacity(pieces)
}

#[cfg(test)]
pub(crate) mod tests;
