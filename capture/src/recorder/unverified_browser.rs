//! Remembers a browser for which only the app's name could be recorded. `doctor` needs this because
//! it runs in a terminal, when the browser no longer has the focus and cannot be checked.

use crate::home::{Home, HomeFile};
use crate::sources::screen::{CaptureError, Observation};

/// Tells the user how to make a browser report its URL and whether a window is private.
pub(super) const BROWSER_FIX: &str = if cfg!(target_os = "linux") {
    "restart the browser with ACCESSIBILITY_ENABLED=1 in its environment, or after a recording has begun"
} else if cfg!(target_os = "macos") {
    "allow it under System Settings > Privacy & Security > Automation"
} else {
    "use Chrome, Edge, Brave or Firefox"
};

pub(super) fn failure(app: &str) -> CaptureError {
    CaptureError::new(
        format!(
            "{app} does not tell whether its window is private, or which site it shows, so only its name and time are recorded"
        ),
        format!(
            "{BROWSER_FIX}; or accept the risk with `chronicle config record_unverified_browsers on`"
        ),
    )
}

/// Returns the last browser for which only the name was recorded, unless it has been recorded in
/// full since.
pub(super) fn last(home: &Home) -> Option<String> {
    String::from_utf8(home.read(HomeFile::UnverifiedBrowser).ok()??).ok()
}

/// Keeps [`last`] up to date, and tells the user when it changes.
pub(super) fn note<C>(home: &Home, observation: &Observation<C>) {
    let Observation::Window { app, title, url, .. } = observation else { return };
    if crate::privacy::browser(app, "").is_none() {
        return;
    }
    let (unverified, known) = (title.is_empty() && url.is_none(), last(home).as_ref() == Some(app));
    // The file is only a hint, so a failure to write or remove it is ignored.
    if unverified && !known {
        tracing::warn!("{}", failure(app));
        let _ = home.replace(HomeFile::UnverifiedBrowser, app.as_bytes());
    } else if !unverified && known {
        let _ = home.remove(HomeFile::UnverifiedBrowser);
    }
}
