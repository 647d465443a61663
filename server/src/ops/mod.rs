//! The one table of operations that MCP and REST both serve.
//!
//! An entry gives an operation's name, route, parameters and effect, and calls the same function of
//! [`core`](crate::app) as its command-line twin. Tool schemas, routes, argument checks and the
//! OpenAPI document all come from the table, so they cannot drift apart.

mod changes;
mod clients;
mod connector;
mod contexts;
mod cypher;
mod evidence;
mod export;
mod failure;
mod models;
mod params;
mod pipes;
mod reads;
mod recording;
mod service;
mod steps;
mod user_tools;

use std::fmt::Display;
use std::sync::LazyLock;

use anyhow::Result;
use serde::Serialize;
use serde_json::{Map, Value};

pub use failure::{Cause, Failure};
use params::Arguments;
pub use params::{Kind, Param, object_schema};
pub use service::{Call, Service};
pub use user_tools::UserTool;

/// The most text that a reply gives a model. Clients cut or refuse much more.
const REPLY_BYTES: usize = 30_000;

pub fn operations() -> &'static [Operation] {
    static ALL: LazyLock<Vec<Operation>> = LazyLock::new(|| {
        let families = [
            reads::operations(),
            evidence::operations(),
            cypher::operations(),
            recording::operations(),
            changes::operations(),
            models::operations(),
            connector::operations(),
            contexts::operations(),
            export::operations(),
            pipes::operations(),
            clients::operations(),
        ];
        families.into_iter().flatten().collect()
    });
    &ALL
}

/// The operation that MCP offers under this name.
pub fn tool(name: &str) -> Option<&'static Operation> {
    operations().iter().find(|operation| operation.tool && operation.name == name)
}

#[derive(Clone, Copy)]
pub enum Method {
    Get,
    Post,
    Delete,
}

/// What calling an operation does to the history.
#[derive(Clone, Copy, PartialEq)]
pub enum Effect {
    Reads,
    /// Every call adds something.
    Adds,
    /// A second call changes nothing more, and nothing is lost.
    Settles,
    /// May replace or remove what was there.
    Overwrites,
    /// The same, and sends part of the history to a model.
    Sends,
}

type Run = fn(&Call, &Arguments) -> Result<Reply>;

pub struct Operation {
    pub name: &'static str,
    pub about: &'static str,
    pub effect: Effect,
    /// Whether MCP offers it. What cannot be undone is left to people, over REST.
    pub tool: bool,
    pub route: Option<(Method, &'static str)>,
    pub params: Vec<Param>,
    /// The parameter that is the whole of a REST body.
    pub body: Option<&'static str>,
    /// The schema of the data, for the tools that return it as structured content.
    pub output: Option<Value>,
    /// What REST may answer with.
    pub media_types: &'static [&'static str],
    run: Run,
}

impl Operation {
    fn new(name: &'static str, effect: Effect, about: &'static str, run: Run) -> Self {
        Self {
            name,
            about,
            effect,
            tool: false,
            route: None,
            params: Vec::new(),
            body: None,
            output: None,
            media_types: &["application/json"],
            run,
        }
    }

    fn tool(name: &'static str, effect: Effect, about: &'static str, run: Run) -> Self {
        Self { tool: true, ..Self::new(name, effect, about, run) }
    }

    fn at(self, method: Method, path: &'static str) -> Self {
        Self { route: Some((method, path)), ..self }
    }

    fn takes(mut self, params: impl IntoIterator<Item = Param>) -> Self {
        self.params.extend(params);
        self
    }

    /// Adds `limit` and `offset`.
    fn paged(self, usual: i64, most: i64) -> Self {
        self.takes([
            Param::integer("limit", 1, most, "How many to return.").or(usual),
            Param::integer(
                "offset",
                0,
                1_000_000,
                "How many to skip; a reply names the next offset.",
            )
            .or(0),
        ])
    }

    /// Checks the arguments and runs the operation on this thread.
    pub fn call(&self, call: &Call, arguments: Map<String, Value>) -> Result<Reply, Failure> {
        Ok((self.run)(call, &Arguments::check(&self.params, arguments)?)?)
    }
}

/// One answer in two forms: data for programs, and bounded Markdown for models.
pub struct Reply {
    pub data: Value,
    pub text: String,
    pub image: Option<Image>,
    /// A file that REST sends in place of the data.
    pub download: Option<crate::app::export::Export>,
}

#[derive(Serialize)]
pub struct Image {
    pub base64: String,
    pub media_type: &'static str,
}

impl Reply {
    fn new(data: impl Serialize, mut text: String) -> Result<Self> {
        if text.len() > REPLY_BYTES {
            // Whole lines go, so that no quotation is left open.
            let room = text.floor_char_boundary(REPLY_BYTES - 200);
            let end = text[..room].rfind('\n').unwrap_or(0);
            let lines = text[end..].trim().lines().count();
            text.truncate(end);
            text += &format!(
                "\n\nThe reply is too long: {lines} more lines were left out. Ask for less, or page."
            );
        }
        Ok(Self { data: serde_json::to_value(data)?, text, image: None, download: None })
    }

    /// From a result of the core, which renders itself.
    fn of(result: impl Serialize + Display) -> Result<Self> {
        Self::new(&result, result.to_string())
    }

    /// For the operations that no model is offered.
    fn data(data: impl Serialize) -> Result<Self> {
        Self::new(data, String::new())
    }
}

fn session_param() -> Param {
    Param::id("session", "Only this recording; the default is all history.")
}

fn time_params() -> [Param; 2] {
    [
        Param::text("since", "From when: \"2h ago\", \"yesterday\", a date or an RFC 3339 time."),
        Param::text("until", "Up to when, written like `since`."),
    ]
}
