//! Defines the functions on lists. Some of them accept strings too.

use super::registry::{Args, Definition, define};
use super::{Env, argument_error, count, type_error};
use crate::{Result, Value};

pub(super) const ALL: &[Definition] = &[
    define(
        "size(value :: STRING | LIST) :: INTEGER",
        "The number of items or characters.",
        |args, _| {
            Ok(args
                .list(0)
                .map(<[Value]>::len)
                .or(args.text(0).map(|text| text.chars().count()))
                .map(count)
                .into())
        },
    ),
    define(
        "isEmpty(value :: STRING | LIST | MAP) :: BOOLEAN",
        "Whether it holds nothing.",
        |args, _| {
            let list = args.list(0).map(<[Value]>::is_empty);
            Ok(list
                .or(args.text(0).map(str::is_empty))
                .or(args.map(0).map(|map| map.is_empty()))
                .into())
        },
    ),
    define("head(list :: LIST) :: ANY", "The first item, or null.", |args, _| {
        Ok(args.list(0).and_then(<[Value]>::first).cloned().into())
    }),
    define("last(list :: LIST) :: ANY", "The last item, or null.", |args, _| {
        Ok(args.list(0).and_then(<[Value]>::last).cloned().into())
    }),
    define("tail(list :: LIST) :: LIST", "All items but the first.", |args, _| {
        Ok(args.list(0).unwrap_or_default().iter().skip(1).cloned().collect())
    }),
    define(
        "reverse(value :: STRING | LIST) :: STRING | LIST",
        "The items or characters, last first.",
        |args, _| {
            Ok(match args.list(0) {
                Some(items) => items.iter().rev().cloned().collect(),
                None => args.text(0).map(|text| text.chars().rev().collect::<String>()).into(),
            })
        },
    ),
    // `range` checks its own arguments, because openCypher requires a wrong type here to be an
    // `ArgumentError` at run time.
    define(
        "range(start :: INTEGER, end :: INTEGER, step :: INTEGER = 1) :: LIST<INTEGER>",
        "The integers from start to end, both included.",
        range,
    )
    .unchecked(),
    define(
        "vector.similarity.cosine(a :: LIST, b :: LIST) :: FLOAT",
        "Cosine similarity, scaled to lie from 0 to 1.",
        |args, _| {
            let pairs = vectors(args)?;
            let sum = |term: fn(&(f64, f64)) -> f64| pairs.iter().map(term).sum::<f64>();
            let cosine = sum(|(a, b)| a * b) / (sum(|(a, _)| a * a) * sum(|(_, b)| b * b)).sqrt();
            if cosine.is_nan() {
                return Err(argument_error("a vector must be finite, and not all zeros"));
            }
            Ok(((1.0 + cosine) / 2.0).clamp(0.0, 1.0).into())
        },
    ),
    define(
        "vector.similarity.euclidean(a :: LIST, b :: LIST) :: FLOAT",
        "1 / (1 + the squared distance).",
        |args, _| {
            Ok((1.0 / (1.0 + vectors(args)?.iter().map(|(a, b)| (a - b).powi(2)).sum::<f64>()))
                .into())
        },
    ),
];

fn range(args: Args, env: &Env) -> Result<Value> {
    if let Some(wrong) = args.iter().find(|arg| !matches!(arg, Value::Int(_) | Value::Null)) {
        return Err(argument_error(format!("range() takes INTEGER, not {}", wrong.type_name())));
    }
    let step = args.get(2).map_or(Some(1), Value::as_int);
    let (Some(start), Some(end), Some(step)) = (args.int(0), args.int(1), step) else {
        return Ok(Value::Null);
    };
    if step == 0 {
        return Err(argument_error("the step of range() cannot be zero"));
    }
    let distance = (i128::from(end) - i128::from(start)) * i128::from(step.signum());
    let length = if distance < 0 { 0 } else { distance / i128::from(step).abs() + 1 };
    let length = usize::try_from(length).unwrap_or(usize::MAX);
    env.fits_list(length)?;
    // The product may wrap, but the sum always lies between start and end.
    Ok((0..length).map(|nth| start.wrapping_add(step.wrapping_mul(nth as i64))).collect())
}

fn vectors(args: Args) -> Result<Vec<(f64, f64)>> {
    let [a, b] = [0, 1].map(|index| args.list(index).unwrap_or_default());
    if a.len() != b.len() || a.is_empty() {
        return Err(argument_error("the vectors must have the same length, and not be empty"));
    }
    let pairs = a.iter().zip(b).map(|(a, b)| a.as_float().zip(b.as_float()));
    pairs.collect::<Option<_>>().ok_or_else(|| type_error("a vector holds only numbers"))
}
