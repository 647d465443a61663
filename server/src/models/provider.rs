//! Defines the interface to a model, and lists the providers that implement it.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::anthropic::Anthropic;
use super::http::HttpClient;
use super::openai::{Dialect, OpenAi};
use super::{Error, Result};

/// Translates requests and replies for one API. [`HttpClient`] handles the retries.
pub trait Provider {
    /// Returns the calls that the model makes to these tools. There may be none.
    fn call_tools(&self, system: &str, user: &str, tools: &[Tool]) -> Result<Vec<ToolCall>>;

    fn complete(&self, system: &str, user: &str) -> Result<String>;
}

#[derive(Debug, Serialize)]
pub struct Tool {
    pub name: &'static str,
    pub description: &'static str,
    /// This JSON Schema must stay within the strict subset that every provider supports.
    pub parameters: Value,
}

/// The arguments are not yet checked, because not every server enforces the schema.
#[derive(Debug, Serialize, Deserialize)]
pub struct ToolCall {
    pub name: String,
    pub arguments: Value,
}

/// Describes a provider that Chronicle supports.
#[derive(Debug, Serialize, JsonSchema)]
#[schemars(rename = "Provider")]
pub struct ProviderInfo {
    pub name: &'static str,
    pub base_url: &'static str,
    /// Names the default model. It is null if the user must choose one.
    pub model: Option<&'static str>,
    /// Names the setting that holds the API key. The same name in capitals is the environment
    /// variable. It is null if the provider needs no key.
    pub key_setting: Option<&'static str>,
    #[serde(skip)]
    pub url_variable: Option<&'static str>,
    #[serde(skip)]
    pub connect: for<'a> fn(HttpClient<'a>) -> Box<dyn Provider + 'a>,
}

pub static PROVIDERS: [ProviderInfo; 5] = [
    ProviderInfo {
        name: "openai",
        base_url: "https://api.openai.com/v1",
        model: Some("gpt-4.1-mini"),
        key_setting: Some("openai_api_key"),
        url_variable: Some("OPENAI_BASE_URL"),
        connect: |http| Box::new(OpenAi(http, Dialect::Hosted)),
    },
    ProviderInfo {
        name: "anthropic",
        base_url: "https://api.anthropic.com",
        model: Some("claude-haiku-4-5"),
        key_setting: Some("anthropic_api_key"),
        url_variable: Some("ANTHROPIC_BASE_URL"),
        connect: |http| Box::new(Anthropic(http)),
    },
    local("ollama", "http://127.0.0.1:11434/v1", None),
    // llama.cpp serves the one model that it was started with, whatever name is requested.
    local("llama.cpp", "http://127.0.0.1:8080/v1", Some("default")),
    local("lm-studio", "http://127.0.0.1:1234/v1", None),
];

const fn local(
    name: &'static str,
    base_url: &'static str,
    model: Option<&'static str>,
) -> ProviderInfo {
    ProviderInfo {
        name,
        base_url,
        model,
        key_setting: None,
        url_variable: None,
        connect: |http| Box::new(OpenAi(http, Dialect::Local)),
    }
}

/// Finds a provider by name, ignoring case and punctuation. Returns `None` for `off`. `given_in`
/// names the setting or variable in the error message.
pub fn named(name: &str, given_in: &str) -> Result<Option<&'static ProviderInfo>> {
    let letters = |name: &str| name.to_lowercase().replace(|c: char| !c.is_alphanumeric(), "");
    if ["off", "none", "no", "false", "0"].contains(&&*letters(name)) {
        return Ok(None);
    }
    PROVIDERS.iter().find(|provider| letters(provider.name) == letters(name)).map(Some).ok_or_else(
        || {
            let names: Vec<_> = PROVIDERS.iter().map(|provider| provider.name).collect();
            Error::Setup(format!("{given_in} must be off or one of {}", names.join(", ")))
        },
    )
}
