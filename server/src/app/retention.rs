//! Previews what a shorter retention or a smaller disk cap would delete.

use std::fmt::{self, Display, Formatter};

use anyhow::Result;
use chronicle_capture::home::settings::Settings;
use chronicle_capture::home::{Home, HomeFile};
use chronicle_capture::maintenance::Expiring;
use chronicle_lang::time;
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Core, counted};
use crate::caller::Refusal;
use crate::terminal;

const LIMITS: [&str; 3] = ["screenshot_retention_days", "text_retention_days", "disk_cap_gb"];

#[derive(Default, Deserialize, JsonSchema)]
pub struct RetentionArgs {
    /// How long screenshots would be kept; 0 for ever.
    #[schemars(extend("value_name" = "DAYS"))]
    screenshot_retention_days: Option<f64>,
    /// How long frames, events and speech would be kept; 0 for ever.
    #[schemars(extend("value_name" = "DAYS"))]
    text_retention_days: Option<f64>,
    /// The most that the history would take of the disk; 0 for no limit.
    #[schemars(extend("value_name" = "GB"))]
    disk_cap_gb: Option<f64>,
}

/// Says what the limits would delete.
#[derive(Serialize, JsonSchema)]
pub struct RetentionPreview {
    /// This is true if they would delete nothing.
    empty: bool,
    /// Says all of this in words, as the command prints it.
    message: String,
    #[serde(flatten)]
    expiring: Expiring,
}

impl Core {
    pub fn preview_retention(&self, arguments: &RetentionArgs) -> Result<RetentionPreview> {
        let mut settings = Settings::load(&self.home)?;
        let limits = [
            (&mut settings.screenshot_retention_days, arguments.screenshot_retention_days),
            (&mut settings.text_retention_days, arguments.text_retention_days),
            (&mut settings.disk_cap_gb, arguments.disk_cap_gb),
        ];
        for (key, (setting, given)) in LIMITS.into_iter().zip(limits) {
            *setting = given.unwrap_or(*setting);
            if !(0.0..=1e9).contains(setting) {
                return Err(
                    Refusal::Invalid(format!("`{key}` must be from 0 to 1000000000")).into()
                );
            }
        }
        let expiring = self.retention.preview(&settings)?;
        let losses = losses(&expiring);
        let message = match losses.is_empty() {
            true => "These limits delete nothing at present.".into(),
            false => format!("These limits delete {}.", losses.join(", and ")),
        };
        Ok(RetentionPreview { empty: losses.is_empty(), message, expiring })
    }
}

/// Says on stderr what the saved limits will delete, if `key` is one of them. A history that cannot
/// be read is passed over, because changing a setting must not depend on it.
pub fn warn_after_setting(home: &Home, key: &str) {
    if LIMITS.contains(&&*key.replace('-', "_"))
        && home.path(HomeFile::Store).exists()
        && let Ok(core) = Core::open(home)
        && let Ok(preview) = core.preview_retention(&RetentionArgs::default())
        && !preview.empty
    {
        terminal::note(&format!(
            "{preview} That happens within a minute while recording, or at the next import. \
             `chronicle retention` previews a limit without saving it."
        ));
    }
}

fn losses(expiring: &Expiring) -> Vec<String> {
    let screenshots = expiring.last_screenshot.map(|last| {
        let (count, bytes) =
            (counted(expiring.screenshots, "screenshot"), expiring.screenshot_bytes);
        format!("{count} ({:.1} MB) up to {}", bytes as f64 / 1e6, time::local(last))
    });
    let text = expiring.last_text.map(|last: Timestamp| {
        let counts = [
            (expiring.frames, "frame"),
            (expiring.events, "event"),
            (expiring.utterances, "utterance"),
        ];
        let counts = counts.into_iter().filter(|(count, _)| *count > 0);
        let counts: Vec<_> = counts.map(|(count, noun)| counted(count, noun)).collect();
        let about = if expiring.estimated { "an estimated " } else { "" };
        format!("the text of {about}{} up to {}", counts.join(", "), time::local(last))
    });
    screenshots.into_iter().chain(text).collect()
}

impl Display for RetentionPreview {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}
