//! Defines a procedure and a host function, each with its parsed signature.

use chronicle_engine::Value;
use chronicle_grammar::ast::Signature;

use super::Context;
use crate::budget::Meter;
use crate::{Error, ErrorKind, Result};

type ProcedureBody = dyn Fn(&Context, &[Value]) -> Result<Vec<Vec<Value>>> + Send + Sync;
type FunctionBody = dyn Fn(&Meter, &[Value]) -> Result<Value> + Send + Sync;

pub(crate) struct Procedure {
    pub signature: Signature,
    /// The signature as it was written.
    pub source: String,
    pub description: String,
    body: Box<ProcedureBody>,
}

impl Procedure {
    pub fn new(source: &str, description: &str, body: Box<ProcedureBody>) -> Result<Self> {
        let signature = chronicle_grammar::parse_signature(source)?;
        Ok(Self { signature, source: source.into(), description: description.into(), body })
    }

    pub fn name(&self) -> &str {
        &self.signature.name.text
    }

    pub fn call(&self, context: &Context, arguments: &[Value]) -> Result<Vec<Vec<Value>>> {
        let (rows, width) = ((self.body)(context, arguments)?, self.signature.columns.len());
        if let Some(odd) = rows.iter().find(|row| row.len() != width) {
            let message =
                format!("`{}` gave {} values for {width} columns", self.name(), odd.len());
            return Err(Error::new(ErrorKind::ProcedureError, message));
        }
        Ok(rows)
    }
}

/// A function that is not part of Cypher itself. Its defaults and types come from its signature, as
/// a procedure's do.
pub(crate) struct HostFunction {
    pub signature: Signature,
    /// The signature as it was written.
    pub source: String,
    pub body: Box<FunctionBody>,
}

impl HostFunction {
    pub fn new(source: &str, body: Box<FunctionBody>) -> Result<Self> {
        let signature = chronicle_grammar::parse_signature(source)?;
        Ok(Self { signature, source: source.into(), body })
    }

    pub fn name(&self) -> &str {
        &self.signature.name.text
    }
}
