//! Implements the probe for Windows. The focused window comes from Win32, its text from UI
//! Automation, and its pixels from xcap.
//!
//! May use: `copies`, `tree`, `xcap`.
#![expect(unsafe_code, reason = "Win32 and COM are C")]

mod automation;
mod desktop;

use std::collections::HashMap;

use windows::Win32::Foundation::HWND;

use super::copies::CopyDetector;
use super::tree::{self, Tree};
use super::{Copied, Focus, Presence, Probe, Text, xcap};
use crate::sources::screen::picture::Picture;
use crate::sources::screen::{CaptureError, Check};
use automation::{Automation, Node};

struct Windows {
    automation: Result<Automation, CaptureError>,
    /// The display name of each program, by its file name.
    names: HashMap<String, String>,
    /// The last browser window, its title at that time, and its page.
    page: Option<(u64, String, Node)>,
    copies: CopyDetector,
}

pub(crate) fn connect() -> Result<Box<dyn Probe>, CaptureError> {
    if !desktop::has_screen() {
        return Err(CaptureError::new(
            "there is no display: this is a service's session",
            "run Chronicle from your own desktop",
        ));
    }
    desktop::use_real_pixels();
    let automation = Automation::new().map_err(|error| {
        CaptureError::new(format!("UI Automation did not start: {error}"), "sign out and in again")
    });
    Ok(Box::new(Windows {
        automation,
        names: HashMap::new(),
        page: None,
        copies: CopyDetector::default(),
    }))
}

fn handle(focus: &Focus) -> HWND {
    HWND(focus.id as usize as *mut _)
}

impl Windows {
    fn describe_browser(&mut self, focus: &mut Focus) -> Option<()> {
        let known = self.page.take().filter(|(id, title, page)| {
            (*id, title) == (focus.id, &focus.title) && page.bounds().is_some()
        });
        let automation = self.automation.as_ref().ok()?;
        let window = automation.window(handle(focus))?;
        // The window's own name is its ordinary title. The mark of a private window is in the name
        // of this pane.
        let pane = automation
            .children(&window)
            .ok()?
            .into_iter()
            .find(|child| child.class().ends_with("BrowserRootView"));
        focus.accessible_title = pane.map(|pane| pane.name()).filter(|name| !name.is_empty());
        let page = known.map(|(.., page)| page).or_else(|| {
            let pages =
                tree::pages(automation, window).into_iter().filter(|page| page.url().is_some());
            pages.max_by_key(|page| page.bounds().map_or(0, |bounds| bounds.area()))
        })?;
        focus.url = page.url();
        focus.page = desktop::bounds(handle(focus)).zip(page.bounds());
        self.page = Some((focus.id, focus.title.clone(), page));
        Some(())
    }
}

impl Probe for Windows {
    fn presence(&mut self) -> Presence {
        desktop::presence()
    }

    /// Reports no window if its program cannot be identified, since that program may be excluded.
    fn focus(&mut self) -> Result<Option<Focus>, CaptureError> {
        let Some(window) = desktop::foreground() else { return Ok(None) };
        let inner = desktop::store_app_in(window);
        let owner = desktop::owner(inner.unwrap_or(window));
        let Some((pid, program)) =
            owner.filter(|(_, program)| !program.eq_ignore_ascii_case("ApplicationFrameHost.exe"))
        else {
            return Ok(None);
        };
        let id = window.0 as usize as u64;
        let app = self.names.entry(program.clone()).or_insert_with(|| {
            let described = inner.is_none().then(|| xcap::app_name(id as u32)).flatten();
            described.unwrap_or_else(|| {
                program.rsplit_once('.').map_or(&*program, |(stem, _)| stem).to_owned()
            })
        });
        let mut focus = Focus {
            id,
            pid: Some(pid),
            app: app.clone(),
            app_id: program,
            title: desktop::title(window),
            ..Focus::default()
        };
        if focus.is_browser() && !desktop::is_hung(window) {
            self.describe_browser(&mut focus);
        }
        Ok(Some(focus))
    }

    /// Skips a window that hangs. Capturing asks the window to paint itself, and a hung one would
    /// never finish.
    fn picture(&mut self, focus: &Focus) -> Result<Picture, CaptureError> {
        let picture = if desktop::is_hung(handle(focus)) {
            Err("it does not respond".into())
        } else {
            xcap::picture(focus.id as u32)
        };
        picture.map_err(|error| {
            CaptureError::new(
                format!("cannot read the window's pixels: {error}"),
                "try a window that is not run as administrator",
            )
        })
    }

    fn text(&mut self, focus: &Focus) -> Result<Text, CaptureError> {
        let automation = self.automation.as_ref().map_err(CaptureError::clone)?;
        let root = if desktop::is_hung(handle(focus)) {
            None
        } else if focus.is_browser() {
            self.page.as_ref().map(|(.., page)| page.clone())
        } else {
            automation.window(handle(focus))
        };
        Ok(root.map(|root| tree::text(automation, root)).unwrap_or_default())
    }

    fn copied(&mut self) -> Option<Copied> {
        let serial = desktop::clipboard_serial();
        Some(
            match self.copies.observe(
                desktop::foreground().map_or(0, |window| window.0 as usize as u64),
                serial,
            )? {
                Copied::Here { .. } => Copied::Here { by: desktop::clipboard_owner() },
                Copied::Elsewhere => Copied::Elsewhere,
            },
        )
    }

    fn clipboard(&mut self) -> Result<Option<String>, CaptureError> {
        let serial = desktop::clipboard_serial();
        if desktop::clipboard_is_secret() {
            return Ok(None);
        }
        match arboard::Clipboard::new().and_then(|mut clipboard| clipboard.get_text()) {
            Ok(text) => Ok((desktop::clipboard_serial() == serial).then_some(text)),
            Err(arboard::Error::ContentNotAvailable) => Ok(None),
            Err(error) => Err(CaptureError::new(
                format!("cannot read the clipboard: {error}"),
                "close the program that holds it open",
            )),
        }
    }

    fn checks(&mut self) -> Vec<Check> {
        vec![Check::optional(
            "accessibility",
            self.automation.as_ref().map(|_| "UI Automation".into()).map_err(CaptureError::clone),
        )]
    }
}
