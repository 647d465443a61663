//! Asks a browser through AppleScript for what its accessibility tree does not report. This needs a
//! new process and the Automation permission, so it is done once per window rather than once per
//! sample.

use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use crate::sources::screen::CaptureError;

const TIMEOUT: Duration = Duration::from_secs(4);
/// This is Apple's error code for an event that the user has not allowed.
const NOT_PERMITTED: &str = "-1743";

/// Each entry has a bundle id, the AppleScript term for the front tab, and an expression that says
/// whether the window is private. Safari has no such expression.
const BROWSERS: [(&str, &str, &str); 8] = [
    ("com.apple.Safari", "current tab", "\"\""),
    ("com.google.Chrome", "active tab", CHROMIUM_MODE),
    ("org.chromium.Chromium", "active tab", CHROMIUM_MODE),
    ("company.thebrowser.Browser", "active tab", "incognito of front window"),
    ("com.brave.Browser", "active tab", CHROMIUM_MODE),
    ("com.microsoft.edgemac", "active tab", CHROMIUM_MODE),
    ("com.vivaldi.Vivaldi", "active tab", CHROMIUM_MODE),
    ("com.operasoftware.Opera", "active tab", CHROMIUM_MODE),
];
const CHROMIUM_MODE: &str = "(mode of front window) is not \"normal\"";

/// A browser's front window.
#[derive(Debug, Clone, Default)]
pub(super) struct Front {
    pub private: Option<bool>,
    pub url: Option<String>,
}

/// Returns the bundle ids of the browsers that can be asked.
pub(super) fn browsers() -> impl Iterator<Item = &'static str> {
    BROWSERS.into_iter().map(|(id, ..)| id)
}

/// Asks a browser about its front window. Returns `None` for an app that cannot be asked. Only text
/// from [`BROWSERS`] goes into the script, so nothing can be injected.
pub(super) fn ask(bundle_id: &str) -> Option<Result<Front, CaptureError>> {
    let (id, tab, private) = BROWSERS.into_iter().find(|(id, ..)| *id == bundle_id)?;
    let script = format!(
        "tell application id \"{id}\"\n\
         if (count of windows) is 0 then return \"\"\n\
         set isPrivate to {private}\n\
         if isPrivate is true then return \"true\"\n\
         return (isPrivate as text) & linefeed & (URL of {tab} of front window)\n\
         end tell"
    );
    Some(run(&script).map(|answer| {
        let mut lines = answer.lines();
        Front {
            private: lines.next().and_then(|line| line.parse().ok()),
            url: lines.next().filter(|url| url.contains(':')).map(String::from),
        }
    }))
}

fn run(script: &str) -> Result<String, CaptureError> {
    const FIX: &str = "allow the app that runs Chronicle to control the browser, under System Settings > Privacy & Security > Automation";
    let failed =
        |error: std::io::Error| CaptureError::new(format!("cannot run osascript: {error}"), FIX);
    let mut command = Command::new("/usr/bin/osascript");
    let mut child = command
        .args(["-e", script])
        .stdin(Stdio::null())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .map_err(failed)?;
    let started = Instant::now();
    while child.try_wait().map_err(failed)?.is_none() {
        if started.elapsed() > TIMEOUT {
            child.kill().map_err(failed)?;
        }
        std::thread::sleep(Duration::from_millis(20));
    }
    let output = child.wait_with_output().map_err(failed)?;
    match String::from_utf8_lossy(&output.stderr) {
        _ if output.status.success() => Ok(String::from_utf8_lossy(&output.stdout).into_owned()),
        error if error.contains(NOT_PERMITTED) => {
            Err(CaptureError::new("the Automation permission is missing", FIX))
        }
        _ => Err(CaptureError::new(
            "the browser did not answer; macOS may be asking you for permission",
            FIX,
        )),
    }
}
