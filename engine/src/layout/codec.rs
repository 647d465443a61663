//! Encodes property values as bytes, and decodes them.

use std::sync::Arc;

use crate::storage::bytes::{Reader, put_int, put_slice, put_uint};
use crate::{Crs, Duration, Error, Point, Result, Temporal, Value};

const FALSE: u8 = 0;
const TRUE: u8 = 1;
const INT: u8 = 2;
const FLOAT: u8 = 3;
const STR: u8 = 4;
const LIST: u8 = 5;
/// This tag stands for a long value, and is followed by that value's number.
const LONG: u8 = 6;
/// This tag marks the labels of a node that has several. It is not a property value.
pub(crate) const LABELS: u8 = 7;
/// The tag of a temporal value is this plus [`Temporal::kind`].
const TEMPORAL: u8 = 8;
const POINT: u8 = 14;

/// A value in the form in which a record holds it. `B` is the type of its encoded bytes, which may
/// be owned or borrowed.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Stored<B = Box<[u8]>> {
    Int(i64),
    /// A float is held as its bits, so that `0.0` and `-0.0` differ and NaN equals itself.
    Float(u64),
    /// This is the number of a [long value](crate::layout::long_values).
    Long(u64),
    Other(B),
}

/// A stored value that borrows its bytes.
pub(crate) type Cell<'b> = Stored<&'b [u8]>;

impl<B> Stored<B> {
    #[inline]
    fn map<'s, C>(&'s self, other: impl FnOnce(&'s B) -> C) -> Stored<C> {
        match self {
            Self::Int(int) => Stored::Int(*int),
            Self::Float(bits) => Stored::Float(*bits),
            Self::Long(number) => Stored::Long(*number),
            Self::Other(bytes) => Stored::Other(other(bytes)),
        }
    }
}

impl Stored {
    #[inline]
    pub fn cell(&self) -> Cell<'_> {
        self.map(|bytes| &**bytes)
    }

    pub fn of(cell: Cell) -> Self {
        cell.map(|bytes| (*bytes).into())
    }
}

/// Appends a scalar, a temporal value, a point, or a list of those.
pub(crate) fn encode(value: &Value, out: &mut Vec<u8>) -> Result<()> {
    let Value::List(items) = value else { return encode_scalar(value, "", out) };
    out.push(LIST);
    items.iter().try_for_each(|item| encode_scalar(item, "a list that holds ", out))
}

fn encode_scalar(value: &Value, within: &str, out: &mut Vec<u8>) -> Result<()> {
    match value {
        Value::Bool(value) => out.push(if *value { TRUE } else { FALSE }),
        Value::Int(value) => put_cell(Cell::Int(*value), out),
        Value::Float(value) => put_cell(Cell::Float(value.to_bits()), out),
        Value::Str(text) => {
            out.push(STR);
            put_slice(out, text.as_bytes());
        }
        Value::Temporal(value) => encode_temporal(value, out),
        Value::Point(point) => {
            out.push(POINT);
            put_int(out, point.crs().srid());
            point.coordinates().iter().for_each(|it| out.extend(it.to_le_bytes()));
        }
        other => {
            let message = format!(
                "a property cannot be {within}a {}: store a number, string, boolean, time or \
                 point, or a list of those",
                other.type_name()
            );
            return Err(Error::Unstorable(message.into()));
        }
    }
    Ok(())
}

fn encode_temporal(value: &Temporal, out: &mut Vec<u8>) {
    out.push(TEMPORAL + value.kind());
    let mut put = |numbers: &[i64]| numbers.iter().for_each(|number| put_int(out, *number));
    match *value {
        Temporal::DateTime { days, nanos, offset, ref zone } => {
            put(&[days, nanos, offset.into()]);
            put_slice(out, zone.as_deref().unwrap_or("").as_bytes());
        }
        Temporal::LocalDateTime { days, nanos } => put(&[days, nanos]),
        Temporal::Date { days } => put(&[days]),
        Temporal::Time { nanos, offset } => put(&[nanos, offset.into()]),
        Temporal::LocalTime { nanos } => put(&[nanos]),
        Temporal::Duration(d) => put(&[d.months, d.days, d.seconds, d.nanos.into()]),
    }
}

/// Appends a cell with its tag, as the log and a column of mixed types store it.
#[inline]
pub(crate) fn put_cell(cell: Cell, out: &mut Vec<u8>) {
    match cell {
        Cell::Int(int) => {
            out.push(INT);
            put_int(out, int);
        }
        Cell::Float(bits) => {
            out.push(FLOAT);
            out.extend(bits.to_le_bytes());
        }
        Cell::Long(number) => {
            out.push(LONG);
            put_uint(out, number);
        }
        Cell::Other(bytes) => out.extend_from_slice(bytes),
    }
}

#[inline]
pub(crate) fn cell(bytes: &[u8]) -> Result<Cell<'_>> {
    Ok(match bytes {
        [INT, int @ ..] => Cell::Int(Reader(int).int()?),
        [FLOAT, bits @ ..] => Cell::Float(u64::from_le_bytes(Reader(bits).array()?)),
        [LONG, number @ ..] => Cell::Long(Reader(number).uint()?),
        _ => Cell::Other(bytes),
    })
}

#[inline]
pub(crate) fn decode(bytes: &[u8]) -> Result<Value> {
    match bytes {
        [STR, text @ ..] => Ok(Value::Str(decode_text(&mut Reader(text))?.into())),
        [LIST, items @ ..] => decode_list(items),
        _ => decode_scalar(&mut Reader(bytes)),
    }
}

/// Returns the UTF-8 of a string that is stored in its cell, without checking it.
#[inline]
pub(crate) fn short_text(cell: Cell<'_>) -> Option<&[u8]> {
    let Cell::Other([STR, text @ ..]) = cell else { return None };
    Reader(text).slice().ok()
}

fn decode_list(items: &[u8]) -> Result<Value> {
    let (mut reader, mut list) = (Reader(items), Vec::new());
    while !reader.is_empty() {
        list.push(decode_scalar(&mut reader)?);
    }
    Ok(list.into())
}

fn decode_scalar(reader: &mut Reader<'_>) -> Result<Value> {
    Ok(match reader.byte()? {
        FALSE => Value::Bool(false),
        TRUE => Value::Bool(true),
        INT => Value::Int(reader.int()?),
        FLOAT => Value::Float(f64::from_le_bytes(reader.array()?)),
        STR => Value::Str(decode_text(reader)?.into()),
        POINT => decode_point(reader)?.into(),
        tag => decode_temporal(tag.wrapping_sub(TEMPORAL), reader)?.into(),
    })
}

fn decode_text<'a>(reader: &mut Reader<'a>) -> Result<&'a str> {
    str::from_utf8(reader.slice()?).map_err(|_| Error::damaged("a string is not UTF-8"))
}

fn decode_point(reader: &mut Reader<'_>) -> Result<Point> {
    let damaged = || Error::damaged("a point is not valid");
    let crs = Crs::from_srid(reader.int()?).ok_or_else(damaged)?;
    let coordinates = &mut [0.0; 3][..crs.dimensions()];
    for coordinate in &mut *coordinates {
        *coordinate = f64::from_le_bytes(reader.array()?);
    }
    Point::new(crs, coordinates).ok_or_else(damaged)
}

fn decode_temporal(kind: u8, r: &mut Reader<'_>) -> Result<Temporal> {
    Ok(match kind {
        0 => Temporal::DateTime {
            days: r.int()?,
            nanos: r.int()?,
            offset: r.int()? as i32,
            zone: Some(decode_text(r)?).filter(|zone| !zone.is_empty()).map(Arc::from),
        },
        1 => Temporal::LocalDateTime { days: r.int()?, nanos: r.int()? },
        2 => Temporal::Date { days: r.int()? },
        3 => Temporal::Time { nanos: r.int()?, offset: r.int()? as i32 },
        4 => Temporal::LocalTime { nanos: r.int()? },
        5 => Temporal::Duration(Duration {
            months: r.int()?,
            days: r.int()?,
            seconds: r.int()?,
            nanos: r.int()? as i32,
        }),
        _ => return Err(Error::damaged("a value has an unknown type")),
    })
}
