//! The one interface to an operating system's screen. A probe only observes: it decides nothing,
//! stores nothing and hooks no input.

#[cfg(target_os = "linux")]
#[path = "linux/mod.rs"]
mod system;
#[cfg(target_os = "macos")]
#[path = "macos/mod.rs"]
mod system;
#[cfg(windows)]
#[path = "windows/mod.rs"]
mod system;

#[cfg(any(test, not(target_os = "linux")))]
mod copies;
mod tree;
#[cfg(any(not(target_os = "linux"), feature = "xcap"))]
mod xcap;

use std::time::Duration;

use super::picture::{Picture, Rect};
use super::{CaptureError, Check};
use crate::privacy::Window;
pub(crate) use system::connect;
pub(crate) use tree::Text;

/// The window in front, with all that is needed to decide whether it may be read.
#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct Focus {
    /// Tells this window from the others that are open.
    pub id: u64,
    pub pid: Option<u32>,
    /// The app as people call it.
    pub app: String,
    /// Bundle id, executable or window class.
    pub app_id: String,
    pub title: String,
    /// Read for browsers only, as are the fields below.
    pub accessible_title: Option<String>,
    pub url: Option<String>,
    /// Set where the system says outright whether the window is private.
    pub private: Option<bool>,
    /// The bounds of the window and of the web page in it, in the same units.
    pub page: Option<(Rect, Rect)>,
}

impl Focus {
    pub fn window(&self) -> Window<'_> {
        Window {
            app: &self.app,
            app_id: &self.app_id,
            title: &self.title,
            accessible_title: self.accessible_title.as_deref(),
            url: self.url.as_deref(),
            private: self.private,
        }
    }

    pub fn is_browser(&self) -> bool {
        crate::privacy::browser(&self.app, &self.app_id).is_some()
    }
}

/// Whether anyone is at the machine.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(crate) struct Presence {
    /// The time since the last input, if the system tells.
    pub idle: Option<Duration>,
    pub locked: bool,
}

/// Where a new entry on the clipboard came from.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum Copied {
    /// While the window now in front was in front. `by` is the program that owns it, if known.
    Here { by: Option<String> },
    /// The focus has moved, so it may have come from anywhere.
    Elsewhere,
}

pub(crate) trait Probe {
    /// Asks the system for what recording needs. Unlike connecting, this may show a prompt.
    fn prepare(&mut self) {}

    fn presence(&mut self) -> Presence;

    /// `None` if no window has the focus. A failure means that this probe is of no more use.
    fn focus(&mut self) -> Result<Option<Focus>, CaptureError>;

    /// False only if the window has surely not been drawn to since its last picture.
    fn repainted(&mut self, _: &Focus) -> bool {
        true
    }

    /// The pixels of this window, and of no other.
    fn picture(&mut self, focus: &Focus) -> Result<Picture, CaptureError>;

    /// The visible text that the window exposes; in a browser, that of the page.
    fn text(&mut self, focus: &Focus) -> Result<Text, CaptureError>;

    /// Whether the clipboard changed since the last call. It is called twice a second.
    fn copied(&mut self) -> Option<Copied>;

    /// The clipboard's text; `None` if it holds none, or its source marked it as a secret.
    fn clipboard(&mut self) -> Result<Option<String>, CaptureError>;

    /// What `doctor` should say of this system in particular.
    fn checks(&mut self) -> Vec<Check>;
}
