//! Calls OpenAI's API, and other servers that implement its chat completions.

use serde_json::{Value, json};

use super::http::HttpClient;
use super::provider::{Provider, Tool, ToolCall};
use super::{Error, Result};

/// This leaves room for a reasoning model's reasoning as well as its answer.
const REPLY_TOKENS: u32 = 16_000;
/// The limit is lower for local models, because a small model can keep generating until it is
/// stopped.
const LOCAL_REPLY_TOKENS: u32 = 2048;

#[derive(Clone, Copy, PartialEq)]
pub enum Dialect {
    Hosted,
    /// Ollama, llama.cpp and LM Studio use this dialect.
    Local,
}

pub struct OpenAi<'a>(pub HttpClient<'a>, pub Dialect);

impl Provider for OpenAi<'_> {
    fn call_tools(&self, system: &str, user: &str, tools: &[Tool]) -> Result<Vec<ToolCall>> {
        if self.1 == Dialect::Hosted && needs_responses(&self.0.config.model) {
            return self.respond(system, user, tools);
        }
        let mut body = self.chat_body(system, user);
        let wrapped = |tool| json!({"type": "function", "function": function(tool)});
        body["tools"] = tools.iter().map(wrapped).collect();
        // This is the default for OpenAI, but not for llama.cpp.
        body["parallel_tool_calls"] = true.into();
        let message = match self.chat(body) {
            Err(Error::Api { status: 400 | 404, message, .. })
                if message.contains("/responses") =>
            {
                return self.respond(system, user, tools);
            }
            other => other?,
        };
        Ok(items(&message["tool_calls"]).map(|call| tool_call(&call["function"])).collect())
    }

    fn complete(&self, system: &str, user: &str) -> Result<String> {
        let message = self.chat(self.chat_body(system, user))?;
        let text = message["content"].as_str().unwrap_or_default();
        // Some local servers leave a model's reasoning in its answer.
        let thought = text.trim_start().strip_prefix("<think>");
        Ok(thought.and_then(|it| it.split_once("</think>")).map_or(text, |(_, rest)| rest).into())
    }
}

impl OpenAi<'_> {
    fn post(&self, path: &str, body: &Value) -> Result<Value> {
        let bearer = self.0.config.key.as_ref().map(|key| format!("Bearer {}", key.secret));
        self.0.post(path, bearer.as_deref().map(|it| ("authorization", it)).as_slice(), body)
    }

    fn chat_body(&self, system: &str, user: &str) -> Value {
        let (limit, tokens) = match self.1 {
            Dialect::Hosted => ("max_completion_tokens", REPLY_TOKENS),
            Dialect::Local => ("max_tokens", LOCAL_REPLY_TOKENS),
        };
        json!({
            "model": self.0.config.model,
            "messages": [{"role": "system", "content": system}, {"role": "user", "content": user}],
            limit: tokens,
        })
    }

    /// Returns the reply's message. If the model rejects a parameter, the request is corrected and
    /// sent again, once for each parameter.
    fn chat(&self, mut body: Value) -> Result<Value> {
        let mut reply = loop {
            match self.post("/chat/completions", &body) {
                Err(Error::Api { status: 400, ref param, .. }) if amend(&mut body, param) => {}
                other => break other?,
            }
        };
        let choice = reply.pointer_mut("/choices/0").filter(|it| it["message"].is_object());
        let choice = choice.ok_or(Error::Garbled)?;
        let has_refused = choice["message"]["refusal"].as_str().is_some_and(|it| !it.is_empty());
        match choice["finish_reason"].as_str() {
            Some("length") => Err(Error::CutOff),
            reason if has_refused || reason == Some("content_filter") => Err(Error::Declined),
            _ => Ok(choice["message"].take()),
        }
    }

    fn respond(&self, system: &str, user: &str, tools: &[Tool]) -> Result<Vec<ToolCall>> {
        let flat = |tool| {
            let mut tool = function(tool);
            tool["type"] = "function".into();
            tool
        };
        let body = json!({
            "model": self.0.config.model,
            "instructions": system,
            "input": user,
            "tools": tools.iter().map(flat).collect::<Value>(),
            "max_output_tokens": REPLY_TOKENS,
            "store": false,
        });
        let reply = self.post("/responses", &body)?;
        let mut parts = items(&reply["output"]).flat_map(|item| items(&item["content"]));
        if reply["incomplete_details"]["reason"] == "content_filter"
            || parts.any(|part| part["type"] == "refusal")
        {
            Err(Error::Declined)
        } else if reply["status"] == "incomplete" {
            Err(Error::CutOff)
        } else if !reply["output"].is_array() {
            Err(Error::Garbled)
        } else {
            let calls = items(&reply["output"]).filter(|item| item["type"] == "function_call");
            Ok(calls.map(tool_call).collect())
        }
    }
}

/// Corrects a parameter that the API rejected, and returns whether anything changed.
fn amend(body: &mut Value, param: &str) -> bool {
    let Some(body) = body.as_object_mut() else { return false };
    match param {
        "reasoning_effort" => body.insert(param.into(), "none".into()).is_none(),
        "parallel_tool_calls" | "max_completion_tokens" => body.remove(param).is_some(),
        _ => false,
    }
}

/// `gpt-6-astra`, and every model from 6.1 on, calls tools only through `/responses`.
fn needs_responses(model: &str) -> bool {
    let version = model.strip_prefix("gpt-").and_then(|rest| rest.split('-').next()?.parse().ok());
    model.starts_with("gpt-6-astra") || version.is_some_and(|it: f64| it > 6.0 && it < 30.0)
}

fn function(tool: &Tool) -> Value {
    let Tool { name, description, parameters } = tool;
    json!({"name": name, "description": description, "parameters": parameters, "strict": true})
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

/// Reads a tool call, whose arguments are JSON inside a string. Invalid JSON stays a string, which
/// the caller then rejects.
fn tool_call(call: &Value) -> ToolCall {
    let given = &call["arguments"];
    let parsed = given.as_str().and_then(|text| serde_json::from_str(text).ok());
    ToolCall {
        name: call["name"].as_str().unwrap_or_default().into(),
        arguments: parsed.unwrap_or_else(|| given.clone()),
    }
}
