//! Reads and changes the user's settings. They are in `settings.toml`, which holds only the values
//! that differ from the defaults. API keys are set in the same way, but `keys` stores each in a
//! file of its own. `lists` changes single entries of a list.
//!
//! May use: `registry`.

mod keys;
mod lists;

use std::io::{self, ErrorKind};
use std::path::PathBuf;

use chronicle_engine::encoding;
use regex::Regex;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use toml_edit::{DocumentMut, Item};

use super::{Home, HomeFile};
use crate::{Error, Result};
pub use keys::saved_key;
pub(crate) use lists::entries;
#[doc(hidden)]
pub use lists::{ListChange, change_list};

const MAX_FILE_BYTES: u64 = 1 << 20;
const DEFAULT_HALF_LIFE_HOURS: f64 = 72.0;

/// The shortest and longest time between two samples, in seconds.
pub const INTERVALS: std::ops::RangeInclusive<f64> = 0.1..=3600.0;

/// Holds every setting. An unknown key is an error, so that a misspelt exclusion is not silently
/// ignored.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    pub capture_interval: f64,
    pub idle_threshold: f64,
    pub screenshots: bool,
    pub ocr: bool,
    pub ocr_engine: OcrEngine,
    pub ocr_languages: Vec<String>,
    pub clipboard: bool,
    pub redaction: bool,
    pub always_on: bool,
    pub excluded_apps: Vec<String>,
    pub excluded_sites: Vec<String>,
    pub excluded_titles: Vec<String>,
    pub mask_patterns: Vec<String>,
    pub record_unverified_browsers: bool,
    pub graph_half_life_hours: Option<f64>,
    pub screenshot_retention_days: f64,
    pub text_retention_days: f64,
    pub disk_cap_gb: f64,
    pub llm_provider: Option<String>,
    pub llm_model: Option<String>,
    pub llm_base_url: Option<String>,
    pub llm_auto_tune: bool,
    pub llm_daily_calls: f64,
    pub llm_prompt_tokens: Option<f64>,
    pub llm_timeout: f64,
    pub ask_provider: Option<String>,
    pub ask_model: Option<String>,
    pub ask_base_url: Option<String>,
    pub meaning_model: MeaningModel,
    /// This is only a placeholder that shows that a key is saved. [`saved_key`] reads the key
    /// itself.
    #[serde(skip_deserializing)]
    pub openai_api_key: Option<&'static str>,
    #[serde(skip_deserializing)]
    pub anthropic_api_key: Option<&'static str>,
}

/// The engine that reads text from pixels.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[schemars(inline)]
#[non_exhaustive]
pub enum OcrEngine {
    // This is the system's engine, unless it is missing or tesseract reads more of the languages.
    Auto,
    System,
    Tesseract,
}

/// The local model for search by meaning.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[schemars(inline)]
#[non_exhaustive]
pub enum MeaningModel {
    Multilingual,
    English,
    Off,
}

impl Default for Settings {
    fn default() -> Settings {
        Settings {
            capture_interval: 5.0,
            idle_threshold: 300.0,
            screenshots: true,
            ocr: true,
            ocr_engine: OcrEngine::Auto,
            ocr_languages: Vec::new(),
            clipboard: true,
            redaction: true,
            always_on: false,
            excluded_apps: Vec::new(),
            excluded_sites: Vec::new(),
            excluded_titles: Vec::new(),
            mask_patterns: Vec::new(),
            record_unverified_browsers: false,
            graph_half_life_hours: None,
            screenshot_retention_days: 14.0,
            text_retention_days: 0.0,
            disk_cap_gb: 10.0,
            llm_provider: None,
            llm_model: None,
            llm_base_url: None,
            llm_auto_tune: true,
            llm_daily_calls: 100.0,
            llm_prompt_tokens: None,
            llm_timeout: 120.0,
            ask_provider: None,
            ask_model: None,
            ask_base_url: None,
            meaning_model: MeaningModel::Multilingual,
            openai_api_key: None,
            anthropic_api_key: None,
        }
    }
}

impl Settings {
    /// Lists every key with its description, in the order in which they are shown.
    pub const KEYS: [(&str, &str); 31] = [
        ("capture_interval", "seconds between samples"),
        ("idle_threshold", "seconds without input before you count as away; 0 for never"),
        ("screenshots", "keep a picture of the focused window"),
        ("ocr", "read text from pixels where an app exposes none"),
        ("ocr_engine", "auto, system (macOS and Windows) or tesseract"),
        ("ocr_languages", "languages, such as German or deu; empty follows your locale"),
        ("clipboard", "record copied text"),
        ("redaction", "mask addresses, keys, tokens, passwords, cards and ids"),
        ("always_on", "capture between sessions too"),
        ("excluded_apps", "apps never recorded, besides the built-in ones"),
        ("excluded_sites", "sites never recorded, with their subdomains"),
        ("excluded_titles", "windows never recorded, by words in their title"),
        ("mask_patterns", "your own regular expressions to mask"),
        ("record_unverified_browsers", "record browser windows that may be private"),
        ("graph_half_life_hours", "how fast old activity fades in the graph; 0 for never"),
        ("screenshot_retention_days", "how long screenshots are kept; 0 for ever"),
        ("text_retention_days", "how long frames, events and speech are kept; 0 for ever"),
        ("disk_cap_gb", "the most that the history takes of the disk; 0 for no limit"),
        ("llm_provider", "who runs the model, or off; if not set, openai once its key is found"),
        ("llm_model", "the model for refinement and context files"),
        ("llm_base_url", "the provider's address, if not its usual one"),
        ("llm_auto_tune", "let the model refine a recording when it ends"),
        ("llm_daily_calls", "the most calls to models in a day; 0 for no limit"),
        ("llm_prompt_tokens", "the most that one call sends"),
        ("llm_timeout", "seconds to wait for a model's reply"),
        ("ask_provider", "who answers `ask`, or off; if not set, as llm_provider"),
        ("ask_model", "the model for `ask`"),
        ("ask_base_url", "the address for `ask`"),
        ("meaning_model", "the local model for search by meaning: multilingual, english or off"),
        ("openai_api_key", "your key for openai; it is never shown or backed up"),
        ("anthropic_api_key", "your key for anthropic, likewise"),
    ];

    /// Reads the settings, or returns the defaults if there is no file.
    pub fn load(home: &Home) -> Result<Settings> {
        let settings = Settings::parse(&read(home)?).map_err(|cause| in_file(home, &cause))?;
        Ok(keys::with_placeholders(home, settings))
    }

    /// Returns the value of one key as JSON, which is `null` if the key is unset.
    pub fn get(&self, key: &str) -> Result<serde_json::Value> {
        let key = known(key)?;
        Ok(serde_json::to_value(self).map(|mut all| all[key].take()).unwrap_or_default())
    }

    /// Sets one key from command-line arguments. A list takes one argument for each item, and any
    /// other key takes exactly one.
    pub fn set(home: &Home, key: &str, words: &[String]) -> Result<Settings> {
        let key = known(key)?;
        let value = match (Settings::default().get(key)?, words) {
            (serde_json::Value::Array(_), _) => words.into(),
            (_, [word]) => word.as_str().into(),
            _ => return Err(Error::Setting(format!("`{key}` takes one value"))),
        };
        Settings::update(home, &[(key.into(), value)].into_iter().collect())
    }

    /// Sets several keys from JSON. If any value is invalid, nothing changes. A `null` resets a key
    /// to its default.
    pub fn update(
        home: &Home,
        values: &serde_json::Map<String, serde_json::Value>,
    ) -> Result<Settings> {
        let (mut changes, mut secrets) = (Vec::new(), Vec::new());
        for (key, json) in values {
            let key = known(key)?;
            if keys::is_key(key) {
                secrets.extend(keys::Change::new(key, json)?);
                continue;
            }
            let wrong = || Error::Setting(format!("`{key}` cannot be {json}"));
            let value: Option<toml_edit::Value> = match json {
                serde_json::Value::Null => None,
                serde_json::Value::Bool(on) => Some((*on).into()),
                serde_json::Value::Number(number) => {
                    Some(number.as_f64().ok_or_else(wrong)?.into())
                }
                serde_json::Value::String(text) if is_text(key) && text.trim().is_empty() => None,
                serde_json::Value::String(text) if is_text(key) => Some(text.trim().into()),
                serde_json::Value::String(word) => Some(from_word(key, word)?),
                serde_json::Value::Array(items) => {
                    let typed: Option<Vec<_>> = items.iter().map(|item| item.as_str()).collect();
                    Some(entries(key, typed.ok_or_else(wrong)?).into_iter().collect())
                }
                serde_json::Value::Object(_) => return Err(wrong()),
            };
            changes.push((key, value));
        }
        let settings = edit(home, |document| {
            for (key, value) in changes {
                document[key] = value.map_or(Item::None, Item::Value);
            }
            Ok(())
        })?;
        secrets.iter().try_for_each(|secret| secret.apply(home))?;
        Ok(keys::with_placeholders(home, settings))
    }

    /// Resets one key to its default.
    pub fn reset(home: &Home, key: &str) -> Result<Settings> {
        Settings::update(home, &[(key.into(), serde_json::Value::Null)].into_iter().collect())
    }

    /// Returns the graph's half-life, or `None` if decay is off. The setting takes precedence over
    /// `CHRONICLE_HALF_LIFE_HOURS`, and the default is 72 hours.
    pub fn half_life_hours(&self) -> Result<Option<f64>> {
        self.half_life_given(std::env::var("CHRONICLE_HALF_LIFE_HOURS").ok().as_deref())
    }

    /// Compiles `mask_patterns`. It fails if one of them is not a regular expression.
    pub(crate) fn mask_regexes(&self) -> Result<Vec<Regex>> {
        let bad = |error| Error::Setting(format!("`mask_patterns` has a bad pattern: {error}"));
        self.mask_patterns.iter().map(|pattern| Regex::new(pattern).map_err(bad)).collect()
    }

    fn half_life_given(&self, variable: Option<&str>) -> Result<Option<f64>> {
        let hours = match (
            self.graph_half_life_hours,
            variable.filter(|text| !text.trim().is_empty()),
        ) {
            (Some(hours), _) => hours,
            (None, Some(text)) => number(text).filter(|hours| *hours >= 0.0).ok_or_else(|| {
                Error::Setting(format!(
                    "CHRONICLE_HALF_LIFE_HOURS is `{text}`; it must be a number of hours, or `off`"
                ))
            })?,
            (None, None) => DEFAULT_HALF_LIFE_HOURS,
        };
        Ok((hours > 0.0).then_some(hours))
    }

    fn parse(text: &str) -> std::result::Result<Settings, String> {
        let mut settings: Settings = toml::from_str(text)
            .map_err(|error| describe_mistake(text, error.span(), error.message()))?;
        settings.excluded_apps = entries("excluded_apps", &settings.excluded_apps);
        settings.excluded_sites = entries("excluded_sites", &settings.excluded_sites);
        if !INTERVALS.contains(&settings.capture_interval) {
            return Err(format!(
                "`capture_interval` must be from {} to {} seconds",
                INTERVALS.start(),
                INTERVALS.end()
            ));
        }
        let spans = [
            ("idle_threshold", settings.idle_threshold),
            ("graph_half_life_hours", settings.graph_half_life_hours.unwrap_or(0.0)),
            ("screenshot_retention_days", settings.screenshot_retention_days),
            ("text_retention_days", settings.text_retention_days),
            ("disk_cap_gb", settings.disk_cap_gb),
            ("llm_daily_calls", settings.llm_daily_calls),
        ];
        if let Some((key, _)) = spans.iter().find(|(_, value)| !(0.0..=1e9).contains(value)) {
            return Err(format!("`{key}` must be from 0 to 1000000000"));
        }
        if settings.llm_prompt_tokens.is_some_and(|tokens| !(2000.0..=1e6).contains(&tokens)) {
            return Err("`llm_prompt_tokens` must be from 2000 to 1000000".into());
        }
        if !(0.1..=3600.0).contains(&settings.llm_timeout) {
            return Err("`llm_timeout` must be from 0.1 to 3600 seconds".into());
        }
        settings.mask_regexes().map_err(|error| error.to_string())?;
        Ok(settings)
    }
}

fn path(home: &Home) -> PathBuf {
    home.path(HomeFile::Settings)
}

fn in_file(home: &Home, cause: &str) -> Error {
    Error::Setting(format!("{}: {}", path(home).display(), cause.trim_end()))
}

/// Formats a parse error with its line number. The parser's own format is not used because it
/// quotes the line, which may hold an API key.
fn describe_mistake(text: &str, span: Option<std::ops::Range<usize>>, message: &str) -> String {
    let before = text.bytes().take(span.map_or(0, |span| span.start));
    let index = before.filter(|byte| *byte == b'\n').count();
    let line = text.lines().nth(index).unwrap_or_default();
    let name = line.split(['=', ':']).next().unwrap_or_default().trim();
    let why = match known(name) {
        _ if keys::is_key(&name.to_lowercase()) => {
            "a key does not belong in this file: save it with `chronicle config`".into()
        }
        Ok(key) => format!("`{key}`: {}", message.replace("expected f64", "expected a number")),
        Err(_) => message.into(),
    };
    format!("line {}: {why}", index + 1)
}

/// Reads the settings file, in whichever Unicode encoding an editor saved it.
fn read(home: &Home) -> Result<String> {
    let path = path(home);
    let file = match std::fs::File::open(&path) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(String::new()),
        opened => opened.map_err(Error::file("read", &path))?,
    };
    if file.metadata().map_err(Error::file("read", &path))?.len() > MAX_FILE_BYTES {
        return Err(in_file(home, "the file is larger than 1 MiB"));
    }
    encoding::decode(file).and_then(io::read_to_string).map_err(Error::file("read", &path))
}

/// Applies `change` to the file and keeps its comments. The file is written only if the result is
/// valid.
fn edit(home: &Home, change: impl FnOnce(&mut DocumentMut) -> Result<()>) -> Result<Settings> {
    let _lock = home.lock(HomeFile::SettingsLock)?;
    let text = read(home)?;
    let mut document = (text.parse::<DocumentMut>())
        .map_err(|error| in_file(home, &describe_mistake(&text, error.span(), error.message())))?;
    change(&mut document)?;
    let text = document.to_string();
    let settings = Settings::parse(&text).map_err(Error::Setting)?;
    home.replace(HomeFile::Settings, text.as_bytes())?;
    Ok(keys::with_placeholders(home, settings))
}

/// Parses a word as the boolean or the number that `key` takes.
fn from_word(key: &str, word: &str) -> Result<toml_edit::Value> {
    let (value, expected) = match Settings::default().get(key)? {
        serde_json::Value::Array(_) => (None, "a list"),
        serde_json::Value::Bool(_) => (switch(word).map(Into::into), "on or off"),
        _ => (number(word).map(Into::into), "a number"),
    };
    value.ok_or_else(|| Error::Setting(format!("`{key}` takes {expected}")))
}

/// Whether a key's value is one piece of text.
fn is_text(key: &str) -> bool {
    keys::is_key(key)
        || ["_engine", "_provider", "_model", "_url"].iter().any(|end| key.ends_with(end))
}

/// Returns the key that `typed` refers to. It accepts any letter case, and dashes for underscores.
fn known(typed: &str) -> Result<&'static str> {
    let spelled = typed.to_lowercase().replace('-', "_");
    let keys = Settings::KEYS.map(|(key, _)| key);
    keys.into_iter().find(|key| *key == spelled).ok_or_else(|| {
        let close = keys
            .into_iter()
            .find(|key| key.contains(&spelled) || strsim::jaro_winkler(key, &spelled) > 0.9);
        let hint = close
            .map_or("`chronicle config` lists them".into(), |key| format!("did you mean `{key}`?"));
        Error::Setting(format!("there is no setting `{typed}`; {hint}"))
    })
}

/// Parses the usual spellings of a boolean, such as `on`, `no` and `1`.
pub(crate) fn switch(word: &str) -> Option<bool> {
    match word.trim().to_lowercase().as_str() {
        "on" | "true" | "yes" | "1" => Some(true),
        "off" | "false" | "no" | "0" => Some(false),
        _ => None,
    }
}

/// Parses a finite number. The word `off` counts as zero.
fn number(word: &str) -> Option<f64> {
    let word = word.trim();
    if word.eq_ignore_ascii_case("off") {
        Some(0.0)
    } else {
        word.parse().ok().filter(|number: &f64| number.is_finite())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn home_with(bytes: &[u8]) -> (tempfile::TempDir, Home) {
        let folder = tempfile::tempdir().unwrap();
        let home = Home::at(folder.path());
        home.replace(HomeFile::Settings, bytes).unwrap();
        (folder, home)
    }

    #[test]
    fn every_field_is_a_listed_key() {
        let fields = serde_json::to_value(Settings::default()).unwrap();
        let mut fields: Vec<_> = fields.as_object().unwrap().keys().map(String::as_str).collect();
        let mut keys = Settings::KEYS.map(|(key, _)| key);
        fields.sort_unstable();
        keys.sort_unstable();
        assert_eq!(fields, keys);
    }

    #[test]
    fn setting_a_key_keeps_comments_and_other_keys() {
        let (_folder, home) = home_with(b"# mine\nocr = false\n");
        Settings::set(&home, "Capture-Interval", &["2".into()]).unwrap();
        let settings = Settings::load(&home).unwrap();
        assert_eq!((settings.ocr, settings.capture_interval), (false, 2.0));
        assert!(read(&home).unwrap().starts_with("# mine"));
        assert_eq!(Settings::reset(&home, "capture_interval").unwrap().capture_interval, 5.0);
    }

    #[test]
    fn a_bad_value_changes_nothing() {
        let (_folder, home) = home_with(b"ocr = false\n");
        for (key, word, expected) in [
            ("capture_interval", "0", "from 0.1 to 3600"),
            ("idle_threshold", "soon", "a number"),
            ("ocr", "maybe", "on or off"),
            ("mask_patterns", "(", "mask_patterns"),
            ("screenshot", "on", "did you mean `screenshots`"),
        ] {
            let message = Settings::set(&home, key, &[word.into()]).unwrap_err().to_string();
            assert!(message.contains(expected), "{message}");
        }
        assert_eq!(read(&home).unwrap(), "ocr = false\n");
    }

    #[test]
    fn several_keys_change_together_or_not_at_all() {
        let (_folder, home) = home_with(b"ocr = false\n");
        let update = |json: serde_json::Value| Settings::update(&home, json.as_object().unwrap());
        assert!(
            update(serde_json::json!({"ocr": null, "clipboard": 3}))
                .unwrap_err()
                .to_string()
                .contains("clipboard")
        );
        assert!(!Settings::load(&home).unwrap().ocr);
        let settings = update(
            serde_json::json!({"ocr": null, "excluded_apps": ["Signal"], "idle_threshold": 60}),
        )
        .unwrap();
        assert_eq!(
            settings,
            Settings {
                excluded_apps: vec!["Signal".into()],
                idle_threshold: 60.0,
                ..Settings::default()
            }
        );
    }

    #[test]
    fn reads_the_file_as_notepad_saves_it() {
        let text = "\u{feff}excluded_apps = ['微信']\r\ncapture_interval = 2\r\n";
        for bytes in
            [text.as_bytes().to_vec(), text.encode_utf16().flat_map(u16::to_le_bytes).collect()]
        {
            let (_folder, home) = home_with(&bytes);
            assert_eq!(Settings::load(&home).unwrap().excluded_apps, ["微信"]);
        }
    }

    #[test]
    fn a_mistake_in_the_file_is_placed_but_not_repeated() {
        for line in ["OPENAI_API_KEY = 'sk-1'", "openai_api_key = sk-1", "api_key: sk-1"] {
            let (_folder, home) = home_with(format!("ocr = false\n{line}\n").as_bytes());
            for error in [Settings::load(&home), Settings::reset(&home, "clipboard")] {
                let error = error.unwrap_err().to_string();
                assert!(error.contains("line 2") && !error.contains("sk-1"), "{error}");
            }
        }
    }

    #[test]
    fn json_takes_the_words_of_the_command_line() {
        let (_folder, home) = home_with(b"");
        let json = serde_json::json!({"graph_half_life_hours": "off", "ocr": "off"});
        let settings = Settings::update(&home, json.as_object().unwrap()).unwrap();
        assert_eq!((settings.graph_half_life_hours, settings.ocr), (Some(0.0), false));
    }

    #[test]
    fn a_misspelt_key_in_the_file_is_named() {
        let (_folder, home) = home_with(b"exclude_apps = ['Signal']\n");
        assert!(Settings::load(&home).unwrap_err().to_string().contains("exclude_apps"));
    }

    #[test]
    fn the_half_life_setting_overrides_its_variable() {
        let unset = Settings::default();
        let set = Settings { graph_half_life_hours: Some(24.0), ..Settings::default() };
        assert_eq!(unset.half_life_given(None).unwrap(), Some(72.0));
        assert_eq!(unset.half_life_given(Some("off")).unwrap(), None);
        assert_eq!(unset.half_life_given(Some("6")).unwrap(), Some(6.0));
        assert_eq!(set.half_life_given(Some("0")).unwrap(), Some(24.0));
        assert!(unset.half_life_given(Some("-1")).is_err());
    }
}
