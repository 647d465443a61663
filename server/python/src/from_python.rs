//! Converts Python's values to Cypher's. It reads the built-in types itself, and lets `_plain.py`
//! reduce every other type to them.
//!
//! May use: `calls`, `errors`.

use std::sync::Arc;
use std::time::Duration;

use chronicle_engine::{Crs, Point};
use chronicle_lang::{Error, ErrorKind, Map, Options, Temporal, Value, from_counts};
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyBool, PyDict, PyFloat, PyInt, PyList, PyMapping, PyString, PyTuple};

use crate::{calls, errors};

/// This is the language's own limit.
const MAX_DEPTH: usize = 256;
const DEFAULT_MEMORY: usize = 1 << 30;

/// Says why a value was not converted.
pub enum Refusal {
    /// The value is at fault, and the caller knows where it came from.
    Value(Error),
    Raised(PyErr),
}

impl Refusal {
    pub fn at(self, place: &str) -> PyErr {
        match self {
            Self::Value(why) => {
                errors::failed(&Error::new(why.kind(), format!("{place}: {why}")), "")
            }
            Self::Raised(error) => error,
        }
    }
}

impl From<PyErr> for Refusal {
    fn from(error: PyErr) -> Self {
        Self::Raised(error)
    }
}

impl From<Error> for Refusal {
    fn from(error: Error) -> Self {
        Self::Value(error)
    }
}

fn invalid(why: impl Into<String>) -> Refusal {
    Error::new(ErrorKind::ArgumentError, why).into()
}

/// Reads a number of seconds. Infinity means no limit.
pub fn time_limit(seconds: Option<f64>) -> PyResult<Option<Duration>> {
    match seconds {
        None => Ok(None),
        Some(it) if it > 0.0 => Ok(Some(Duration::try_from_secs_f64(it).unwrap_or(Duration::MAX))),
        Some(_) => Err(PyValueError::new_err("`timeout` must be more than zero seconds")),
    }
}

pub fn parameters(given: Option<&Bound<'_, PyAny>>, options: &Options) -> PyResult<Map> {
    let (Some(given), mut map) = (given, Map::new()) else { return Ok(Map::new()) };
    let mut reader = Reader::default();
    reader.allow(options.memory);
    let mut add = |name: Bound<'_, PyAny>, value: Bound<'_, PyAny>| {
        let name = key(&name).map_err(|why| why.at("the parameters"))?;
        let value =
            reader.value(&value, 0).map_err(|why| why.at(&format!("parameter `${name}`")))?;
        map.insert(name, value);
        PyResult::Ok(())
    };
    if let Ok(dict) = given.cast_exact::<PyDict>() {
        // The copy cannot change while a conversion runs Python code.
        dict.copy()?.iter().try_for_each(|(name, value)| add(name, value))?;
    } else {
        let wrong = |_| PyTypeError::new_err("the parameters must be a mapping of names to values");
        for item in given.cast::<PyMapping>().map_err(wrong)?.items()? {
            item.extract().and_then(|(name, value)| add(name, value))?;
        }
    }
    Ok(map)
}

#[derive(Default)]
pub struct Reader {
    /// The bytes that values may still take. A list that is shared is read each time it appears, so
    /// a small object can stand for a huge value.
    room: usize,
    steps: usize,
}

impl Reader {
    /// Sets the room for the next values, to a statement's limit of memory.
    pub fn allow(&mut self, memory: Option<usize>) {
        self.room = memory.unwrap_or(DEFAULT_MEMORY);
    }

    fn take(&mut self, bytes: usize) -> Result<(), Refusal> {
        let why = || Error::new(ErrorKind::LimitExceeded, "it is larger than the memory limit");
        self.room = self.room.checked_sub(bytes).ok_or_else(why)?;
        Ok(())
    }

    pub fn value(&mut self, object: &Bound<'_, PyAny>, depth: usize) -> Result<Value, Refusal> {
        self.steps += 1;
        calls::pause(object.py(), self.steps)?;
        self.take(size_of::<Value>())?;
        if depth > MAX_DEPTH {
            let why = format!("it contains itself, or is nested more than {MAX_DEPTH} deep");
            return Err(Error::new(ErrorKind::LimitExceeded, why).into());
        }
        match self.built_in(object, depth)? {
            Some(value) => Ok(value),
            None => self.other(object, depth),
        }
    }

    fn built_in(
        &mut self,
        object: &Bound<'_, PyAny>,
        depth: usize,
    ) -> Result<Option<Value>, Refusal> {
        Ok(Some(if object.is_none() {
            Value::Null
        } else if let Ok(value) = object.cast_exact::<PyBool>() {
            value.is_true().into()
        } else if object.is_exact_instance_of::<PyInt>() {
            Value::Int(object.extract().map_err(|_| invalid("an integer must fit in 64 bits"))?)
        } else if let Ok(value) = object.cast_exact::<PyFloat>() {
            value.value().into()
        } else if let Ok(value) = object.cast_exact::<PyString>() {
            let value = text(value)?;
            self.take(value.len()).map(|()| value.into())?
        } else if let Ok(items) = object.cast_exact::<PyList>() {
            items.iter().map(|item| self.value(&item, depth + 1)).collect::<Result<_, _>>()?
        } else if let Ok(items) = object.cast_exact::<PyTuple>() {
            items.iter().map(|item| self.value(&item, depth + 1)).collect::<Result<_, _>>()?
        } else if let Ok(entries) = object.cast_exact::<PyDict>() {
            let entry = |(name, item)| {
                let name = key(&name)?;
                self.take(size_of::<Value>() + name.len())?;
                Ok((name, self.value(&item, depth + 1)?))
            };
            entries.copy()?.iter().map(entry).collect::<Result<Map, Refusal>>()?.into()
        } else {
            return Ok(None);
        }))
    }

    fn other(&mut self, object: &Bound<'_, PyAny>, depth: usize) -> Result<Value, Refusal> {
        static PLAIN: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
        static COUNTS: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
        static POINT: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
        let (py, class) = (object.py(), object.get_type());
        let counts = COUNTS.import(py, "chronicle_graph._times", "Counts")?;
        if class.is(counts) {
            return Ok(temporal(object)?.into());
        } else if class.is(POINT.import(py, "chronicle_graph._values", "Point")?) {
            return Ok(point(object)?.into());
        }
        match PLAIN.import(py, "chronicle_graph._plain", "plain")?.call1((object,)) {
            Ok(plain) if plain.get_type().is(counts) => Ok(temporal(&plain)?.into()),
            Ok(plain) => {
                self.built_in(&plain, depth)?.map_or_else(|| self.value(&plain, depth + 1), Ok)
            }
            Err(error) if error.is_instance_of::<PyValueError>(py) => {
                Err(invalid(error.value(py).str()?.to_string()))
            }
            Err(error) => Err(error.into()),
        }
    }
}

fn text<'t>(object: &'t Bound<'_, PyString>) -> Result<&'t str, Refusal> {
    object
        .to_str()
        .map_err(|_| invalid("a string has a lone surrogate, which is not valid Unicode"))
}

pub fn key(object: &Bound<'_, PyAny>) -> Result<Arc<str>, Refusal> {
    match object.cast::<PyString>() {
        Ok(name) => Ok(text(name)?.into()),
        Err(_) => {
            Err(invalid(format!("a name must be a string, not {}", object.get_type().name()?)))
        }
    }
}

/// Reads the `Counts` of `_times.py`.
fn temporal(counts: &Bound<'_, PyAny>) -> Result<Temporal, Refusal> {
    type Fields<'py> = (Bound<'py, PyString>, i128, Option<i64>, Option<String>, i64, i64);
    let fields: PyResult<Fields> = counts.extract();
    let (kind, nanos, offset, zone, months, days) =
        fields.map_err(|_| invalid("a part of this time is too large, or not a whole number"))?;
    Ok(match (kind.to_str()?, offset) {
        ("date", _) => from_counts::date(days),
        ("time", _) => from_counts::time(nanos.try_into().unwrap_or(-1), offset),
        ("duration", _) => from_counts::duration(months, days, nanos),
        (_, None) => from_counts::local_datetime(nanos),
        // A zone that only Python knows leaves its offset.
        (_, Some(offset)) => zone
            .and_then(|zone| from_counts::datetime_in_zone(nanos, &zone).ok())
            .map_or_else(|| from_counts::datetime_with_offset(nanos, offset), Ok),
    }?)
}

fn point(object: &Bound<'_, PyAny>) -> Result<Point, Refusal> {
    let read = || {
        let crs = Crs::from_srid(object.getattr("srid").ok()?.extract().ok()?)?;
        let mut coordinates = Vec::new();
        for name in ["x", "y", "z"] {
            coordinates.extend(object.getattr(name).ok()?.extract::<Option<f64>>().ok()?);
        }
        Point::new(crs, &coordinates)
    };
    let why = "a point needs the SRID 4326 or 7203 with x and y, or 4979 or 9157 with z too, \
               and coordinates that lie within that system";
    read().ok_or_else(|| invalid(why))
}
