//! Runs a statement that a caller wrote, or a built-in query that a caller named.

use anyhow::Result;
use chronicle_lang::{Database, Map, Options, Rows, Value, quoting};
use schemars::JsonSchema;
use serde::Deserialize;

use super::arguments::SessionArgs;
use super::{Core, QUERIES};
use crate::caller::Refusal;

type JsonObject = serde_json::Map<String, serde_json::Value>;

#[derive(Deserialize, JsonSchema)]
pub struct Statement {
    /// One openCypher statement.
    #[schemars(extend("max_bytes" = 1 << 20))]
    pub query: String,
    #[serde(flatten)]
    pub inputs: Inputs,
}

#[derive(Deserialize, JsonSchema)]
pub struct Inputs {
    /// The values of its $parameters.
    pub params: Option<JsonObject>,
    #[serde(flatten)]
    pub scope: SessionArgs,
}

/// Reports an error in a caller's statement, with a message that points into the statement's text.
#[derive(Debug, thiserror::Error)]
#[error("{message}")]
pub struct StatementError {
    pub error: chronicle_lang::Error,
    message: String,
}

impl Core {
    pub fn run_statement(&self, statement: &Statement, may_write: bool) -> Result<Rows> {
        self.run_on(&self.db, &statement.query, &statement.inputs, may_write)
    }

    /// Runs the built-in query of this name, even if the user has stored one with the same name.
    pub fn run_built_in(&self, name: &str, inputs: &Inputs) -> Result<Rows> {
        if !QUERIES.iter().any(|(built_in, _)| *built_in == name) {
            let name = quoting::code(name, 80);
            let why = format!("there is no built-in query {name}; `SHOW QUERIES` lists them");
            return Err(Refusal::NotFound(why).into());
        }
        self.run_on(&self.built_in_db, &format!("CALL {name}"), inputs, false)
    }

    /// Returns the [`Options::view`] that narrows a query to one recording, which must exist.
    pub fn session_view(&self, session: Option<u64>) -> Result<Option<(String, Vec<Value>)>> {
        session.map(|_| Ok(("scope".into(), vec![self.session_scope(session)?]))).transpose()
    }

    fn run_on(&self, db: &Database, text: &str, inputs: &Inputs, may_write: bool) -> Result<Rows> {
        let view = self.session_view(inputs.scope.session)?;
        let options = Options {
            read_only: !may_write || self.require_right_to_write().is_err(),
            view,
            ..self.options.clone()
        };
        let values = inputs.params.as_ref().map(parameters).unwrap_or_default();
        db.query_with(text, &values, &options)
            .map_err(|error| StatementError { message: error.render(text), error }.into())
    }
}

/// Converts JSON values to a query's parameters.
pub fn parameters(given: &JsonObject) -> Map {
    given
        .iter()
        .map(|(name, value)| (name.as_str().into(), chronicle_lang::value_from_json(value)))
        .collect()
}
