//! Defines an operation, and the builder that declares one.

use std::sync::LazyLock;

use anyhow::Result;
use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use super::command::{Interactive, Printed, Runner};
use super::{Arguments, Call, Command, Failure, Param, Permit, Reply};
use crate::app::columns::JsonExport;
use crate::app::export::{Export, Format};
use crate::caller::Caller;

#[derive(Clone, Copy)]
pub enum Method {
    Get,
    Post,
    Delete,
}

/// Says what calling an operation does to the history. MCP clients receive this as hints.
#[derive(Clone, Copy, PartialEq)]
pub enum Effect {
    Reads,
    /// Every call adds something.
    Adds,
    /// A second call changes nothing more, and nothing is lost.
    Idempotent,
    /// A call may replace or remove what was there.
    Overwrites,
    /// A call may overwrite, and also sends part of the history to a model.
    Sends,
}

/// Runs an operation on checked arguments, and renders its result as a `T`.
pub(super) type Handler<T> = Box<dyn Fn(&Call, &Arguments) -> Result<T> + Send + Sync>;

/// Describes a type as a JSON Schema.
type Describe = fn(&mut SchemaGenerator) -> Schema;

pub struct Operation {
    /// This is both the name of the MCP tool and the `operationId` in OpenAPI.
    pub name: &'static str,
    pub about: &'static str,
    pub effect: Effect,
    /// This is true if MCP offers the operation. Operations that cannot be undone are offered only
    /// on the command line and over REST.
    pub is_tool: bool,
    /// If this is true, the tool returns structured content rather than Markdown.
    pub is_structured: bool,
    pub permit: Permit,
    pub route: Option<(Method, &'static str)>,
    pub commands: Vec<(Command, Runner)>,
    /// This parameter takes the whole body of a REST request.
    pub body: Option<&'static str>,
    /// This produces the schema of the JSON that the operation returns.
    pub response: Describe,
    /// The operation can return files of these media types.
    pub file_types: &'static [&'static str],
    /// The parameters are computed on first use, so that a command does not compute those of every
    /// other operation.
    params: LazyLock<Vec<Param>>,
    keeps_empty_arguments: bool,
    logs_arguments: bool,
    handler: Handler<Reply>,
}

impl Operation {
    /// Declares an operation that takes an `A` and returns a `T`. No door offers it yet.
    pub(super) fn declare<A, T>(
        name: &'static str,
        effect: Effect,
        about: &'static str,
        run: fn(&Call, A) -> Result<T>,
    ) -> Declaration<A, T>
    where
        A: DeserializeOwned + JsonSchema + 'static,
        T: Serialize + JsonSchema + 'static,
    {
        let handler = Box::new(move |call: &Call, arguments: &Arguments| {
            Reply::data(&run(call, arguments.parse()?)?)
        });
        let response = SchemaGenerator::subschema_for::<T>;
        Declaration {
            operation: Self::new(name, effect, about, Param::all_of::<A>, response, handler),
            run,
        }
    }

    /// Declares an operation whose result is a file that is streamed to the caller.
    pub(super) fn declare_export<A>(
        name: &'static str,
        about: &'static str,
        run: fn(&Call, A) -> Result<Export>,
    ) -> Declaration<A, Export>
    where
        A: DeserializeOwned + JsonSchema + 'static,
    {
        let handler = Box::new(move |call: &Call, arguments: &Arguments| {
            Ok(Reply { download: Some(run(call, arguments.parse()?)?), ..Reply::default() })
        });
        let response = SchemaGenerator::subschema_for::<JsonExport>;
        let operation =
            Self::new(name, Effect::Reads, about, Param::all_of::<A>, response, handler);
        Declaration { operation: Self { file_types: &Format::MEDIA_TYPES, ..operation }, run }
    }

    fn new(
        name: &'static str,
        effect: Effect,
        about: &'static str,
        params: fn() -> Vec<Param>,
        response: Describe,
        handler: Handler<Reply>,
    ) -> Self {
        Self {
            name,
            about,
            effect,
            is_tool: false,
            is_structured: false,
            permit: Permit::default(),
            route: None,
            commands: Vec::new(),
            body: None,
            response,
            file_types: &[],
            params: LazyLock::new(params),
            keeps_empty_arguments: false,
            logs_arguments: false,
            handler,
        }
    }

    pub fn params(&self) -> &[Param] {
        &self.params
    }

    /// Checks a caller's arguments and fills in the defaults.
    pub fn check(
        &self,
        caller: Caller,
        mut given: Map<String, Value>,
    ) -> Result<Arguments, Failure> {
        if caller != Caller::User {
            let may_drop = |param: &&Param| !self.keeps_empty_arguments || param.default.is_some();
            Arguments::drop_empty(self.params().iter().filter(may_drop), &mut given);
        }
        Arguments::check(self.params(), caller, given)
    }

    /// Checks the client's profile and the arguments, runs the operation on this thread, and logs the
    /// call.
    pub fn call(&self, call: &Call, given: Map<String, Value>) -> Result<Reply, Failure> {
        call.logged(self.name, self.logs_arguments, given, |given| {
            call.check(self.permit)?;
            Ok((self.handler)(call, &self.check(call.caller(), given)?)?)
        })
    }
}

/// Builds an operation. Its methods offer the operation over REST, over MCP or on the command line.
pub(super) struct Declaration<A, T> {
    pub operation: Operation,
    run: fn(&Call, A) -> Result<T>,
}

impl<A: DeserializeOwned + 'static, T: 'static> Declaration<A, T> {
    /// Offers it over REST. A name in braces in the path is one of its arguments.
    pub fn route(mut self, method: Method, path: &'static str) -> Self {
        self.operation.route = Some((method, path));
        self
    }

    /// Opens it to clients that have a profile. The access log then keeps its arguments.
    pub fn permit(mut self, permit: Permit) -> Self {
        self.operation.permit = permit;
        self.log_arguments()
    }

    /// Has the access log keep its arguments. It keeps none by default, because they may be a key,
    /// records that are to be excluded, or text that is to be forgotten.
    pub fn log_arguments(mut self) -> Self {
        self.operation.logs_arguments = true;
        self
    }

    /// Makes the whole body of a REST request the value of this argument.
    pub fn body(mut self, argument: &'static str) -> Self {
        self.operation.body = Some(argument);
        self
    }

    /// Stops an empty value from counting as a missing one, for arguments that have no default. Use
    /// this where leaving out a condition makes the operation do more.
    pub fn keep_empty_arguments(mut self) -> Self {
        self.operation.keeps_empty_arguments = true;
        self
    }

    /// Offers it over MCP. The model reads the result as `Display` writes it.
    pub fn tool(self) -> Self
    where
        T: Serialize + std::fmt::Display,
    {
        self.tool_with(Reply::markdown)
    }

    /// Offers it over MCP, with a reply that `render` makes from the result.
    pub fn tool_with(mut self, render: fn(&T) -> Result<Reply>) -> Self {
        self.operation.is_tool = true;
        self.reply_with(render)
    }

    /// Has `render` make the reply from the result.
    pub fn reply_with(mut self, render: fn(&T) -> Result<Reply>) -> Self {
        let run = self.run;
        self.operation.handler =
            Box::new(move |call, arguments| render(&run(call, arguments.parse()?)?));
        self
    }

    /// Makes the tool return its data as structured content.
    pub fn structured(mut self) -> Self {
        self.operation.is_structured = true;
        self
    }

    /// Offers it on the command line, which prints what `print` makes, or JSON with `--json`.
    pub fn command<P: Into<Printed> + 'static>(
        mut self,
        command: Command,
        print: fn(&T) -> P,
    ) -> Self
    where
        T: Serialize,
    {
        let run = self.run;
        let runner = Runner::Printing(Box::new(move |call, arguments, json| {
            let result = run(call, arguments.parse()?)?;
            let mut printed: Printed = print(&result).into();
            if json && printed.text.is_some() {
                printed.text = Some(serde_json::to_string(&result)?);
            }
            Ok(printed)
        }));
        self.operation.commands.push((command, runner));
        self
    }

    /// Offers it on the command line as a command that takes its arguments from here, but that
    /// `doors/cli` runs itself because it asks a question, shows progress or streams a file.
    pub fn interactive_command(mut self, command: Command, which: Interactive) -> Self {
        self.operation.commands.push((command, Runner::Interactive(which)));
        self
    }
}
