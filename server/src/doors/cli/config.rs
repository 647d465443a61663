//! Implements `chronicle config`, which shows and changes settings.

use anyhow::{Result, bail};
use chronicle_capture::home::Home;
use chronicle_capture::home::settings::Settings;
use serde_json::Value;

use crate::caller::Caller;
use crate::{models, terminal};

#[derive(clap::Args)]
pub struct Config {
    /// The setting to show or change [default: show all]
    key: Option<String>,
    /// Its new value; for a list, all of its items
    #[arg(allow_negative_numbers = true)]
    value: Vec<String>,
    /// Add the items to the list, rather than replace it
    #[arg(long, requires = "value")]
    add: bool,
    /// Return the setting to its default
    #[arg(long, requires = "key", conflicts_with = "value")]
    reset: bool,
    #[arg(long)]
    json: bool,
}

impl Config {
    pub fn run(self, home: &Home) -> Result<()> {
        // People are used to `config set KEY VALUE`, `config get KEY` and `config KEY=VALUE` from
        // other tools, so those forms work too.
        let mut words = self.key.into_iter().chain(self.value).peekable();
        let verb = words.next_if(|word| ["get", "set", "list", "unset"].contains(&word.as_str()));
        let Some(first) = words.next() else { return list(&Settings::load(home)?, self.json) };
        let (key, value) = first
            .split_once('=')
            .map_or((&*first, None), |(key, value)| (key, Some(value.to_owned())));
        let mut value: Vec<String> = value.into_iter().chain(words).collect();
        if self.add {
            let Value::Array(items) = Settings::load(home)?.get(key)? else {
                bail!("`{key}` is not a list, so --add does not apply")
            };
            let kept: Vec<String> =
                items.iter().map(show).filter(|item| !value.contains(item)).collect();
            value.splice(..0, kept);
        }
        models::check_new_settings(home, value.iter().map(|word| (key, &**word)), Caller::User)?;
        let settings = match verb.as_deref() {
            _ if self.reset => Settings::reset(home, key)?,
            Some("unset") => Settings::reset(home, key)?,
            Some("set") if value.is_empty() => bail!("give `{key}` a value"),
            _ if value.is_empty() => Settings::load(home)?,
            _ => Settings::set(home, key, &value)?,
        };
        let value = settings.get(key)?;
        if self.json { terminal::print_json(&value) } else { terminal::print(&show(&value)) }
    }
}

fn list(settings: &Settings, json: bool) -> Result<()> {
    if json {
        return terminal::print_json(settings);
    }
    let row = |(key, meaning): (&str, &str)| {
        Ok(vec![key.into(), show(&settings.get(key)?), meaning.into()])
    };
    let rows: Vec<_> = Settings::KEYS.into_iter().map(row).collect::<Result<_>>()?;
    terminal::print(&terminal::table(&["setting", "value", "meaning"], rows))
}

fn show(value: &Value) -> String {
    match value {
        Value::Null => "(not set)".into(),
        Value::Bool(on) => if *on { "on" } else { "off" }.into(),
        Value::Number(number) => number.as_f64().unwrap_or_default().to_string(),
        Value::String(text) => text.clone(),
        Value::Array(items) if items.is_empty() => "(none)".into(),
        Value::Array(items) => items.iter().map(show).collect::<Vec<_>>().join(", "),
        Value::Object(_) => value.to_string(),
    }
}
