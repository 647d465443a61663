//! macOS: windows and text from the accessibility API, pixels from xcap, and AppleScript for what a
//! browser tells in no other way.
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

/// How long an address from AppleScript is trusted while the title stays, and a refusal remembered.
const SCRIPT_EVERY: Duration = Duration::from_secs(60);
/// The most apps and windows remembered.
const REMEMBERED: usize = 256;

struct Mac {
    system: Element,
    /// Name and bundle id, by process.
    apps: HashMap<i32, (String, String)>,
    /// The root of the last focus's text, and the bounds of what is shown.
    root: Option<(Node, Rect)>,
    /// The last browser window, its title then, and its page.
    page: Option<(Element, String, Element)>,
    /// What AppleScript said of each window, under which title, and when.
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
    /// `NSWorkspace` would tell too, but goes stale in a process without a run loop. Electron apps
    /// that have not been woken are missing from the system's answer, and are found by their window.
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
            // A page is as long as its content; its parent is the part on show.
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

    /// Safari marks a private window only by words after the page's title. The English ones are
    /// known and looked for later; in any language, a title that ends with the page's has none.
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

    /// A window stays private or not for life, so only a missing address is asked for again.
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
        // The answer is about whichever window was in front by then.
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
        // A process id is soon used again, but hardly while its app still has windows.
        self.apps.retain(|pid, _| windows.iter().any(|window| window.pid == *pid));
        let (name, bundle_id) = self.apps.entry(pid).or_insert_with(|| {
            // Chromium builds its tree once its role is asked for, and Electron once this is set.
            // `AXEnhancedUserInterface` would do for both, but disturbs window managers.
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
        // The public API links the two views of a window only by owner and place; of equals, the front one has the focus.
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
        // Asking a browser that is not running would start it.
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
