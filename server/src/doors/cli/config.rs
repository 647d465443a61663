//! Implements `chronicle config`, which shows and changes settings.

use anyhow::{Result, bail};
use chronicle_capture::home::Home;
use chronicle_capture::home::settings::Settings;
use serde_json::Value;

use crate::app::Core;
use crate::app::setting_lists::{self, ListResult};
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
    /// Take the items out of the list
    #[arg(long, requires = "value", conflicts_with = "add")]
    remove: bool,
    /// Return the setting to its default
    #[arg(long, requires = "key", conflicts_with = "value")]
    reset: bool,
    #[arg(long)]
    json: bool,
}

/// People put these words after a key when they expect a subcommand. Taken as a value, such a word
/// would replace the setting.
const NOT_VALUES: &str = "add append push insert remove rm del delete drop clear reset unset set \
    get show list ls + - = += -=";

impl Config {
    pub fn run(self, home: &Home) -> Result<()> {
        // People are used to `config set KEY VALUE`, `config get KEY` and `config KEY=VALUE` from
        // other tools, so those forms work too.
        let mut words = self.key.into_iter().chain(self.value).peekable();
        let verb = words.next_if(|word| ["get", "set", "list", "unset"].contains(&word.as_str()));
        let Some(first) = words.next() else { return list(&Settings::load(home)?, self.json) };
        let (key, joined) = first
            .split_once('=')
            .map_or((&*first, None), |(key, value)| (key, Some(value.to_owned())));
        let is_literal = joined.is_some() || self.add || self.remove;
        let value: Vec<String> = joined.into_iter().chain(words).collect();
        let print = |value: &Value| match self.json {
            true => terminal::print_json(value),
            false => terminal::print(&show(value)),
        };
        let is_list = Settings::default().get(key)?.is_array();
        let advice = match is_list {
            true => {
                format!("use `chronicle config {key} --add ENTRY`, `--remove ENTRY` or `--reset`")
            }
            false => format!("use `chronicle config {key} VALUE` or `--reset`"),
        };
        let settings = match (verb.as_deref(), &value[..]) {
            (Some(verb @ ("get" | "list" | "unset")), [_, ..]) => {
                bail!("`config {verb}` takes no value, so nothing was changed; {advice}")
            }
            (_, [_, ..]) if self.reset => bail!("--reset takes no value, so nothing was changed"),
            (_, []) if self.add || self.remove => bail!("give `{key}` an entry"),
            (Some("set"), []) => bail!("give `{key}` a value"),
            (Some("unset"), []) => Settings::reset(home, key)?,
            (_, []) if self.reset => Settings::reset(home, key)?,
            (_, []) => Settings::load(home)?,
            _ if self.add || self.remove => {
                let (add, remove) =
                    if self.add { (&value[..], &[][..]) } else { (&[][..], &value[..]) };
                let result = setting_lists::change(home, key, add, remove, || Core::open(home))?;
                if self.remove && result.removed.is_empty() {
                    bail!("`{key}` has no such entry; it holds {}", show(&result.entries.into()));
                }
                print(&result.entries.clone().into())?;
                result.notes().iter().for_each(|note| terminal::note(note));
                return Ok(());
            }
            _ => {
                if let Some(word) = subcommand(&value).filter(|_| !is_literal) {
                    bail!(
                        "`{word}` is not a subcommand, so nothing was changed; {advice}. If it is \
                         the value, write `{key}={word}`"
                    );
                }
                let texts = value.iter().map(|word| (key, &**word));
                models::check_new_settings(home, texts, Caller::User)?;
                chronicle_capture::recorder::check_languages(key, &value)?;
                let before = Settings::load(home).and_then(|settings| settings.get(key));
                let settings = Settings::set(home, key, &value)?;
                if is_list {
                    let (before, after) = (before.unwrap_or_default(), settings.get(key)?);
                    let result = ListResult::of_replacing(home, key, before, after);
                    result.notes().iter().for_each(|note| terminal::note(note));
                }
                settings
            }
        };
        if !value.is_empty() || self.reset || verb.as_deref() == Some("unset") {
            crate::app::retention::warn_after_setting(home, key);
        }
        print(&settings.get(key)?)
    }
}

/// Returns the word of a new value that was meant as a subcommand, if there is one.
fn subcommand(value: &[String]) -> Option<&str> {
    let is_listed = |word: &str| NOT_VALUES.split_whitespace().any(|verb| verb == word);
    match value {
        // On its own, a word with a capital is a name, such as that of the app Clear.
        [only] => is_listed(only).then_some(only),
        [first, ..] if is_listed(&first.to_lowercase()) => Some(first),
        [.., last] => ["add", "remove"].contains(&last.as_str()).then_some(last),
        [] => None,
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
