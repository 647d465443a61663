//! Hands a column to pyarrow. Numbers and strings already lie as Arrow wants them, and are not copied.
//!
//! May use: nothing else in this crate.

use chronicle_lang::{Cells, Column, Temporal, Value};
use pyo3::prelude::*;
use pyo3::types::PyBytes;

const SECOND: i128 = 1_000_000_000;
const DAY: i128 = 86_400 * SECOND;

/// Returns the column as an array, or `None` if its values have no one plain type. The array keeps
/// `owner` alive, which must own the column and never change it.
pub fn array<'py>(
    column: &Column,
    owner: &Bound<'py, PyAny>,
) -> PyResult<Option<Bound<'py, PyAny>>> {
    let py = owner.py();
    let arrow = py.import("pyarrow")?;
    let lend = |(address, size): (usize, usize)| {
        arrow.call_method1("foreign_buffer", (address, size, owner))
    };
    let copy = |bytes: &[u8]| arrow.call_method1("py_buffer", (PyBytes::new(py, bytes),));
    let plain = |name: &str| arrow.call_method0(name);
    let (kind, data) = match column.cells() {
        Cells::Null => return arrow.call_method1("nulls", (column.rows(),)).map(Some),
        Cells::Bool(all) => (plain("bool_")?, vec![copy(&bits(all))?]),
        Cells::Int(all) => (plain("int64")?, vec![lend(extent(all))?]),
        Cells::Float(all) => (plain("float64")?, vec![lend(extent(all))?]),
        Cells::Str(text, at) => {
            (plain("large_string")?, vec![lend(extent(at))?, lend(extent(text.as_bytes()))?])
        }
        Cells::Any(all) => {
            let Some((kind, bytes)) = py.detach(|| packed(all)) else { return Ok(None) };
            let kind = match kind {
                Packed::Float => plain("float64")?,
                Packed::Date => plain("date32")?,
                Packed::Timestamp(unit, zone) => arrow.call_method1("timestamp", (unit, zone))?,
                Packed::Duration(unit) => arrow.call_method1("duration", (unit,))?,
            };
            (kind, vec![copy(&bytes)?])
        }
    };
    let validity = (!column.nulls().is_empty()).then(|| {
        let mut valid: Vec<u8> = column.nulls().iter().map(|nulls| !nulls).collect();
        valid.resize(column.rows().div_ceil(8), u8::MAX);
        copy(&valid)
    });
    let buffers: Vec<_> =
        [validity.transpose()?].into_iter().chain(data.into_iter().map(Some)).collect();
    arrow.getattr("Array")?.call_method1("from_buffers", (kind, column.rows(), buffers)).map(Some)
}

fn extent<T>(items: &[T]) -> (usize, usize) {
    (items.as_ptr().expose_provenance(), size_of_val(items))
}

fn bits(all: &[bool]) -> Vec<u8> {
    let byte = |eight: &[bool]| eight.iter().rev().fold(0, |byte, bit| byte << 1 | u8::from(*bit));
    all.chunks(8).map(byte).collect()
}

/// The types of fixed width that a column of values may turn out to have.
enum Packed {
    Float,
    Date,
    /// The unit, and the zone unless the times are local.
    Timestamp(&'static str, Option<String>),
    Duration(&'static str),
}

/// Packs the values if one type holds them all exactly.
fn packed(all: &[Value]) -> Option<(Packed, Vec<u8>)> {
    let first = all.iter().find(|value| !value.is_null())?;
    let Some(first) = first.as_temporal() else {
        let float = |value: &Value| match value {
            Value::Int(number) if number.unsigned_abs() > 1 << f64::MANTISSA_DIGITS => None,
            value => value.as_float().map(f64::to_ne_bytes),
        };
        return Some((Packed::Float, pack(all, float)?));
    };
    if let Temporal::Date { .. } = first {
        let days = |value: &Value| match value.as_temporal()? {
            Temporal::Date { days } => i32::try_from(*days).ok().map(i32::to_ne_bytes),
            _ => None,
        };
        return Some((Packed::Date, pack(all, days)?));
    }
    let in_unit = |size: i128| {
        pack(all, |value| {
            let is_alike =
                |it: &&Temporal| std::mem::discriminant(*it) == std::mem::discriminant(first);
            let nanos = nanos(value.as_temporal().filter(is_alike)?).filter(|it| it % size == 0)?;
            // pandas reads the lowest number as a missing value.
            i64::try_from(nanos / size).ok().filter(|it| *it != i64::MIN).map(i64::to_ne_bytes)
        })
    };
    let (unit, bytes) = in_unit(1000).map(|it| ("us", it)).or_else(|| Some(("ns", in_unit(1)?)))?;
    let kind = match first {
        Temporal::Duration(_) => Packed::Duration(unit),
        Temporal::DateTime { .. } => Packed::Timestamp(unit, Some(common_zone(all))),
        _ => Packed::Timestamp(unit, None),
    };
    Some((kind, bytes))
}

fn pack<const WIDTH: usize>(
    all: &[Value],
    bytes_of: impl Fn(&Value) -> Option<[u8; WIDTH]>,
) -> Option<Vec<u8>> {
    let mut bytes = Vec::new();
    for value in all {
        bytes.extend(if value.is_null() { [0; WIDTH] } else { bytes_of(value)? });
    }
    Some(bytes)
}

/// Returns the nanoseconds since the epoch, or those of a duration that has no months.
fn nanos(value: &Temporal) -> Option<i128> {
    let (days, seconds, nanos) = match *value {
        Temporal::DateTime { days, nanos, offset, .. } => (days, -i64::from(offset), nanos),
        Temporal::LocalDateTime { days, nanos } => (days, 0, nanos),
        Temporal::Duration(it) if it.months == 0 => (it.days, it.seconds, it.nanos.into()),
        _ => return None,
    };
    Some(i128::from(days) * DAY + i128::from(seconds) * SECOND + i128::from(nanos))
}

/// Returns the zone or the offset that all the datetimes have, or else UTC.
fn common_zone(all: &[Value]) -> String {
    let mut zones = all.iter().filter_map(|value| match value.as_temporal()? {
        Temporal::DateTime { offset, zone, .. } => Some(zone.as_deref().ok_or(*offset)),
        _ => None,
    });
    match zones.next().filter(|first| zones.all(|other| other == *first)) {
        Some(Ok(name)) => name.into(),
        Some(Err(offset)) if offset != 0 && offset % 60 == 0 => {
            let (sign, minutes) = (if offset < 0 { '-' } else { '+' }, offset.abs() / 60);
            format!("{sign}{:02}:{:02}", minutes / 60, minutes % 60)
        }
        _ => "UTC".into(),
    }
}
