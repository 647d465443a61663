//! Calls Anthropic's Messages API.

use serde_json::{Value, json};

use super::http::HttpClient;
use super::provider::{Provider, Tool, ToolCall};
use super::{Error, Result};

const REPLY_TOKENS: u32 = 8192;

pub struct Anthropic<'a>(pub HttpClient<'a>);

impl Provider for Anthropic<'_> {
    fn call_tools(&self, system: &str, user: &str, tools: &[Tool]) -> Result<Vec<ToolCall>> {
        let call = |block: &Value| ToolCall {
            name: block["name"].as_str().unwrap_or_default().into(),
            arguments: block["input"].clone(),
        };
        let blocks = self.message(system, user, tools)?;
        Ok(blocks.iter().filter(|block| block["type"] == "tool_use").map(call).collect())
    }

    fn complete(&self, system: &str, user: &str) -> Result<String> {
        let blocks = self.message(system, user, &[])?;
        Ok(blocks.iter().filter_map(|block| block["text"].as_str()).collect())
    }
}

impl Anthropic<'_> {
    /// Sends one message, and returns the content blocks of the reply.
    fn message(&self, system: &str, user: &str, tools: &[Tool]) -> Result<Vec<Value>> {
        let config = self.0.config;
        let mut body = json!({
            "model": config.model,
            "max_tokens": REPLY_TOKENS,
            "system": system,
            "messages": [{"role": "user", "content": user}],
        });
        if !tools.is_empty() {
            let tool = |Tool { name, description, parameters }: &Tool| json!({"name": name, "description": description, "input_schema": parameters, "strict": true});
            body["tools"] = tools.iter().map(tool).collect();
        }
        let mut headers = vec![("anthropic-version", "2023-06-01")];
        headers.extend(config.key.as_ref().map(|key| ("x-api-key", key.secret.as_str())));
        let is_versioned = config.base_url.path().trim_end_matches('/').ends_with("/v1");
        let path = if is_versioned { "/messages" } else { "/v1/messages" };
        let reply = self.0.post(path, &headers, &body)?;
        match reply["stop_reason"].as_str() {
            Some("max_tokens" | "model_context_window_exceeded") => Err(Error::CutOff),
            Some("refusal") => Err(Error::Declined),
            Some("schema_enforcement_failed") => Err(Error::Garbled),
            _ => reply["content"].as_array().cloned().ok_or(Error::Garbled),
        }
    }
}
