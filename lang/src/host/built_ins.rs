//! Looks up the procedures and functions that every database has.

use std::sync::{Arc, OnceLock};

use chronicle_engine::Value;

use super::callable::WriterBody;
use super::{Context, HostFunction, Procedure};
use crate::Result;
use crate::budget::Meter;

/// The signature, the description and the body of a built-in procedure.
pub(crate) type ProcedureDefinition =
    (&'static str, &'static str, fn(&Context, &[Value]) -> Result<Vec<Vec<Value>>>);

/// The same for a built-in procedure that writes.
pub(crate) type WriterDefinition = (&'static str, &'static str, WriterBody);

/// The signature and the body of a built-in function.
pub(crate) type FunctionDefinition = (&'static str, fn(&Meter, &[Value]) -> Result<Value>);

/// Whether a function's body runs when its first argument is null. If not, the result is null.
type TakesNull = bool;

/// The registry of built-in procedures and functions. A signature is parsed when a query first
/// names it, and at most once in a process, so unused procedures cost nothing when a database is
/// opened.
pub(crate) struct BuiltIns {
    procedures: Vec<Entry<ProcedureDefinition, Procedure>>,
    writers: Vec<Entry<WriterDefinition, Procedure>>,
    functions: Vec<Entry<(FunctionDefinition, TakesNull), HostFunction>>,
}

struct Entry<Definition, Parsed> {
    name: &'static str,
    definition: Definition,
    parsed: OnceLock<Arc<Parsed>>,
}

impl<Definition, Parsed> Entry<Definition, Parsed> {
    fn new(signature: &'static str, definition: Definition) -> Self {
        let name = signature.split('(').next().unwrap_or_default();
        Self { name, definition, parsed: OnceLock::new() }
    }

    fn get(&self, parse: impl FnOnce() -> Result<Parsed>) -> Arc<Parsed> {
        let parse = || Arc::new(parse().expect("a test parses every built-in signature"));
        Arc::clone(self.parsed.get_or_init(parse))
    }
}

impl Entry<ProcedureDefinition, Procedure> {
    fn procedure(&self) -> Arc<Procedure> {
        let (signature, description, body) = self.definition;
        self.get(|| Procedure::new(signature, description, Box::new(body)))
    }
}

impl Entry<WriterDefinition, Procedure> {
    fn writer(&self) -> Arc<Procedure> {
        let (signature, description, body) = self.definition;
        self.get(|| Procedure::writing(signature, description, body))
    }
}

impl Entry<(FunctionDefinition, TakesNull), HostFunction> {
    fn function(&self) -> Arc<HostFunction> {
        let ((signature, body), takes_null) = self.definition;
        let unless_null = move |meter: &Meter, arguments: &[Value]| match arguments.first() {
            Some(Value::Null) if !takes_null => Ok(Value::Null),
            _ => body(meter, arguments),
        };
        self.get(|| HostFunction::new(signature, Box::new(unless_null)))
    }
}

impl BuiltIns {
    /// Each of `functions` gives null if its first argument is null. Those in `taking_null` decide
    /// for themselves.
    pub fn new(
        procedures: &[ProcedureDefinition],
        writers: &[WriterDefinition],
        functions: &[FunctionDefinition],
        taking_null: &[FunctionDefinition],
    ) -> Self {
        let functions = functions.iter().map(|row| (*row, false));
        let functions = functions.chain(taking_null.iter().map(|row| (*row, true)));
        Self {
            procedures: procedures.iter().map(|row| Entry::new(row.0, *row)).collect(),
            writers: writers.iter().map(|row| Entry::new(row.0, *row)).collect(),
            functions: functions
                .map(|(row, takes_null)| Entry::new(row.0, (row, takes_null)))
                .collect(),
        }
    }

    pub fn procedure(&self, name: &str) -> Option<Arc<Procedure>> {
        let reader = self.procedures.iter().find(|entry| entry.name == name).map(Entry::procedure);
        reader.or_else(|| self.writers.iter().find(|entry| entry.name == name).map(Entry::writer))
    }

    pub fn procedures(&self) -> impl Iterator<Item = Arc<Procedure>> {
        self.procedures.iter().map(Entry::procedure).chain(self.writers.iter().map(Entry::writer))
    }

    pub fn function(&self, name: &str) -> Option<Arc<HostFunction>> {
        self.functions
            .iter()
            .find(|entry| entry.name.eq_ignore_ascii_case(name))
            .map(Entry::function)
    }

    pub fn functions(&self) -> impl Iterator<Item = Arc<HostFunction>> {
        self.functions.iter().map(Entry::function)
    }
}
