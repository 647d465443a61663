//! Finds a function by name, and checks its arguments against its signature.

use std::ops::Deref;
use std::sync::{LazyLock, OnceLock};

use super::{Env, Types, conversion, lists, maths, scalars, strings, time, type_error};
use crate::{Map, Path, Result, Temporal, Value};

type Body = fn(Args, &Env) -> Result<Value>;

/// A row of one of the tables of functions.
pub(super) struct Definition {
    /// A parameter with a default is optional; the body supplies the value.
    signature: &'static str,
    description: &'static str,
    body: Body,
    unchecked: bool,
    variadic: bool,
    deterministic: bool,
    of_float: Option<fn(f64) -> f64>,
}

/// A function whose body sees only arguments of the right types. A null argument gives null.
pub(super) const fn define(
    signature: &'static str,
    description: &'static str,
    body: Body,
) -> Definition {
    Definition {
        signature,
        description,
        body,
        unchecked: false,
        variadic: false,
        deterministic: true,
        of_float: None,
    }
}

impl Definition {
    /// The body sees every argument as it is, null too.
    pub const fn unchecked(self) -> Self {
        Self { unchecked: true, ..self }
    }

    /// The last parameter may be repeated.
    pub const fn variadic(self) -> Self {
        Self { variadic: true, ..self }
    }

    pub const fn volatile(self) -> Self {
        Self { deterministic: false, ..self }
    }

    /// All that the body does is apply `function` to its one number.
    pub const fn of_float(self, function: fn(f64) -> f64) -> Self {
        Self { of_float: Some(function), ..self }
    }

    fn name(&self) -> &'static str {
        self.signature.split('(').next().unwrap_or_default()
    }
}

/// A built-in function.
pub struct Function {
    pub name: &'static str,
    pub description: &'static str,
    pub returns: Types,
    /// Within one statement, equal arguments give equal results.
    pub deterministic: bool,
    pub params: Vec<Types>,
    /// How many of the parameters must be given.
    pub required: usize,
    /// The last parameter may be repeated.
    pub variadic: bool,
    /// What it does with a number, if it takes one and gives a float.
    pub of_float: Option<fn(f64) -> f64>,
    definition: &'static Definition,
}

/// A signature is parsed on first use, so that a short-lived process pays only for what it calls.
struct Entry {
    key: String,
    definition: &'static Definition,
    function: OnceLock<Function>,
}

/// Sorted by key.
static ENTRIES: LazyLock<Vec<Entry>> = LazyLock::new(|| {
    let tables = [scalars::ALL, lists::ALL, strings::ALL, maths::ALL, conversion::ALL];
    let definitions = tables.into_iter().chain(time::ALL.iter().copied()).flatten();
    let mut entries: Vec<_> = definitions
        .map(|definition| Entry {
            key: definition.name().to_ascii_lowercase(),
            definition,
            function: OnceLock::new(),
        })
        .collect();
    entries.sort_by(|a, b| a.key.cmp(&b.key));
    entries
});

/// The function with this name, in any case.
pub fn find(name: &str) -> Option<&'static Function> {
    let at = ENTRIES
        .binary_search_by_key(&name.to_ascii_lowercase().as_str(), |entry| &entry.key)
        .ok()?;
    Some(ENTRIES[at].function())
}

/// Every function, by name.
pub fn all() -> impl Iterator<Item = &'static Function> {
    ENTRIES.iter().map(Entry::function)
}

impl Entry {
    fn function(&self) -> &Function {
        self.function.get_or_init(|| {
            let definition = self.definition;
            let parsed = chronicle_grammar::parse_signature(definition.signature)
                .expect("a test parses every signature");
            Function {
                name: definition.name(),
                description: definition.description,
                returns: Types::from(&parsed.returns),
                deterministic: definition.deterministic,
                params: parsed
                    .parameters
                    .iter()
                    .map(|param| Types::from(&param.declared))
                    .collect(),
                required: parsed.parameters.iter().filter(|param| param.default.is_none()).count(),
                variadic: definition.variadic,
                of_float: definition.of_float,
                definition,
            }
        })
    }
}

impl Function {
    /// `name(parameter :: TYPE, ...) :: TYPE`.
    pub fn signature(&self) -> String {
        self.definition.signature.into()
    }

    /// Whether it takes this many arguments.
    pub fn accepts(&self, count: usize) -> bool {
        count >= self.required && (count <= self.params.len() || self.variadic)
    }

    /// The types that the argument at `index` may have.
    pub fn param(&self, index: usize) -> Types {
        self.params.get(index).copied().filter(|_| !self.definition.unchecked).unwrap_or(Types::ANY)
    }

    pub fn call(&self, args: &[Value], env: &Env) -> Result<Value> {
        if !self.accepts(args.len()) {
            return Err(type_error(format!(
                "wrong number of arguments for {}",
                self.definition.signature
            )));
        }
        if !self.definition.unchecked {
            if let Some((arg, types)) =
                args.iter().zip(&self.params).find(|(arg, types)| !types.admits(arg))
            {
                let error =
                    type_error(format!("{}() takes {types}, not {}", self.name, arg.type_name()));
                return Err(error.with_hint(self.definition.signature));
            }
            if args.iter().any(Value::is_null) {
                return Ok(Value::Null);
            }
        }
        (self.definition.body)(Args(args), env)
    }
}

/// A call's arguments. Each getter gives `None` for an optional argument that was left out.
#[derive(Clone, Copy)]
pub(super) struct Args<'a>(&'a [Value]);

impl Deref for Args<'_> {
    type Target = [Value];

    fn deref(&self) -> &[Value] {
        self.0
    }
}

impl<'a> Args<'a> {
    pub fn text(self, index: usize) -> Option<&'a str> {
        self.0.get(index)?.as_str()
    }

    pub fn int(self, index: usize) -> Option<i64> {
        self.0.get(index)?.as_int()
    }

    pub fn float(self, index: usize) -> Option<f64> {
        self.0.get(index)?.as_float()
    }

    pub fn list(self, index: usize) -> Option<&'a [Value]> {
        self.0.get(index)?.as_list()
    }

    pub fn map(self, index: usize) -> Option<&'a Map> {
        self.0.get(index)?.as_map()
    }

    pub fn path(self, index: usize) -> Option<&'a Path> {
        if let Value::Path(path) = self.0.get(index)? { Some(path) } else { None }
    }

    /// No signature can say "any temporal" briefly, so this checks.
    pub fn temporal(self, index: usize) -> Result<&'a Temporal> {
        let value = &self.0[index];
        value.as_temporal().ok_or_else(|| {
            type_error(format!("expected a date or a time, not {}", value.type_name()))
        })
    }
}
