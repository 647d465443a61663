//! Defines a procedure and a host function, each with its parsed signature.

use chronicle_engine::Value;
use chronicle_grammar::ast::Signature;

use super::{Context, Editor};
use crate::budget::Meter;
use crate::{Error, ErrorKind, Result};

type ProcedureBody = dyn Fn(&Context, &[Value]) -> Result<Vec<Vec<Value>>> + Send + Sync;
pub(super) type WriterBody = fn(&mut dyn Editor, &[Value]) -> Result<Vec<Vec<Value>>>;
type FunctionBody = dyn Fn(&Meter, &[Value]) -> Result<Value> + Send + Sync;

pub(crate) struct Procedure {
    pub signature: Signature,
    /// The signature as it was written.
    pub source: String,
    pub description: String,
    body: Body,
}

enum Body {
    Reads(Box<ProcedureBody>),
    Writes(WriterBody),
}

impl Procedure {
    pub fn new(source: &str, description: &str, body: Box<ProcedureBody>) -> Result<Self> {
        Self::with_body(source, description, Body::Reads(body))
    }

    pub(super) fn writing(source: &str, description: &str, body: WriterBody) -> Result<Self> {
        Self::with_body(source, description, Body::Writes(body))
    }

    fn with_body(source: &str, description: &str, body: Body) -> Result<Self> {
        let signature = chronicle_grammar::parse_signature(source)?;
        Ok(Self { signature, source: source.into(), description: description.into(), body })
    }

    pub fn name(&self) -> &str {
        &self.signature.name.text
    }

    /// Returns whether a statement that calls this is a write, which must use [`Self::edit`].
    pub fn writes(&self) -> bool {
        matches!(self.body, Body::Writes(_))
    }

    pub fn call(&self, context: &Context, arguments: &[Value]) -> Result<Vec<Vec<Value>>> {
        match &self.body {
            Body::Reads(body) => self.checked(body(context, arguments)?),
            Body::Writes(_) => {
                let message = format!("`{}` writes, and only reading is allowed here", self.name());
                Err(Error::new(ErrorKind::ReadOnly, message))
            }
        }
    }

    /// Runs a procedure that writes. Any other gives no rows.
    pub fn edit(&self, editor: &mut dyn Editor, arguments: &[Value]) -> Result<Vec<Vec<Value>>> {
        let Body::Writes(body) = self.body else { return Ok(Vec::new()) };
        self.checked(body(editor, arguments)?)
    }

    fn checked(&self, rows: Vec<Vec<Value>>) -> Result<Vec<Vec<Value>>> {
        let width = self.signature.columns.len();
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
