//! Finds a function by name, and checks its arguments against its signature.

use std::ops::Deref;
use std::sync::{LazyLock, OnceLock};

use super::{Env, Types, conversion, lists, maths, points, scalars, strings, time, type_error};
use crate::{Map, Path, Result, Temporal, Value};

type Body = fn(Args, &Env) -> Result<Value>;

/// One entry in a table of functions.
pub(super) struct Definition {
    /// A default in the signature only marks its parameter as optional. The body has to supply the
    /// value itself.
    signature: &'static str,
    description: &'static str,
    body: Body,
    unchecked: bool,
    variadic: bool,
    deterministic: bool,
    of_float: Option<fn(f64) -> f64>,
}

/// Defines a function whose body receives only arguments of the declared types. If any argument is
/// null, the result is null and the body does not run.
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
    /// Turns off the checks of types and nulls, so that the body receives every argument as it is.
    pub const fn unchecked(self) -> Self {
        Self { unchecked: true, ..self }
    }

    /// Allows the last parameter to be repeated.
    pub const fn variadic(self) -> Self {
        Self { variadic: true, ..self }
    }

    pub const fn volatile(self) -> Self {
        Self { deterministic: false, ..self }
    }

    /// Declares that the body only applies `function` to its one number, so that the executor can
    /// call `function` directly.
    pub const fn of_float(self, function: fn(f64) -> f64) -> Self {
        Self { of_float: Some(function), ..self }
    }

    fn name(&self) -> &'static str {
        super::name_in(self.signature)
    }
}

/// A built-in function.
pub struct Function {
    pub name: &'static str,
    pub description: &'static str,
    pub returns: Types,
    /// Whether equal arguments always give equal results within one statement.
    pub deterministic: bool,
    pub params: Vec<Types>,
    /// The number of parameters that a call must supply.
    pub required: usize,
    /// Whether the last parameter may be repeated.
    pub variadic: bool,
    /// The plain Rust function behind it, if it takes one number and returns a float.
    pub of_float: Option<fn(f64) -> f64>,
    definition: &'static Definition,
}

/// An entry of the registry. Its signature is parsed on first use, so that a short-lived process
/// pays only for the functions that it calls.
struct Entry {
    key: String,
    definition: &'static Definition,
    function: OnceLock<Function>,
}

/// Holds every function, sorted by its name in lower case.
static ENTRIES: LazyLock<Vec<Entry>> = LazyLock::new(|| {
    let tables = [scalars::ALL, lists::ALL, strings::ALL, maths::ALL, points::ALL, conversion::ALL];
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

/// Returns the function with this name, ignoring case.
pub fn find(name: &str) -> Option<&'static Function> {
    let at = ENTRIES
        .binary_search_by_key(&name.to_ascii_lowercase().as_str(), |entry| &entry.key)
        .ok()?;
    Some(ENTRIES[at].function())
}

/// Returns every function, in order of name.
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
    /// Returns the signature in the form `name(parameter :: TYPE, ...) :: TYPE`.
    pub fn signature(&self) -> String {
        self.definition.signature.into()
    }

    /// Returns whether the function accepts this many arguments.
    pub fn accepts(&self, count: usize) -> bool {
        count >= self.required && (count <= self.params.len() || self.variadic)
    }

    /// Returns the types that the argument at `index` may have.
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

    /// Returns the argument as a temporal value, or a type error. The signatures declare such
    /// arguments as `ANY`, because there is no short name for all temporal types.
    pub fn temporal(self, index: usize) -> Result<&'a Temporal> {
        let value = &self.0[index];
        value.as_temporal().ok_or_else(|| {
            type_error(format!("expected a date or a time, not {}", value.type_name()))
        })
    }
}
