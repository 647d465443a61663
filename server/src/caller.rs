//! Defines the kinds of caller, a server's client, and the error that reports a caller's mistake.
//!
//! May use: nothing else in this crate.

use jiff::tz::TimeZone;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

const NAME_CHARACTERS: usize = 120;

/// Says who is calling an operation. This decides which limits apply and how far the caller is
/// trusted.
#[derive(Clone, Copy, PartialEq)]
pub enum Caller {
    /// The caller is a person at the command line, who has all the rights of their own account.
    User,
    /// The caller is a program that uses REST or Bolt.
    Program,
    /// The caller is a language model that uses an MCP tool.
    Agent,
}

/// `stdio` and `http` are the transports of MCP, and `web` is the web UI's use of REST.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Door {
    Stdio,
    Http,
    Rest,
    Web,
    Bolt,
}

impl Door {
    pub fn name(self) -> &'static str {
        ["MCP on stdio", "MCP over HTTP", "REST", "the web UI", "Bolt"][self as usize]
    }
}

/// Says who made a request of a server.
#[derive(Clone)]
pub struct Client {
    pub door: Door,
    /// The client chose this name, so it is untrusted.
    pub name: String,
    /// Without a profile, the client has full access.
    pub profile: Option<String>,
    /// This names the MCP resource or prompt that the client asked for.
    pub via: Option<String>,
    /// The client's times are read and written in this zone, or else in the machine's.
    pub zone: Option<TimeZone>,
}

impl Client {
    pub fn new(door: Door, name: &str, profile: Option<String>) -> Self {
        let name = Some(name.trim()).filter(|name| !name.is_empty()).unwrap_or("unnamed");
        let name = name.chars().take(NAME_CHARACTERS).collect::<String>();
        Self { door, name: name.replace(char::is_control, " "), profile, via: None, zone: None }
    }

    pub fn caller(&self) -> Caller {
        match self.door {
            Door::Stdio | Door::Http => Caller::Agent,
            Door::Rest | Door::Web | Door::Bolt => Caller::Program,
        }
    }
}

/// Reports a mistake that the caller made, as opposed to a failure in Chronicle.
#[derive(Debug, thiserror::Error)]
pub enum Refusal {
    #[error("{0}")]
    NotFound(String),
    #[error("{0}")]
    Invalid(String),
    /// The request is well formed, but cannot be met in the present state.
    #[error("{0}")]
    Conflict(String),
}
