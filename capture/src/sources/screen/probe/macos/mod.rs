//! Implements the probe for macOS. The focused window and its text come from the accessibility API,
//! and pixels come from xcap. AppleScript supplies what a browser reports in no other way.
//!
//! May use: `copies`, `tree`, `xcap`.
#![expect(unsafe_code, reason = "the accessibility API is C")]

mod desktop;
mod element;
mod script;

use std::collections::HashMap;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::time::{Duration, Instant};

use super::copies::CopyDetector;
use super::{Copied, Focus, Presence, Probe, Text, tree, xcap};
use crate::sources::screen::picture::{Picture, Rect};
use crate::sources::screen::{CaptureError, Check};
use element::{Element, Node, Within};
use script::Front;

/// A URL from AppleScript is trusted for this long while the title stays the same. A refusal is
/// remembered for the same time.
const SCRIPT_EVERY: Duration = Duration::from_secs(60);
/// The caches of apps and windows are cleared when they hold more entries than this.
const REMEMBERED: usize = 256;

struct Mac {
    system: Element,
    /// The name and bundle id of each app, by process id.
    apps: HashMap<i32, (String, String)>,
    /// The node at which the text of the last focused window starts, and the bounds of its visible
    /// area.
    root: Option<(Node, Rect)>,
    /// The last browser window, its title at that time, and its page.
    page: Option<(Element, String, Element)>,
    /// AppleScript's answer for each window, with the window's title and the time of the answer.
    scripted: HashMap<u64, (Front, String, Instant)>,
    copies: CopyDetector,
}

pub(crate) fn connect() -> Result<Box<dyn Probe>, CaptureError> {
    let outside = || {
        CaptureError::new(
            "there is no display: this is not a graphical session",
            "run Chronicle from the Mac's own desktop, not over SSH",
        )
    };
    desktop::presence().ok_or_else(outside)?;
    let (apps, scripted) = (HashMap::new(), HashMap::new());
    Ok(Box::new(Mac {
        system: Element::system(),
        apps,
        root: None,
        page: None,
        scripted,
        copies: CopyDetector::default(),
    }))
}

impl Mac {
    /// Returns the app that has the focus. `NSWorkspace` is not used, because it goes stale in a
    /// process without a run loop. The system's answer omits Electron apps that have not been
    /// woken, so those are found by their window.
    fn front_app(&self) -> Option<Element> {
        self.system.element("AXFocusedApplication").ok().flatten().or_else(|| {
            let app =
                Element::app(desktop::windows().into_iter().find(|window| window.ordinary)?.pid);
            (app.flag("AXFrontmost").ok().flatten() != Some(false)).then_some(app)
        })
    }

    fn describe_browser(&mut self, focus: &mut Focus, window: &Element, bounds: Rect) {
        focus.accessible_title = Some(focus.title.clone()).filter(|title| !title.is_empty());
        let address = |page: &Element| page.string("AXURL").ok().flatten();
        let known = self.page.take().filter(|(known, title, page)| {
            known == window && *title == focus.title && address(page).is_some()
        });
        let page = known.map(|(.., page)| page).or_else(|| {
            let pages =
                tree::pages(&Within(bounds), Node { element: window.clone(), in_page: false });
            pages
                .into_iter()
                .map(|page| page.element)
                .max_by_key(|page| page.bounds().ok().flatten().map_or(0, Rect::area))
        });
        self.root = None;
        if let Some(page) = page {
            focus.url = address(&page);
            // A page is as tall as its content, and its parent gives the visible part.
            let viewport =
                page.element("AXParent").ok().flatten().and_then(|parent| parent.bounds().ok()?);
            let shown = page
                .bounds()
                .ok()
                .flatten()
                .and_then(|whole| whole.intersection(viewport.unwrap_or(bounds)));
            focus.page = shown.map(|shown| (bounds, shown));
            self.root =
                Some((Node { element: page.clone(), in_page: true }, shown.unwrap_or(bounds)));
            self.page = Some((window.clone(), focus.title.clone(), page));
        }
        if focus.app_id.starts_with("com.apple.Safari") {
            focus.private = self.safari_is_public(&focus.title).then_some(false);
            if focus.url.is_some() {
                return;
            }
        }
        let front = self.script(focus);
        focus.private = focus.private.or(front.private);
        focus.url = focus.url.take().or(front.url);
    }

    /// Returns whether a Safari window can be treated as not private. Safari marks a private window
    /// only by adding words after the page's title. The privacy rules look for the English words
    /// later. In any other language, the window's title must end with the page's title.
    fn safari_is_public(&self, title: &str) -> bool {
        let page_title = self.page.as_ref().and_then(|(.., page)| {
            ["AXTitle", "AXDescription"]
                .into_iter()
                .filter_map(|name| page.string(name).ok()?)
                .find(|text| !text.is_empty())
        });
        let english = sys_locale::get_locale().is_some_and(|locale| locale.starts_with("en"));
        !title.is_empty()
            && (english || page_title.is_some_and(|page_title| title.ends_with(&page_title)))
    }

    /// Asks the browser through AppleScript, or returns the cached answer. Whether a window is
    /// private never changes, so the browser is asked again only for a missing URL or after a
    /// refusal.
    fn script(&mut self, focus: &Focus) -> Front {
        if let Some((front, title, at)) = self.scripted.get(&focus.id) {
            let fresh = at.elapsed() < SCRIPT_EVERY;
            let refused = front.private.is_none() && front.url.is_none();
            let complete =
                front.private == Some(true) || (front.private.is_some() && focus.url.is_some());
            if complete || (fresh && (refused || *title == focus.title)) {
                return front.clone();
            }
        }
        let front = script::ask(&focus.app_id).and_then(Result::ok).unwrap_or_default();
        // The answer describes whichever window was in front by then, so it is discarded if that is
        // another window.
        if desktop::windows()
            .iter()
            .find(|window| window.ordinary)
            .is_none_or(|window| u64::from(window.id) != focus.id)
        {
            return Front::default();
        }
        self.scripted.insert(focus.id, (front.clone(), focus.title.clone(), Instant::now()));
        front
    }
}

impl Probe for Mac {
    fn prepare(&mut self) {
        static ASKED: std::sync::Once = std::sync::Once::new();
        ASKED.call_once(desktop::ask_for_permissions);
    }

    fn presence(&mut self) -> Presence {
        desktop::presence().unwrap_or(Presence { idle: None, locked: true })
    }

    fn focus(&mut self) -> Result<Option<Focus>, CaptureError> {
        desktop::may_read_windows()?;
        if self.apps.len() + self.scripted.len() > REMEMBERED {
            (self.apps, self.scripted) = Default::default();
        }
        self.root = None;
        let Some((pid, app)) = self.front_app().and_then(|app| Some((app.pid()?, app))) else {
            return Ok(None);
        };
        let windows = desktop::windows();
        // Process ids are reused quickly, so an app is cached only while it has windows.
        self.apps.retain(|pid, _| windows.iter().any(|window| window.pid == *pid));
        let (name, bundle_id) = self.apps.entry(pid).or_insert_with(|| {
            // Chromium builds its tree when its role is requested, and Electron does when
            // `AXManualAccessibility` is set. `AXEnhancedUserInterface` would work for both, but it
            // disturbs window managers.
            let _ = app.string("AXRole");
            app.turn_on("AXManualAccessibility");
            desktop::app(pid)
        });
        let mut focus = Focus {
            id: (pid as u64) << 32,
            pid: Some(pid as u32),
            app: name.clone(),
            app_id: bundle_id.clone(),
            ..Focus::default()
        };
        let Ok(Some(window)) = app.element("AXFocusedWindow") else { return Ok(Some(focus)) };
        let (Ok(title), Ok(Some(bounds))) = (window.string("AXTitle"), window.bounds()) else {
            return Ok(Some(focus));
        };
        focus.title = title.unwrap_or_default();
        // The public API can match an accessibility window to the window server's only by its owner
        // and bounds. If several match, the front one has the focus.
        let same_place = |other: Rect| {
            other.grown(2).intersection(bounds) == Some(bounds)
                && bounds.grown(2).intersection(other) == Some(other)
        };
        focus.id = windows
            .iter()
            .find(|window| window.pid == pid && same_place(window.bounds))
            .map_or(focus.id, |window| window.id.into());
        self.root = Some((Node { element: window.clone(), in_page: false }, bounds));
        if focus.is_browser() {
            self.describe_browser(&mut focus, &window, bounds);
        }
        Ok(Some(focus))
    }

    fn picture(&mut self, focus: &Focus) -> Result<Picture, CaptureError> {
        desktop::may_read_pixels()?;
        let id = u32::try_from(focus.id).map_err(|_| "the app shows no window".to_owned());
        id.and_then(xcap::picture).map_err(|error| {
            CaptureError::new(
                format!("cannot read the window's pixels: {error}"),
                "try another window",
            )
        })
    }

    fn text(&mut self, _: &Focus) -> Result<Text, CaptureError> {
        Ok(self
            .root
            .clone()
            .map(|(root, shown)| tree::text(&Within(shown), root))
            .unwrap_or_default())
    }

    fn copied(&mut self) -> Option<Copied> {
        let serial = desktop::clipboard_serial();
        let app = self.front_app();
        let window = app.as_ref().and_then(|app| app.element("AXFocusedWindow").ok()?);
        self.copies.observe(
            BuildHasherDefault::<DefaultHasher>::new()
                .hash_one((app.and_then(|app| app.pid()), window)),
            serial,
        )
    }

    fn clipboard(&mut self) -> Result<Option<String>, CaptureError> {
        Ok(desktop::clipboard())
    }

    fn checks(&mut self) -> Vec<Check> {
        self.prepare();
        let granted = |()| "granted".to_owned();
        let mut checks = vec![
            Check::required("accessibility", desktop::may_read_windows().map(granted)),
            Check::optional("screen recording", desktop::may_read_pixels().map(granted)),
        ];
        // Only running browsers are asked, because asking any other would start it.
        let open: HashMap<_, _> = desktop::windows()
            .iter()
            .map(|window| desktop::app(window.pid))
            .map(|(name, id)| (id, name))
            .collect();
        for (id, name) in script::browsers().filter_map(|id| open.get_key_value(id)) {
            let answer = script::ask(id).transpose().map_err(|failure| CaptureError {
                cause: format!("{name}: {}", failure.cause),
                ..failure
            });
            checks
                .push(Check::optional("automation", answer.map(|_| format!("granted for {name}"))));
        }
        checks
    }
}
