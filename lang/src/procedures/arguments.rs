//! Reads the arguments of procedures. The executor has already checked them against the signature.
//! These helpers treat null as empty, and check the contents of maps and lists.

use crate::{Error, ErrorKind, Result, Value};

pub fn invalid(message: impl Into<String>) -> Error {
    Error::new(ErrorKind::ArgumentError, message)
}

pub fn string(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

pub(super) fn list(value: &Value) -> &[Value] {
    value.as_list().unwrap_or_default()
}

/// Reads a size or a limit. Null or a negative number gives 0.
pub(super) fn size(value: &Value) -> usize {
    value.as_int().and_then(|n| usize::try_from(n).ok()).unwrap_or(0)
}

pub fn count(n: usize) -> Value {
    Value::Int(i64::try_from(n).unwrap_or(i64::MAX))
}

/// Reads the named values of a map, any of which may be absent or null.
#[derive(Clone, Copy)]
pub struct Fields<'v>(pub &'v Value);

impl<'v> Fields<'v> {
    /// Wraps a map, and fails if it has a key that is not in `known`. A misspelt option would
    /// otherwise be silently ignored.
    pub fn only(value: &'v Value, known: &[&str]) -> Result<Self> {
        let mut keys = value.as_map().into_iter().flat_map(|map| map.keys());
        match keys.find(|key| !known.contains(&key.as_ref())) {
            Some(key) => {
                Err(invalid(format!("unknown option `{key}`; there are {}", known.join(", "))))
            }
            None => Ok(Self(value)),
        }
    }

    /// Converts the value of `key` with `read`, or returns `None` if it is absent or null. If
    /// `read` refuses the value, the error says that it must be `expected`.
    pub fn get<T>(
        self,
        key: &str,
        expected: &str,
        read: impl FnOnce(&'v Value) -> Option<T>,
    ) -> Result<Option<T>> {
        let value = self.0.as_map().and_then(|map| map.get(key)).filter(|value| !value.is_null());
        let wrong = || invalid(format!("`{key}` must be {expected}"));
        value.map(|value| read(value).ok_or_else(wrong)).transpose()
    }

    pub fn string(self, key: &str) -> Result<Option<&'v str>> {
        self.get(key, "a string", Value::as_str)
    }

    pub fn number(self, key: &str) -> Result<Option<f64>> {
        self.get(key, "a number", Value::as_float)
    }

    pub(super) fn between(self, key: &str, least: f64, most: f64) -> Result<Option<f64>> {
        let expected = if most.is_finite() {
            format!("a number from {least} to {most}")
        } else {
            format!("a number, {least} or more")
        };
        self.get(key, &expected, |value| value.as_float().filter(|it| (least..=most).contains(it)))
    }

    pub fn size(self, key: &str) -> Result<Option<usize>> {
        self.get(key, "an integer, 0 or more", |value| usize::try_from(value.as_int()?).ok())
    }

    pub fn flag(self, key: &str) -> Result<bool> {
        Ok(self.get(key, "true or false", Value::as_bool)?.unwrap_or(false))
    }

    /// Returns the entries of the map under `key`, except those that are null.
    pub fn entries(self, key: &str) -> Result<Vec<(&'v str, &'v Value)>> {
        let entries = self.get(key, "a map", Value::as_map)?.into_iter().flatten();
        Ok(entries
            .filter(|(_, value)| !value.is_null())
            .map(|(key, value)| (&**key, value))
            .collect())
    }
}
