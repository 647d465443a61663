//! Remembers a browser of which only the name could be recorded. `doctor` is run from a terminal,
//! when that browser is no longer in front to be tried.

use crate::home::{Home, HomeFile};
use crate::sources::screen::{CaptureError, Observation};

/// How to let a browser tell whether a window is private, and its address.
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

/// The browser that was last held back, unless it has been recorded in full since.
pub(super) fn last(home: &Home) -> Option<String> {
    std::fs::read_to_string(home.path(HomeFile::UnverifiedBrowser)).ok()
}

/// Keeps [`last`] up to date, and tells the user when it changes.
pub(super) fn note<C>(home: &Home, observation: &Observation<C>) {
    let Observation::Window { app, title, url, .. } = observation else { return };
    if crate::privacy::browser(app, "").is_none() {
        return;
    }
    let (unverified, known) = (title.is_empty() && url.is_none(), last(home).as_ref() == Some(app));
    // The note is only a hint, so failing to keep it stops nothing.
    if unverified && !known {
        tracing::warn!("{}", failure(app));
        let _ = home.replace(HomeFile::UnverifiedBrowser, app.as_bytes());
    } else if !unverified && known {
        let _ = home.remove(HomeFile::UnverifiedBrowser);
    }
}
