//! Works out which model to use from the settings and environment variables. It opens no
//! connection.

use std::time::Duration;

use chronicle_capture::home::Home;
use chronicle_capture::home::settings::{Settings, saved_key};
use url::{Host, Url};

use super::addresses::Addresses;
use super::provider::{PROVIDERS, ProviderInfo, named};
use super::{Error, Result, variables};
use crate::json_file::JsonFile;

const PROMPT_TOKENS: f64 = 8000.0;
/// Ollama gives a model 4,096 tokens including the reply, and silently truncates what does not fit.
/// Ids and schemas take about 3 bytes for each token rather than the usual 4.
const LOCAL_PROMPT_TOKENS: f64 = 2000.0;

#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    /// The model is used for refinement, context files and pipes.
    Write,
    Ask,
}

/// Says where an API key may come from. The environment, the home folder's `.env` and the settings
/// are always allowed.
#[derive(Clone, Copy, PartialEq)]
pub enum Keys {
    Home,
    /// The current folder's `.env` is allowed too. Use this only for a command that the user has
    /// just typed in that folder.
    HomeOrCurrentFolder,
}

pub struct Key {
    pub secret: String,
    pub source: &'static str,
}

pub struct ModelConfig {
    pub provider: &'static ProviderInfo,
    pub model: String,
    pub base_url: Url,
    pub key: Option<Key>,
    /// This is true if there is a key that must not be sent to this URL.
    pub withholds_key: bool,
    pub timeout: Duration,
    pub prompt_bytes: usize,
}

impl ModelConfig {
    /// Reads the configuration for a purpose. Returns `None` if models are off.
    pub fn read(home: &Home, purpose: Purpose, keys: Keys) -> Result<Option<ModelConfig>> {
        let variable = |name| variables::find(home, name).map(|(value, _)| value);
        let forced = variable("CHRONICLE_LLM").map(|name| named(&name, "CHRONICLE_LLM"));
        let forced = forced.transpose()?;
        if matches!(forced, Some(None)) {
            return Ok(None);
        }
        let settings = Settings::load(home)?;
        let setting =
            |name: &Option<String>, key| name.as_ref().map(|name| named(name, key)).transpose();
        let (set, openai) = (setting(&settings.llm_provider, "`llm_provider`")?, &PROVIDERS[0]);
        let is_ask = purpose == Purpose::Ask;
        let for_ask = setting(&settings.ask_provider, "`ask_provider`")?.filter(|_| is_ask);
        let provider = match for_ask.or(forced).or(set) {
            Some(Some(provider)) => provider,
            None if key(home, openai, keys, |_| true)?.is_some() => openai,
            _ => return Ok(None),
        };

        // A configured model name or URL applies only to the provider that it was set for.
        let is_for =
            |owner: Option<&ProviderInfo>| owner.is_none_or(|owner| owner.name == provider.name);
        let is_set = is_for(set.flatten().or(forced.flatten()).or(Some(openai)));
        let is_main = is_for(forced.or(set).flatten().or(Some(openai)));
        let model = (settings.ask_model.filter(|_| is_ask))
            .or_else(|| variable("CHRONICLE_LLM_MODEL").filter(|_| is_main))
            .or(settings.llm_model.filter(|_| is_set))
            .or(provider.model.map(String::from))
            .ok_or_else(|| {
                let key = if is_set { "llm_model" } else { "ask_model" };
                Error::Setup(format!(
                    "say which of {}'s models: `chronicle config {key} NAME`",
                    provider.name
                ))
            })?;
        let variable_url = provider.url_variable.and_then(variable);
        let set_url = (settings.ask_base_url.filter(|_| is_ask))
            .or(settings.llm_base_url.filter(|_| is_set && variable_url.is_none()));
        let given_url = set_url.as_deref().or(variable_url.as_deref());
        let base_url = base_url(given_url.unwrap_or(provider.base_url))?;

        let is_usual =
            Url::parse(provider.base_url).is_ok_and(|it| it.origin() == base_url.origin());
        let addresses = Addresses::load(home).map_err(|why| Error::Setup(format!("{why:#}")))?;
        let has_key = key(home, provider, keys, |_| true)?.is_some();
        let key = key(home, provider, keys, |secret| {
            is_usual || set_url.as_ref().is_none_or(|url| addresses.may_get(url, secret))
        })?;
        let withholds_key = has_key && key.is_none();
        if let (None, None, Some(setting)) = (&key, given_url, provider.key_setting) {
            return Err(Error::Setup(format!(
                "{} needs a key: set {}, or run `chronicle config {setting} KEY`",
                provider.name,
                setting.to_uppercase()
            )));
        }
        let usual =
            if provider.key_setting.is_some() { PROMPT_TOKENS } else { LOCAL_PROMPT_TOKENS };
        let prompt_bytes = 4 * settings.llm_prompt_tokens.unwrap_or(usual) as usize;
        let timeout = Duration::from_secs_f64(settings.llm_timeout);
        Ok(Some(ModelConfig {
            provider,
            model,
            base_url,
            key,
            withholds_key,
            timeout,
            prompt_bytes,
        }))
    }

    /// Returns the base URL without its password or query, which may be secret.
    pub fn address(&self) -> String {
        let origin = self.base_url.origin().ascii_serialization();
        origin + self.base_url.path().trim_end_matches('/')
    }

    pub fn is_local(&self) -> bool {
        is_local(&self.base_url)
    }

    /// Describes the model, as in `openai (gpt-4.1-mini) at https://api.openai.com/v1`.
    pub fn destination(&self) -> String {
        format!("{} ({}) at {}", self.provider.name, self.model, self.address())
    }
}

pub fn base_url(text: &str) -> Result<Url> {
    let is_web = |url: &Url| matches!(url.scheme(), "http" | "https");
    Url::parse(text).ok().filter(is_web).ok_or_else(|| {
        Error::Setup("a model's base URL must be like http://127.0.0.1:8080/v1".into())
    })
}

/// Returns the first key that `is_allowed` accepts. It tries the variables, then the settings, and
/// then the current folder's `.env`.
fn key(
    home: &Home,
    provider: &ProviderInfo,
    keys: Keys,
    is_allowed: impl Fn(&str) -> bool,
) -> Result<Option<Key>> {
    let Some(setting) = provider.key_setting else { return Ok(None) };
    let variable = setting.to_uppercase();
    let is_usable = |(secret, _): &(String, _)| !secret.is_empty() && is_allowed(secret);
    let found = match variables::find(home, &variable).filter(is_usable) {
        None => saved_key(home, setting)?.map(|it| (it, "settings")).filter(is_usable),
        found => found,
    };
    let here = || {
        (keys == Keys::HomeOrCurrentFolder)
            .then(|| variables::find_in_current_folder(&variable))
            .flatten()
    };
    match found.or_else(|| here().filter(is_usable)) {
        Some((secret, source)) if !secret.bytes().all(|byte| byte.is_ascii_graphic()) => Err(
            Error::Setup(format!("{variable} from the {source} is not one word of plain ASCII")),
        ),
        found => Ok(found.map(|(secret, source)| Key { secret, source })),
    }
}

/// Whether an address is on this machine.
pub fn is_local(url: &Url) -> bool {
    match url.host() {
        Some(Host::Domain(name)) => name == "localhost",
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        None => false,
    }
}
