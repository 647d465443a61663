//! The one interface to a model, and the providers that implement it, by name.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::anthropic::Anthropic;
use super::openai::{Dialect, OpenAi};
use super::wire::Wire;
use super::{Error, Result};

/// A model behind some API. [`Wire`] does the retries, so an implementation only translates.
pub trait Provider {
    /// The calls that the model makes to these tools; it may make none.
    fn call_tools(&self, system: &str, user: &str, tools: &[Tool]) -> Result<Vec<ToolCall>>;

    fn complete(&self, system: &str, user: &str) -> Result<String>;
}

#[derive(Debug, Serialize)]
pub struct Tool {
    pub name: &'static str,
    pub description: &'static str,
    /// A JSON Schema within the strict subset of every provider.
    pub parameters: Value,
}

/// Unchecked: not every server holds a model to the schema.
#[derive(Debug, Serialize, Deserialize)]
pub struct ToolCall {
    pub name: String,
    pub arguments: Value,
}

/// A provider's registration.
#[derive(Debug, Serialize, JsonSchema)]
#[schemars(rename = "Provider")]
pub struct Kind {
    pub name: &'static str,
    pub base_url: &'static str,
    /// None where only the user knows which models there are.
    pub model: Option<&'static str>,
    /// The setting that saves its key. In capitals it is the variable. None if it takes no key.
    pub key_setting: Option<&'static str>,
    #[serde(skip)]
    pub url_variable: Option<&'static str>,
    #[serde(skip)]
    pub connect: for<'a> fn(Wire<'a>) -> Box<dyn Provider + 'a>,
}

pub static PROVIDERS: [Kind; 5] = [
    Kind {
        name: "openai",
        base_url: "https://api.openai.com/v1",
        model: Some("gpt-4.1-mini"),
        key_setting: Some("openai_api_key"),
        url_variable: Some("OPENAI_BASE_URL"),
        connect: |wire| Box::new(OpenAi(wire, Dialect::Hosted)),
    },
    Kind {
        name: "anthropic",
        base_url: "https://api.anthropic.com",
        model: Some("claude-haiku-4-5"),
        key_setting: Some("anthropic_api_key"),
        url_variable: Some("ANTHROPIC_BASE_URL"),
        connect: |wire| Box::new(Anthropic(wire)),
    },
    local("ollama", "http://127.0.0.1:11434/v1", None),
    // It serves the one model that it was started with, under any name.
    local("llama.cpp", "http://127.0.0.1:8080/v1", Some("default")),
    local("lm-studio", "http://127.0.0.1:1234/v1", None),
];

const fn local(name: &'static str, base_url: &'static str, model: Option<&'static str>) -> Kind {
    Kind {
        name,
        base_url,
        model,
        key_setting: None,
        url_variable: None,
        connect: |wire| Box::new(OpenAi(wire, Dialect::Local)),
    }
}

/// The provider with this name, however it is spelt; none for `off`. `given_in` is for the error.
pub fn named(name: &str, given_in: &str) -> Result<Option<&'static Kind>> {
    let letters = |name: &str| name.to_lowercase().replace(|c: char| !c.is_alphanumeric(), "");
    if ["off", "none", "no", "false", "0"].contains(&&*letters(name)) {
        return Ok(None);
    }
    PROVIDERS.iter().find(|kind| letters(kind.name) == letters(name)).map(Some).ok_or_else(|| {
        let names: Vec<_> = PROVIDERS.iter().map(|kind| kind.name).collect();
        Error::Setup(format!("{given_in} must be off or one of {}", names.join(", ")))
    })
}
