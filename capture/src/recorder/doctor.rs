//! Tries everything that recording needs on the real system, and says how to fix what fails. It
//! stores nothing.

use std::sync::Arc;

use super::{control, unverified_browser};
use crate::history::History;
use crate::home::Home;
use crate::home::settings::{self, Settings};
use crate::privacy::{Decision, Rules};
use crate::sources::screen::CaptureError;
use crate::sources::screen::Check;
use crate::sources::screen::observer::{Observer, Policy};
use crate::sources::screen::ocr;
use crate::sources::screen::picture::Screenshot;
use crate::sources::screen::probe::{self, Focus, Probe};
use crate::sources::screen::watchdog::{Watchdog, disabled};

const OFF: &str = "off in the settings";

/// Checks what this process can capture on this machine right now.
pub fn doctor(home: &Home) -> Vec<Check> {
    let loaded = Settings::load(home)
        .and_then(|settings| Ok(Policy { rules: Rules::new(&settings)?, settings }));
    let settings = loaded
        .as_ref()
        .map(|_| "valid".into())
        .map_err(|error| CaptureError::new(error.to_string(), "correct the file, or delete it"));
    let mut checks =
        vec![Check::required("home", try_home(home)), Check::required("settings", settings)];
    let policy = Arc::new(loaded.unwrap_or_default());
    let shared = policy.clone();
    let screen = disabled().map_or_else(
        || Watchdog::new().ask(move |observer| Ok(try_screen(observer, &shared))),
        Err,
    );
    checks.extend(screen.unwrap_or_else(|failure| vec![Check::required("display", Err(failure))]));
    let unverified = unverified_browser::last(home)
        .filter(|_| !policy.settings.record_unverified_browsers)
        .map(|app| unverified_browser::failure(&app));
    let unreported =
        unverified.filter(|failure| checks.iter().all(|check| check.detail != failure.cause));
    checks.extend(unreported.map(|failure| Check::optional("browser", Err(failure))));
    let ocr = if policy.settings.ocr { ocr::check(&policy.settings) } else { Ok(OFF.into()) };
    checks.push(Check::optional("ocr", ocr));
    let recorder = match (
        control::paused(home, jiff::Timestamp::now()),
        // The recorder learns a moment late that a pause has ended.
        control::gap(home).filter(|why| !why.starts_with(control::PAUSED_UNTIL)),
        control::capturing(home),
    ) {
        (Some(_), ..) => Err(CaptureError::new("capture is paused", "run `chronicle resume`")),
        (None, Some(why), _) => {
            Err(CaptureError::new(why, "mend that, and capture resumes by itself"))
        }
        (None, None, Some(pid)) => Ok(format!("process {pid} is capturing")),
        (None, None, None) => Ok("nothing is being captured".into()),
    };
    checks.push(Check::optional("recorder", recorder));
    checks
}

/// Call this before saving entries of the setting `key`. It refuses an OCR language that does not exist.
#[doc(hidden)]
pub fn check_languages(key: &str, typed: &[String]) -> crate::Result<()> {
    if key.to_lowercase().replace('-', "_") != "ocr_languages" {
        return Ok(());
    }
    let unknown = ocr::unknown_language(&settings::entries("ocr_languages", typed));
    unknown.map_or(Ok(()), |why| Err(crate::Error::Setting(why)))
}

/// Describes what a recording with these settings will lack, as far as that can be known without
/// looking at the screen.
pub fn shortcomings(home: &Home, settings: &Settings) -> Option<String> {
    // Another process that captures may have permissions that this one lacks.
    let captures_here = control::capturing(home).is_none_or(|pid| pid == std::process::id());
    let wants_pictures = captures_here && (settings.screenshots || settings.ocr);
    if let Some(extension) = missing_extension() {
        return Some(format!(
            "much will be missed without {extension}. To fix it, run `chronicle doctor \
             --install-extension`"
        ));
    }
    match probe::may_take_pictures() {
        Err(failure) if wants_pictures => {
            Some(format!("there will be no screenshots and no OCR: {failure}"))
        }
        _ => ocr::shortcomings(settings),
    }
}

/// Returns the name of the extension that this desktop needs, if it is absent or outdated.
pub fn missing_extension() -> Option<&'static str> {
    probe::missing_extension()
}

/// Installs the extension that this desktop needs, and says what is left for the user to do.
pub fn install_extension() -> crate::Result<String> {
    Ok(probe::install_extension()?)
}

fn try_home(home: &Home) -> Result<String, CaptureError> {
    let failure = |error: &dyn std::fmt::Display| {
        CaptureError::new(
            error.to_string(),
            "set CHRONICLE_HOME to a folder of your own with free space",
        )
    };
    home.create().map_err(|error| failure(&error))?;
    home.try_writing().map_err(|error| failure(&error))?;
    let read = History::open(home).and_then(|history| history.running_sessions());
    read.map_err(|error| match error {
        crate::history::Error::Store(chronicle_engine::Error::Key(_)) => {
            CaptureError::new(error.to_string(), "give Chronicle the key, as this message says")
        }
        crate::history::Error::Store(damage @ chronicle_engine::Error::Damaged(_)) => {
            let fix = "run `chronicle restore FILE --force`, or move `store` out of the home folder \
                       to start an empty history";
            CaptureError::new(damage.to_string(), fix)
        }
        _ => failure(&error),
    })?;
    Ok(home.display().to_string())
}

fn try_screen(observer: &mut Observer, policy: &Policy) -> Vec<Check> {
    let probe = observer.probe();
    let mut checks = probe.checks();
    let nothing = || {
        CaptureError::new(
            "no window has the focus, so text and screenshots were not tried",
            "click a window and try again",
        )
    };
    match probe.focus() {
        Err(failure) => checks.push(Check::required("window", Err(failure))),
        Ok(None) => checks.push(match probe.why_focus_is_unknown() {
            Some(failure) => Check::required("window", Err(failure)),
            None => Check::optional("window", Err(nothing())),
        }),
        Ok(Some(focus)) => checks.extend(try_window(probe, &focus, policy)),
    }
    checks.extend(try_input(probe, &policy.settings));
    checks
}

/// Checks that the time of the last input and the clipboard can be read.
pub(super) fn try_input(probe: &mut dyn Probe, settings: &Settings) -> [Check; 2] {
    let idle = probe.presence().idle.map(|idle| format!("last input {} s ago", idle.as_secs()));
    let unreported = || {
        CaptureError::new(
            "this desktop does not tell when you are away",
            "lock the screen, or run `chronicle pause`, when you leave",
        )
    };
    let clipboard = if settings.clipboard {
        probe.clipboard().map(|_| "readable".into())
    } else {
        Ok(OFF.into())
    };
    [Check::optional("idle", idle.ok_or_else(unreported)), Check::optional("clipboard", clipboard)]
}

/// Tries to read the focused window. Exclusions apply here just as they do during recording.
fn try_window(probe: &mut dyn Probe, focus: &Focus, policy: &Policy) -> Vec<Check> {
    let app = &focus.app;
    let failure = match policy.rules.decision(&focus.window()) {
        Decision::Record => None,
        Decision::Skip => Some(CaptureError::new(
            "the window in front is excluded or private, so it was not read",
            "try again from another window",
        )),
        Decision::AppOnly => Some(unverified_browser::failure(app)),
    };
    if let Some(failure) = failure {
        return vec![Check::optional("window", Err(failure))];
    }
    let text = probe.text(focus).map(|read| match read.text.chars().count() {
        0 => format!("{app} exposes none, so OCR reads it"),
        count => format!("{count} characters from {app}"),
    });
    let mut screenshot = || {
        let picture = probe.picture(focus)?;
        let encoded = Screenshot::new(&picture).ok_or_else(|| {
            CaptureError::new("the window is empty or too large", "try another window")
        })?;
        Ok(format!(
            "{} x {}, {} kB",
            picture.width,
            picture.height,
            encoded.webp.len().div_ceil(1000)
        ))
    };
    let screenshot = if policy.settings.screenshots || policy.settings.ocr {
        screenshot()
    } else {
        Ok(OFF.into())
    };
    let mut checks = vec![
        Check::required("window", Ok(app.clone())),
        Check::optional("text", text),
        Check::optional("screenshot", screenshot),
    ];
    if focus.is_browser() {
        let hidden = || {
            CaptureError::new(
                format!("{app} does not tell its address"),
                unverified_browser::BROWSER_FIX,
            )
        };
        checks.push(Check::optional(
            "address",
            focus.url.as_ref().map(|_| format!("read from {app}")).ok_or_else(hidden),
        ));
    }
    checks
}
