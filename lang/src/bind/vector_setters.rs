//! Binds a call of `db.create.setNodeVectorProperty` or its twin for relationships as a `SET`.

use std::sync::Arc;

use chronicle_engine::Value;
use chronicle_engine::vector::{Similarity, VectorOptions};
use chronicle_grammar::ast::Span;

use super::Binder;
use crate::budget::Meter;
use crate::expr::{Callee, Expr, Update};
use crate::host::HostFunction;
use crate::logical::Source;
use crate::{Error, ErrorKind, Result};

const SETTERS: [&str; 2] =
    ["db.create.setNodeVectorProperty", "db.create.setRelationshipVectorProperty"];

impl Binder<'_> {
    /// Returns the update that a call stands for, or `None` if it calls anything else.
    pub(super) fn vector_setter(&self, source: &Source, span: Span) -> Result<Option<Update>> {
        let Source::Procedure(procedure, _, arguments) = source else { return Ok(None) };
        let [Some(target), Some(key), Some(vector)] = &arguments[..] else { return Ok(None) };
        let name = procedure.name();
        if !SETTERS.contains(&name) || self.context.host.procedures.contains_key(name) {
            return Ok(None);
        }
        let convert = HostFunction::new(&format!("{name}(vector :: ANY)"), Box::new(as_vector))?;
        let value = Expr::Call(Callee::Host(Arc::new(convert)), vec![vector.clone()], span);
        Ok(Some(Update::SetProperty { target: target.clone(), key: key.clone(), value }))
    }
}

/// Checks a vector, and rounds it to 32-bit floats as Neo4j does.
fn as_vector(meter: &Meter, arguments: &[Value]) -> Result<Value> {
    let invalid = |message: &str| Error::new(ErrorKind::ArgumentError, message);
    let items = arguments.first().and_then(Value::as_list);
    let vector: Option<Vec<f64>> = items.and_then(|it| it.iter().map(Value::as_float).collect());
    let vector = vector.ok_or_else(|| invalid("a vector is a list of numbers"))?;
    let any_index = VectorOptions { similarity: Similarity::Euclidean, ..Default::default() };
    match any_index.fault_of(&vector) {
        Some(fault) => Err(invalid(&fault)),
        None => meter.list(vector.into_iter().map(|number| Ok(f64::from(number as f32).into()))),
    }
}
