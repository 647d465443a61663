//! Declares the operations in one table. Their commands, MCP tools, REST routes and OpenAPI entries
//! are all generated from it, so they cannot drift apart.
//!
//! # Adding a read operation
//!
//! Write its stored query as a `.cypher` file under `queries/`, and declare it in `table/reads.rs`.
//! No other code changes. `list_tasks` is a complete example:
//!
//! - The struct of arguments is the only description of them. Its doc comments, defaults and ranges
//!   become the command's flags, the tool's schema, the route's parameters and the checks.
//! - The type of the result becomes the route's response schema.
//! - `tool`, `route` and `command` say which doors offer the operation.
//! - `permit` opens it to clients that have a profile. It must then read only through `call.core()`.
//!
//! The tests find a new read and call it. If it has a required argument, they ask for an example
//! call, because they cannot guess a value.
//!
//! May use: `app`, `models`, `setup`, `process`, `caller`, `terminal`.

mod command;
mod failure;
mod operation;
mod params;
mod permit;
mod reply;
mod service;
mod table;
mod turns;
mod user_tools;

pub use command::{Command, Interactive, Printed, Runner, Validator};
pub use failure::{Cause, Failure};
pub use operation::{Effect, Method, Operation};
pub use params::{Arguments, Param, ParamType, object_schema};
pub use permit::Permit;
pub use reply::Reply;
pub use service::{Call, Service};
pub use table::{operations, tool};
pub use user_tools::UserTool;
