//! Defines the functions on numbers.

use std::f64::consts;

use super::registry::{Definition, define};
use super::{overflow, rounding};
use crate::Value;

/// Defines a function that takes one number and returns a float.
macro_rules! of_float {
    ($name:literal, $description:literal, $function:expr) => {
        define(concat!($name, "(x :: NUMBER) :: FLOAT"), $description, |args, _| {
            Ok(args.float(0).map($function).into())
        })
        .of_float($function)
    };
}

pub(super) const ALL: &[Definition] = &[
    define("abs(x :: NUMBER) :: NUMBER", "The absolute value.", |args, _| match args[0] {
        Value::Int(x) => x.checked_abs().map(Value::Int).ok_or_else(overflow),
        _ => Ok(args.float(0).map(f64::abs).into()),
    }),
    define("sign(x :: NUMBER) :: INTEGER", "-1, 0 or 1.", |args, _| {
        Ok(args.float(0).map(|x| i64::from(x > 0.0) - i64::from(x < 0.0)).into())
    }),
    define("isNaN(x :: NUMBER) :: BOOLEAN", "Whether it is the float NaN.", |args, _| {
        Ok(args.float(0).map(f64::is_nan).into())
    }),
    define(
        "round(x :: NUMBER, places :: NUMBER = 0, mode :: STRING = null) :: FLOAT",
        "Rounds; the modes are UP, DOWN, CEILING, FLOOR, HALF_UP, HALF_DOWN and HALF_EVEN.",
        |args, _| {
            let [x, places] = [0, 1].map(|index| args.float(index).unwrap_or(0.0));
            rounding::round(x, places as i32, args.text(2)).map(Value::Float)
        },
    ),
    define(
        "apoc.math.round(x :: NUMBER, places :: INTEGER = 0, mode :: STRING = 'HALF_UP') :: FLOAT",
        "Like round(), but a tie always rounds away from zero unless a mode is given.",
        |args, _| {
            let [x, places] = [0, 1].map(|index| args.float(index).unwrap_or(0.0));
            rounding::round(x, places as i32, args.text(2).or(Some("HALF_UP"))).map(Value::Float)
        },
    ),
    define("rand() :: FLOAT", "A random number from 0 up to 1.", |_, _| Ok(fastrand::f64().into()))
        .volatile(),
    define("e() :: FLOAT", "The base of natural logarithms.", |_, _| Ok(consts::E.into())),
    define("pi() :: FLOAT", "Half a turn, in radians.", |_, _| Ok(consts::PI.into())),
    define(
        "atan2(y :: NUMBER, x :: NUMBER) :: FLOAT",
        "The angle of a point, in radians.",
        |args, _| Ok(args.float(0).zip(args.float(1)).map(|(y, x)| y.atan2(x)).into()),
    ),
    of_float!("ceil", "Rounds up.", f64::ceil),
    of_float!("floor", "Rounds down.", f64::floor),
    of_float!("sqrt", "The square root.", f64::sqrt),
    of_float!("exp", "e to the power of x.", f64::exp),
    of_float!("log", "The natural logarithm.", f64::ln),
    of_float!("log10", "The logarithm to base 10.", f64::log10),
    of_float!("sin", "The sine.", f64::sin),
    of_float!("cos", "The cosine.", f64::cos),
    of_float!("tan", "The tangent.", f64::tan),
    of_float!("cot", "The cotangent.", |x| 1.0 / x.tan()),
    of_float!("asin", "The arcsine.", f64::asin),
    of_float!("acos", "The arccosine.", f64::acos),
    of_float!("atan", "The arctangent.", f64::atan),
    of_float!("haversin", "Half the versine.", |x| (1.0 - x.cos()) / 2.0),
    of_float!("degrees", "Radians as degrees.", f64::to_degrees),
    of_float!("radians", "Degrees as radians.", f64::to_radians),
];
