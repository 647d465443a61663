//! A number that is small enough to be passed in registers, for loops in which a [`Value`] is too
//! slow.

use crate::Value;

/// An integer, a float, or neither.
#[derive(Clone, Copy)]
pub struct Number {
    kind: Kind,
    bits: u64,
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    None,
    Int,
    Float,
}

impl Number {
    pub const NONE: Self = Self { kind: Kind::None, bits: 0 };

    #[inline]
    pub fn of(value: &Value) -> Self {
        match *value {
            Value::Int(int) => int.into(),
            Value::Float(float) => float.into(),
            _ => Self::NONE,
        }
    }

    #[inline]
    pub fn is_none(self) -> bool {
        self.kind == Kind::None
    }

    #[inline]
    pub fn as_int(self) -> Option<i64> {
        (self.kind == Kind::Int).then_some(self.bits as i64)
    }

    /// Returns the number as a float. An integer is rounded to the nearest one.
    #[inline]
    pub fn as_float(self) -> Option<f64> {
        match self.kind {
            Kind::None => None,
            Kind::Int => Some(self.bits as i64 as f64),
            Kind::Float => Some(f64::from_bits(self.bits)),
        }
    }

    #[inline]
    pub fn value(self) -> Option<Value> {
        match self.kind {
            Kind::None => None,
            Kind::Int => Some(Value::Int(self.bits as i64)),
            Kind::Float => Some(Value::Float(f64::from_bits(self.bits))),
        }
    }
}

impl From<i64> for Number {
    #[inline]
    fn from(int: i64) -> Self {
        Self { kind: Kind::Int, bits: int as u64 }
    }
}

impl From<f64> for Number {
    #[inline]
    fn from(float: f64) -> Self {
        Self { kind: Kind::Float, bits: float.to_bits() }
    }
}
