//! Derives an operation's parameters from its struct of arguments, and checks what a caller gave.
//!
//! A struct describes its fields with doc comments and with the attributes of `serde` and
//! `schemars`. Three more keywords can be set with `#[schemars(extend(...))]`:
//!
//! | Keyword | Meaning |
//! |---|---|
//! | `tool_maximum` | A lower maximum for MCP, where a reply must fit in a model's context. |
//! | `max_bytes` | The longest text that MCP and REST accept, if it is not 16 KiB. |
//! | `value_name` | What `--help` calls the value. |

use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value, json};

use super::Failure;
use crate::caller::Caller;

const TEXT_BYTES: usize = 16 * 1024;

#[derive(Clone)]
pub enum ParamType {
    Text { bytes: usize },
    Integer { min: i64, max: i64, tool_max: i64 },
    Number { range: Option<(f64, f64)> },
    Boolean,
    Choice(Vec<String>),
    Object,
    List(Box<ParamType>),
}

impl ParamType {
    pub const TEXT: Self = Self::Text { bytes: TEXT_BYTES };

    pub const fn integer(min: i64, max: i64) -> Self {
        Self::Integer { min, max, tool_max: max }
    }

    /// Reads the schema that `schemars` derived for a field.
    fn of(schema: &Value) -> Self {
        if let Some(choices) = schema["enum"].as_array() {
            return Self::Choice(
                choices.iter().filter_map(Value::as_str).map(Into::into).collect(),
            );
        }
        // An optional field has two types, and the second is null.
        match schema["type"].get(0).unwrap_or(&schema["type"]).as_str() {
            Some("string") => Self::Text {
                bytes: schema["max_bytes"].as_u64().map_or(TEXT_BYTES, |bytes| bytes as usize),
            },
            Some("integer") => {
                let max = schema["maximum"].as_i64().unwrap_or(i64::MAX);
                let tool_max = schema["tool_maximum"].as_i64().unwrap_or(max);
                Self::Integer { min: schema["minimum"].as_i64().unwrap_or(i64::MIN), max, tool_max }
            }
            Some("number") => {
                Self::Number { range: schema["minimum"].as_f64().zip(schema["maximum"].as_f64()) }
            }
            Some("boolean") => Self::Boolean,
            Some("object") => Self::Object,
            Some("array") => Self::List(Box::new(Self::of(&schema["items"]))),
            _ => panic!("an operation cannot take an argument like {schema}"),
        }
    }

    /// Returns the type with the limits that apply to this caller.
    fn for_caller(&self, caller: Caller) -> Self {
        match (self, caller) {
            (Self::Integer { min, tool_max, .. }, Caller::Agent) => Self::integer(*min, *tool_max),
            // The limit on text protects a server. A command runs in the user's own process, so it
            // needs none.
            (Self::Text { .. }, Caller::User) => Self::Text { bytes: usize::MAX },
            _ => self.clone(),
        }
    }

    /// The schema is flat on purpose: MCP clients fail on `$ref`, on a list of types and on `true`.
    fn schema(&self) -> Value {
        match self {
            Self::Text { .. } => json!({"type": "string"}),
            Self::Integer { min, max, .. } => {
                let mut schema = json!({"type": "integer"});
                for (key, bound) in [("minimum", *min), ("maximum", *max)] {
                    if bound != i64::MIN && bound != i64::MAX {
                        schema[key] = bound.into();
                    }
                }
                schema
            }
            Self::Number { range: None } => json!({"type": "number"}),
            Self::Number { range: Some((min, max)) } => {
                json!({"type": "number", "minimum": min, "maximum": max})
            }
            Self::Boolean => json!({"type": "boolean"}),
            Self::Choice(choices) => json!({"type": "string", "enum": choices}),
            Self::Object => json!({"type": "object"}),
            Self::List(item) => json!({"type": "array", "items": item.schema()}),
        }
    }

    /// Describes a valid value, in words that can follow "must be".
    pub fn expected(&self) -> String {
        match self {
            Self::Text { bytes } => format!("text of at most {bytes} bytes"),
            Self::Integer { min: i64::MIN, .. } => "an integer".into(),
            Self::Integer { min, max: i64::MAX, .. } => format!("an integer from {min}"),
            Self::Integer { min, max, .. } => format!("an integer from {min} to {max}"),
            Self::Number { range: None } => "a number".into(),
            Self::Number { range: Some((min, max)) } => format!("a number from {min} to {max}"),
            Self::Boolean => "true or false".into(),
            Self::Choice(choices) => format!("one of {}", choices.join(", ")),
            Self::Object => "an object".into(),
            Self::List(item) => format!("a list, each item {}", item.expected()),
        }
    }

    /// Converts a value to this type. Query strings and prompts carry only text, and models often
    /// put numbers in quotes.
    fn coerce(&self, value: Value) -> Option<Value> {
        match (self, value) {
            (Self::Text { bytes }, Value::String(text)) => {
                (text.len() <= *bytes).then(|| text.into())
            }
            (Self::Text { .. }, Value::Number(number)) => Some(number.to_string().into()),
            (Self::Choice(choices), Value::String(text)) => choices
                .iter()
                .find(|choice| choice.eq_ignore_ascii_case(&text))
                .map(|choice| json!(choice)),
            (_, Value::String(text)) => self.coerce(serde_json::from_str(&text).ok()?),
            (Self::Integer { min, max, .. }, Value::Number(number)) => {
                let whole =
                    number.as_f64().filter(|float| float.fract() == 0.0 && float.abs() < 1e15);
                let integer = number.as_i64().or(whole.map(|float| float as i64))?;
                (*min..=*max).contains(&integer).then(|| integer.into())
            }
            (Self::List(item), Value::Array(items)) => {
                items.into_iter().map(|each| item.coerce(each)).collect()
            }
            (Self::List(item), one) => Some(json!([item.coerce(one)?])),
            (Self::Number { range }, Value::Number(number)) => {
                let float = number.as_f64()?;
                range.is_none_or(|(min, max)| (min..=max).contains(&float)).then(|| number.into())
            }
            (Self::Boolean, value @ Value::Bool(_)) | (Self::Object, value @ Value::Object(_)) => {
                Some(value)
            }
            _ => None,
        }
    }
}

#[derive(Clone)]
pub struct Param {
    pub name: String,
    pub kind: ParamType,
    pub about: String,
    pub required: bool,
    pub default: Option<Value>,
    pub value_name: String,
}

impl Param {
    pub fn new(name: &str, kind: ParamType, about: &str) -> Self {
        let value_name = name.to_uppercase();
        Self {
            name: name.into(),
            kind,
            about: about.into(),
            required: false,
            default: None,
            value_name,
        }
    }

    /// Returns one parameter for each field of `A`, with the required ones first.
    pub(super) fn all_of<A: JsonSchema>() -> Vec<Self> {
        let settings = SchemaSettings::default().with(|settings| settings.inline_subschemas = true);
        Self::all_in(A::json_schema(&mut settings.into_generator()).as_value())
    }

    fn all_in(object: &Value) -> Vec<Self> {
        let required = object["required"].as_array().map_or(&[][..], Vec::as_slice);
        let param = |(name, field): (&String, &Value)| {
            let about = field["description"].as_str().unwrap_or_default().replace('\n', " ");
            let mut param = Self::new(name, ParamType::of(field), &about);
            param.required = required.iter().any(|other| other == name);
            let is_empty = [json!(null), json!(""), json!([])].contains(&field["default"]);
            param.default = (!is_empty).then(|| field["default"].clone());
            if let Some(value_name) = field["value_name"].as_str() {
                param.value_name = value_name.into();
            }
            param
        };
        let mut params: Vec<_> =
            object["properties"].as_object().into_iter().flatten().map(param).collect();
        params.sort_by_key(|param| !param.required);
        params
    }

    pub fn schema(&self, caller: Caller) -> Value {
        let mut schema = self.kind.for_caller(caller).schema();
        if !self.about.is_empty() {
            schema["description"] = self.about.as_str().into();
        }
        if let Some(default) = &self.default {
            schema["default"] = default.clone();
        }
        schema
    }
}

/// Returns the schema of an object that holds these parameters.
pub fn object_schema<'a>(
    params: impl Iterator<Item = &'a Param> + Clone,
    caller: Caller,
) -> Map<String, Value> {
    let required: Vec<_> =
        params.clone().filter(|param| param.required).map(|param| &param.name).collect();
    let properties = params.map(|param| (param.name.clone(), param.schema(caller))).collect();
    let mut schema = Map::new();
    schema.insert("type".into(), "object".into());
    schema.insert("properties".into(), Value::Object(properties));
    schema.insert("additionalProperties".into(), false.into());
    if !required.is_empty() {
        schema.insert("required".into(), json!(required));
    }
    schema
}

/// Holds arguments that have been checked against their parameters, with the defaults filled in.
pub struct Arguments(pub(super) Map<String, Value>);

impl Arguments {
    /// Removes optional arguments that are empty strings, which some clients send for an argument
    /// that they mean to leave out.
    pub(super) fn drop_empty<'p>(
        params: impl IntoIterator<Item = &'p Param>,
        given: &mut Map<String, Value>,
    ) {
        for param in params {
            if !param.required && given.get(&param.name).is_some_and(|value| *value == "") {
                given.remove(&param.name);
            }
        }
    }

    pub(super) fn check(
        params: &[Param],
        caller: Caller,
        mut given: Map<String, Value>,
    ) -> Result<Self, Failure> {
        if let Some(name) =
            given.keys().find(|name| !params.iter().any(|param| param.name == **name))
        {
            let known: Vec<_> = params.iter().map(|param| param.name.as_str()).collect();
            let known = if known.is_empty() { "none".into() } else { known.join(", ") };
            return Err(Failure::invalid(format!(
                "unknown argument `{name:.60}`; the arguments are: {known}"
            )));
        }
        let mut checked = Map::new();
        for param in params {
            let (name, kind) = (&param.name, param.kind.for_caller(caller));
            let value = match given.remove(name).filter(|value| !value.is_null()) {
                Some(value) => Some(
                    kind.coerce(value)
                        .ok_or_else(|| format!("`{name}` must be {}", kind.expected())),
                ),
                None if param.required => {
                    Some(Err(format!("`{name}` is required. {}", param.about)))
                }
                None => param.default.clone().map(Ok),
            };
            if let Some(value) = value {
                checked.insert(name.clone(), value.map_err(Failure::invalid)?);
            }
        }
        Ok(Self(checked))
    }

    /// Converts the arguments to the struct that the operation was declared with.
    pub fn parse<A: DeserializeOwned>(&self) -> Result<A, Failure> {
        A::deserialize(&self.0).map_err(|error| Failure::invalid(error.to_string()))
    }
}

#[cfg(test)]
mod tests {
    use serde::{Deserialize, Serialize};

    use super::*;
    use crate::app::arguments::Paging;

    #[derive(Deserialize, Serialize, JsonSchema)]
    struct Example {
        /// Words.
        query: String,
        params: Option<Map<String, Value>>,
        #[serde(flatten, skip_serializing)]
        paging: Paging<10, 50>,
    }

    fn check_for(caller: Caller, given: Value) -> Result<Value, String> {
        let given = given.as_object().unwrap().clone();
        let checked = Arguments::check(&Param::all_of::<Example>(), caller, given);
        let example: Example = checked.and_then(|it| it.parse()).map_err(|it| it.to_string())?;
        Ok(json!([example.query, example.paging.limit, example.params]))
    }

    fn check(given: Value) -> Result<Value, String> {
        check_for(Caller::Agent, given)
    }

    #[test]
    fn what_clients_really_send_is_understood() {
        assert_eq!(check(json!({"query": 882, "limit": null})), Ok(json!(["882", 10, null])));
        assert_eq!(check(json!({"query": "", "limit": 3.0})), Ok(json!(["", 3, null])));
        assert_eq!(
            check(json!({"query": "a", "limit": "7", "params": "{\"x\": 1}"})),
            Ok(json!(["a", 7, {"x": 1}]))
        );
    }

    #[test]
    fn errors_say_how_to_retry() {
        assert_eq!(check(json!({})).unwrap_err(), "`query` is required. Words.");
        assert_eq!(
            check(json!({"query": "a", "limit": 51})).unwrap_err(),
            "`limit` must be an integer from 1 to 50"
        );
        assert_eq!(
            check(json!({"q": "a"})).unwrap_err(),
            "unknown argument `q`; the arguments are: query, limit, offset, params"
        );
    }

    #[test]
    fn only_a_model_gets_the_lower_maximum() {
        for caller in [Caller::User, Caller::Program] {
            let with_limit = |limit: u32| check_for(caller, json!({"query": "a", "limit": limit}));
            assert_eq!(with_limit(1000), Ok(json!(["a", 1000, null])));
            assert_eq!(with_limit(1001).unwrap_err(), "`limit` must be an integer from 1 to 1000");
        }
    }
}
