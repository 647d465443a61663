//! Calls language models, which are optional. [`meaning`] downloads and runs the local model for
//! search by meaning. This is the only code in Chronicle that makes a network request.
//!
//! ```text
//! Model ─► mask ─► size cap ─► cache ─► daily cap ─► Provider ─► HttpClient (retries)
//! ```
//!
//! A call runs outside any transaction. Its reply is used only if, when it arrives, the same model
//! is still on and nothing has been forgotten.
//!
//! May use: `json_file`, `caller`.

mod addresses;
mod anthropic;
mod cancel;
mod config;
mod daily_calls;
mod error;
mod http;
pub mod meaning;
mod openai;
mod provider;
mod status;
mod variables;

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use chronicle_capture::history::{self, Epoch, History};
use chronicle_capture::home::Home;
use chronicle_capture::home::settings::Settings;
use chronicle_capture::privacy::Rules;
use chronicle_lang::time;
use jiff::Timestamp;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::json;

pub use config::{Keys, Purpose};
pub use error::{Error, Result};
pub use provider::{Tool, ToolCall};
pub use status::{check, notice, status};

use crate::caller::{Caller, Refusal};
use addresses::Addresses;
use cancel::Cancel;
use config::ModelConfig;
use http::HttpClient;
use provider::Provider;

/// The last error is stored with the cached replies, so that `forget` removes it too. A server's
/// error message may quote what it was sent.
const LAST_ERROR: &str = "last-error";

/// A prompt leaves this many bytes free, because a mask can be longer than the text that it
/// replaces.
const MASK_ALLOWANCE: usize = 128;

/// Represents the model that is configured for one purpose.
pub struct Model {
    home: Home,
    history: History,
    purpose: Purpose,
    keys: Keys,
    config: ModelConfig,
    epoch: Epoch,
    /// These rules always include the built-in masks, even if `redaction` is off for local storage.
    rules: Rules,
    daily_calls: u64,
    reads_cache: bool,
    cancel: Cancel,
}

impl Model {
    /// Returns `None` if models are off. Open the model before you read the text to send, so that a
    /// `forget` in between is noticed.
    pub fn open(
        home: &Home,
        history: &History,
        purpose: Purpose,
        keys: Keys,
    ) -> Result<Option<Model>> {
        let Some(config) = ModelConfig::read(home, purpose, keys)? else { return Ok(None) };
        let settings = Settings { redaction: true, ..Settings::load(home)? };
        Ok(Some(Model {
            home: home.clone(),
            history: history.clone(),
            purpose,
            keys,
            config,
            epoch: history.epoch()?,
            rules: Rules::new(&settings)?,
            daily_calls: settings.llm_daily_calls.ceil() as u64,
            reads_cache: true,
            cancel: Cancel::default(),
        }))
    }

    /// Returns the same model, set to ignore cached replies.
    pub fn uncached(self) -> Model {
        Model { reads_cache: false, ..self }
    }

    /// Returns the same model, whose calls end as soon as `flag` is set.
    pub fn cancelled_by(self, flag: Option<Arc<AtomicBool>>) -> Model {
        Model { cancel: Cancel(flag), ..self }
    }

    pub fn name(&self) -> &str {
        &self.config.model
    }

    pub fn provider(&self) -> &'static str {
        self.config.provider.name
    }

    /// Describes the provider, the model and the URL for people.
    pub fn destination(&self) -> String {
        self.config.destination()
    }

    pub fn epoch(&self) -> Epoch {
        self.epoch
    }

    pub fn rules(&self) -> &Rules {
        &self.rules
    }

    /// Returns how many bytes the user message may have, given this system prompt.
    pub fn room(&self, system: &str) -> usize {
        self.config.prompt_bytes.saturating_sub(system.len() + MASK_ALLOWANCE)
    }

    pub fn complete(&self, system: &str, user: &str) -> Result<String> {
        self.complete_if(system, user, |text| !text.is_empty())
    }

    /// Returns the model's reply. A reply that `is_useful` rejects is an error, and so it is not
    /// cached.
    pub fn complete_if(
        &self,
        system: &str,
        user: &str,
        is_useful: impl Fn(&str) -> bool,
    ) -> Result<String> {
        self.call(system, user, &[], |provider, system, user| {
            let text = provider.complete(system, user)?;
            let text = text.replace(|c: char| c.is_control() && !matches!(c, '\n' | '\t'), "");
            Some(text.trim().to_owned()).filter(|text| is_useful(text)).ok_or(Error::Garbled)
        })
    }

    pub fn call_tools(&self, system: &str, user: &str, tools: &[Tool]) -> Result<Vec<ToolCall>> {
        self.call(system, user, tools, |provider, system, user| {
            provider.call_tools(system, user, tools)
        })
    }

    fn call<T: Serialize + DeserializeOwned>(
        &self,
        system: &str,
        user: &str,
        tools: &[Tool],
        ask: impl FnOnce(&dyn Provider, &str, &str) -> Result<T>,
    ) -> Result<T> {
        let history = &self.history;
        let [system, user] = [system, user].map(|text| self.rules.mask_text(text));
        let tools = if tools.is_empty() { String::new() } else { json!(tools).to_string() };
        let prompt = json!([self.destination(), *system, *user, tools]).to_string();
        let key = format!("reply/{}", blake3::hash(prompt.as_bytes()));
        let answer = || {
            let (bytes, cap) = (system.len() + user.len() + tools.len(), self.config.prompt_bytes);
            if bytes > cap {
                return Err(Error::TooLarge { tokens: bytes.div_ceil(4), cap: cap / 4 });
            }
            if let Some(known) = history.reply(&key)?.filter(|_| self.reads_cache) {
                return Ok(known);
            }
            daily_calls::spend(&self.home, self.daily_calls)?;
            let http = HttpClient {
                config: &self.config,
                check_allowed: &|| self.check_allowed(),
                cancel: &self.cancel,
            };
            let reply = ask(&*(self.config.provider.connect)(http), &system, &user)?;
            self.check_allowed()?;
            let reply = history.cache_reply(self.epoch, &key, json!(reply), &self.rules)?;
            if history.reply(LAST_ERROR)?.is_some() {
                history.discard_replies(LAST_ERROR)?;
            }
            Ok(reply)
        };
        let reply = answer().inspect_err(|error| self.note(error))?;
        serde_json::from_value(reply).map_err(|_| Error::Garbled)
    }

    /// Fails if the model has been turned off or changed, or anything has been forgotten, since the
    /// model was opened.
    fn check_allowed(&self) -> Result<()> {
        let now = ModelConfig::read(&self.home, self.purpose, self.keys).ok().flatten();
        if now.is_none_or(|now| now.destination() != self.destination()) {
            Err(Error::TurnedOff)
        } else if self.history.epoch()? != self.epoch {
            Err(history::Error::Outdated.into())
        } else {
            Ok(())
        }
    }

    /// Stores an error for `chronicle status`. A failure to store it is ignored, because the caller
    /// receives the error anyway.
    fn note(&self, error: &Error) {
        if matches!(error, Error::Cancelled) {
            return;
        }
        let note = json!({"message": error.to_string(), "at": time::local(Timestamp::now())});
        let _ = self.history.cache_reply(self.epoch, LAST_ERROR, note, &self.rules);
    }
}

const PASSWORD_IN_URL: &str = "settings are shown in full, so a saved base URL cannot hold a \
    password; put that URL in OPENAI_BASE_URL or ANTHROPIC_BASE_URL";

/// Call this before saving settings. It refuses a provider or URL that could never work, and
/// records who set each URL.
pub fn check_new_settings<'s>(
    home: &Home,
    changes: impl IntoIterator<Item = (&'s str, &'s str)>,
    caller: Caller,
) -> anyhow::Result<()> {
    let (mut addresses, mut keys) = (Vec::new(), Vec::new());
    for (setting, value) in changes {
        let checked = match (&*setting.to_lowercase().replace('-', "_"), value.trim()) {
            (_, "") => Ok(()),
            (setting @ ("llm_provider" | "ask_provider"), name) => {
                provider::named(name, &format!("`{setting}`")).map(drop)
            }
            ("llm_base_url" | "ask_base_url", url) => {
                addresses.push(url);
                config::base_url(url).and_then(|url| match url.password() {
                    Some(_) => Err(Error::Setup(PASSWORD_IN_URL.into())),
                    None => Ok(()),
                })
            }
            (setting, key) => {
                keys.extend(setting.ends_with("_api_key").then_some(key));
                Ok(())
            }
        };
        checked.map_err(|why| Refusal::Invalid(why.to_string()))?;
    }
    Addresses::note(home, &addresses, &keys, caller)
}
