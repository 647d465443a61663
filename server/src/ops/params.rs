//! An operation's parameters. One description yields the JSON Schema and checks the arguments.

use serde::de::DeserializeOwned;
use serde_json::{Map, Value, json};

use super::Failure;

/// Longer text is refused unless the parameter says otherwise.
const TEXT_BYTES: usize = 16 * 1024;

#[derive(Clone)]
pub enum Kind {
    Text { bytes: usize },
    Integer { min: i64, max: i64 },
    Number,
    Boolean,
    Choice(&'static [&'static str]),
    Object,
    List(Box<Kind>),
}

impl Kind {
    pub const TEXT: Self = Self::Text { bytes: TEXT_BYTES };

    /// Flat on purpose: clients choke on `$ref`, on a list of types and on `true`.
    pub fn schema(&self) -> Value {
        match self {
            Self::Text { .. } => json!({"type": "string"}),
            Self::Integer { min, max } => {
                let mut schema = json!({"type": "integer"});
                for (key, bound) in [("minimum", *min), ("maximum", *max)] {
                    if bound != i64::MIN && bound != i64::MAX {
                        schema[key] = bound.into();
                    }
                }
                schema
            }
            Self::Number => json!({"type": "number"}),
            Self::Boolean => json!({"type": "boolean"}),
            Self::Choice(choices) => json!({"type": "string", "enum": choices}),
            Self::Object => json!({"type": "object"}),
            Self::List(item) => json!({"type": "array", "items": item.schema()}),
        }
    }

    /// What a value must be, to follow "must be".
    pub fn wanted(&self) -> String {
        match self {
            Self::Text { bytes } => format!("text of at most {bytes} bytes"),
            Self::Integer { min: i64::MIN, .. } => "an integer".into(),
            Self::Integer { min, max: i64::MAX } => format!("an integer from {min}"),
            Self::Integer { min, max } => format!("an integer from {min} to {max}"),
            Self::Number => "a number".into(),
            Self::Boolean => "true or false".into(),
            Self::Choice(choices) => format!("one of {}", choices.join(", ")),
            Self::Object => "an object".into(),
            Self::List(item) => format!("a list, each item {}", item.wanted()),
        }
    }

    /// `value` as this kind. Query strings and prompts carry only text, and models quote numbers.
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
            (Self::Integer { min, max }, Value::Number(number)) => {
                let whole =
                    number.as_f64().filter(|float| float.fract() == 0.0 && float.abs() < 1e15);
                let integer = number.as_i64().or(whole.map(|float| float as i64))?;
                (*min..=*max).contains(&integer).then(|| integer.into())
            }
            (Self::List(item), Value::Array(items)) => {
                items.into_iter().map(|each| item.coerce(each)).collect()
            }
            (Self::List(item), one) => Some(json!([item.coerce(one)?])),
            (Self::Number, value @ Value::Number(_))
            | (Self::Boolean, value @ Value::Bool(_))
            | (Self::Object, value @ Value::Object(_)) => Some(value),
            _ => None,
        }
    }
}

#[derive(Clone)]
pub struct Param {
    pub name: String,
    pub kind: Kind,
    pub about: String,
    pub required: bool,
    pub default: Option<Value>,
    /// Whether leaving it out does more, so that an empty value must not count as that.
    pub narrows: bool,
}

impl Param {
    pub fn new(name: &str, kind: Kind, about: &str) -> Self {
        Self {
            name: name.into(),
            kind,
            about: about.into(),
            required: false,
            default: None,
            narrows: false,
        }
    }

    pub fn text(name: &str, about: &str) -> Self {
        Self::new(name, Kind::TEXT, about)
    }

    pub fn integer(name: &str, min: i64, max: i64, about: &str) -> Self {
        Self::new(name, Kind::Integer { min, max }, about)
    }

    /// The number of a session or a frame.
    pub fn id(name: &str, about: &str) -> Self {
        Self::integer(name, 0, i64::MAX, about)
    }

    pub fn flag(name: &str, about: &str) -> Self {
        Self::new(name, Kind::Boolean, about).or(false)
    }

    pub fn required(self) -> Self {
        Self { required: true, ..self }
    }

    pub fn narrowing(self) -> Self {
        Self { narrows: true, ..self }
    }

    pub fn or(self, default: impl Into<Value>) -> Self {
        Self { default: Some(default.into()), ..self }
    }

    pub fn schema(&self) -> Value {
        let mut schema = self.kind.schema();
        if !self.about.is_empty() {
            schema["description"] = self.about.as_str().into();
        }
        if let Some(default) = &self.default {
            schema["default"] = default.clone();
        }
        schema
    }
}

/// The schema of an object that holds these parameters.
pub fn object_schema<'a>(params: impl Iterator<Item = &'a Param> + Clone) -> Map<String, Value> {
    let required: Vec<_> =
        params.clone().filter(|param| param.required).map(|param| &param.name).collect();
    let properties = params.map(|param| (param.name.clone(), param.schema())).collect();
    let mut schema = Map::new();
    schema.insert("type".into(), "object".into());
    schema.insert("properties".into(), Value::Object(properties));
    schema.insert("additionalProperties".into(), false.into());
    if !required.is_empty() {
        schema.insert("required".into(), json!(required));
    }
    schema
}

/// Arguments that fit their parameters, with the defaults filled in.
pub struct Arguments(pub Map<String, Value>);

impl Arguments {
    pub fn check(params: &[Param], mut given: Map<String, Value>) -> Result<Self, Failure> {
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
            let Param { name, kind, .. } = param;
            // Clients fill what they mean to leave out with null, or with nothing.
            let left_out = |value: &Value| {
                value.is_null() || (*value == "" && !param.required && !param.narrows)
            };
            let value = match given.remove(name).filter(|value| !left_out(value)) {
                Some(value) => Some(
                    kind.coerce(value).ok_or_else(|| format!("`{name}` must be {}", kind.wanted())),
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

    pub fn text(&self, name: &str) -> Option<&str> {
        self.0.get(name)?.as_str()
    }

    pub fn number<T: TryFrom<i64>>(&self, name: &str) -> Option<T> {
        self.0.get(name)?.as_i64()?.try_into().ok()
    }

    pub fn flag(&self, name: &str) -> bool {
        self.0.get(name).is_some_and(|value| *value == true)
    }

    /// All the arguments as the core's own type for them.
    pub fn parse<T: DeserializeOwned>(&self) -> Result<T, Failure> {
        T::deserialize(&self.0).map_err(|error| Failure::invalid(error.to_string()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn check(given: Value) -> Result<Value, String> {
        let params = [
            Param::text("query", "Words.").required(),
            Param::integer("limit", 1, 50, "").or(10),
            Param::new("params", Kind::Object, ""),
        ];
        let given = given.as_object().unwrap().clone();
        Arguments::check(&params, given)
            .map(|checked| checked.0.into())
            .map_err(|failure| failure.to_string())
    }

    #[test]
    fn what_clients_really_send_is_understood() {
        assert_eq!(
            check(json!({"query": 882, "limit": null})),
            Ok(json!({"query": "882", "limit": 10}))
        );
        assert_eq!(check(json!({"query": "", "limit": 3.0})), Ok(json!({"query": "", "limit": 3})));
        assert_eq!(
            check(json!({"query": "a", "limit": "7", "params": "{\"x\": 1}"})),
            Ok(json!({"query": "a", "limit": 7, "params": {"x": 1}}))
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
            "unknown argument `q`; the arguments are: query, limit, params"
        );
    }
}
