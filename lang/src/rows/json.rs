//! Converts values to and from JSON.

use chronicle_engine::{Map, Path, Value};
use serde_json::{Value as Json, json};

use super::Rows;
use crate::functions::point_from_map;

/// JSON has no number for these floats, so they are written by name.
const NON_FINITE: [(&str, f64); 3] =
    [("NaN", f64::NAN), ("Infinity", f64::INFINITY), ("-Infinity", f64::NEG_INFINITY)];

/// Returns a path's first node, followed by each relationship and the node after it.
pub(crate) fn elements(path: &Path) -> impl Iterator<Item = Value> + '_ {
    let steps = path.edges.iter().zip(path.nodes().skip(1));
    let steps = steps.flat_map(|(edge, node)| [Value::from(*edge), node.into()]);
    std::iter::once(path.start.into()).chain(steps)
}

impl Rows {
    /// Converts a value from this result to JSON.
    ///
    /// A node, a relationship, a path, a point or a float that is not finite becomes an object with
    /// the key `$node`, `$rel`, `$path`, `$point` or `$float`. Dates, times and durations become
    /// strings.
    pub fn json(&self, value: &Value) -> Json {
        let object = |map: Option<&Map>| -> Json {
            map.into_iter().flatten().map(|(key, value)| (&**key, self.json(value))).collect()
        };
        match value {
            Value::Null => Json::Null,
            Value::Bool(value) => (*value).into(),
            Value::Int(value) => (*value).into(),
            Value::Float(_) => match NON_FINITE.iter().find(|(_, float)| *value == (*float).into())
            {
                Some((name, _)) => json!({ "$float": name }),
                None => value.as_float().into(),
            },
            Value::Str(text) => (&**text).into(),
            Value::List(items) => items.iter().map(|item| self.json(item)).collect(),
            Value::Map(map) => object(Some(map)),
            Value::Temporal(value) => value.to_string().into(),
            Value::Point(point) => {
                let field = |key| Some((key, self.json(&point.field(key)?)));
                let fields: Json = ["srid", "x", "y", "z"].into_iter().filter_map(field).collect();
                json!({ "$point": fields })
            }
            Value::Node(node) => json!({
                "$node": node.0,
                "labels": self.labels(value),
                "properties": object(self.properties(value)),
            }),
            Value::Edge(edge) => json!({
                "$rel": edge.id,
                "type": self.labels(value).first(),
                "start": edge.from.0,
                "end": edge.to.0,
                "properties": object(self.properties(value)),
            }),
            Value::Path(path) => {
                json!({ "$path": elements(path).map(|part| self.json(&part)).collect::<Json>() })
            }
            other => self.text(other).into(),
        }
    }
}

/// Converts JSON to a value, for use as a query parameter.
///
/// `{"$float": "NaN"}` becomes that float, and so do the same forms for `Infinity` and `-Infinity`.
/// `{"$point": {"x": 1, "y": 2}}` becomes the point that Cypher's `point` makes of the inner map.
/// An integer that does not fit in an `i64` becomes a float.
pub fn value_from_json(json: &Json) -> Value {
    match json {
        Json::Null => Value::Null,
        Json::Bool(value) => (*value).into(),
        Json::Number(number) => number.as_i64().map_or_else(|| number.as_f64().into(), Value::Int),
        Json::String(text) => text.as_str().into(),
        Json::Array(items) => items.iter().map(value_from_json).collect(),
        Json::Object(map) => {
            let tag = map.get("$float").and_then(Json::as_str).filter(|_| map.len() == 1);
            if let Some((_, float)) = NON_FINITE.iter().find(|(name, _)| Some(*name) == tag) {
                return (*float).into();
            }
            let map: Map = map
                .iter()
                .map(|(key, value)| (key.as_str().into(), value_from_json(value)))
                .collect();
            let fields = map.get("$point").and_then(Value::as_map).filter(|_| map.len() == 1);
            let point = fields.and_then(|fields| point_from_map(fields).ok()?);
            point.map_or_else(|| map.into(), Value::from)
        }
    }
}
