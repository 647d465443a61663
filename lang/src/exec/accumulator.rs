//! Computes the aggregate functions. The caller filters out nulls first.

use chronicle_engine::{Number, Temporal, Value};
use chronicle_grammar::ast::ArithmeticOp;

use super::count::add_counts;
use crate::functions::{AggregateFunction, Env, operators};
use crate::{Error, ErrorKind, Result};

pub(super) enum Accumulator {
    Count(i64),
    /// Holds the sum, minimum or maximum so far, which starts as null, and the number of values
    /// seen.
    Running(Value, i64),
    /// Holds every value and, for a percentile, the requested fraction.
    All(Vec<Value>, f64),
}

fn not_a_number(value: &Value) -> Error {
    Error::new(
        ErrorKind::TypeError,
        format!("this aggregate takes numbers, not a {}", value.type_name()),
    )
}

impl Accumulator {
    pub fn new(function: AggregateFunction) -> Self {
        match function {
            AggregateFunction::Count => Self::Count(0),
            AggregateFunction::Sum
            | AggregateFunction::Avg
            | AggregateFunction::Min
            | AggregateFunction::Max => Self::Running(Value::Null, 0),
            _ => Self::All(Vec::new(), 0.0),
        }
    }

    #[inline]
    pub fn count(&mut self) {
        if let Self::Count(count) = self {
            *count = count.saturating_add(1);
        }
    }

    /// Adds a number on a fast path, which applies when it has the same type as the running value.
    /// If this returns false, the caller must use [`Self::add`] instead.
    #[inline]
    pub fn add_number(&mut self, function: AggregateFunction, number: Number) -> bool {
        let Self::Running(so_far, count) = self else { return false };
        match (function, so_far, number.as_int(), number.as_float()) {
            (AggregateFunction::Sum | AggregateFunction::Avg, Value::Float(sum), _, Some(more)) => {
                *sum += more
            }
            (AggregateFunction::Sum, Value::Int(sum), Some(more), _)
                if let Some(all) = sum.checked_add(more) =>
            {
                *sum = all;
            }
            (AggregateFunction::Min, Value::Int(least), Some(int), _) => *least = int.min(*least),
            (AggregateFunction::Max, Value::Int(most), Some(int), _) => *most = int.max(*most),
            (AggregateFunction::Min, Value::Float(least), None, Some(float)) if float >= *least => {
            }
            (AggregateFunction::Max, Value::Float(most), None, Some(float)) if float <= *most => {}
            _ => return false,
        }
        *count += 1;
        true
    }

    /// Adds a value, and returns true if the accumulator stores it and so uses more memory.
    #[inline]
    pub fn add(&mut self, function: AggregateFunction, value: Value, env: &Env) -> Result<bool> {
        match self {
            Self::Count(count) => *count += 1,
            Self::Running(best, count)
                if matches!(function, AggregateFunction::Min | AggregateFunction::Max) =>
            {
                if *count == 0
                    || if function == AggregateFunction::Min {
                        value < *best
                    } else {
                        value > *best
                    }
                {
                    *best = value;
                }
                *count += 1;
            }
            Self::Running(sum, count) => {
                let value = match value {
                    Value::Int(int) if function == AggregateFunction::Avg => {
                        Value::Float(int as f64)
                    }
                    Value::Int(_) | Value::Float(_) => value,
                    _ if matches!(value.as_temporal(), Some(Temporal::Duration(_))) => value,
                    _ => return Err(not_a_number(&value)),
                };
                *sum = if *count == 0 { value } else { operators::add(sum, &value, env)? };
                *count += 1;
            }
            Self::All(_, _)
                if function != AggregateFunction::Collect && value.as_float().is_none() =>
            {
                return Err(not_a_number(&value));
            }
            Self::All(values, _) => values.push(value),
        }
        Ok(matches!(self, Self::All(..)))
    }

    /// Adds further copies of a value to a count, a sum or a mean.
    pub fn add_copies(
        &mut self,
        function: AggregateFunction,
        value: Value,
        copies: i64,
        env: &Env,
    ) -> Result<()> {
        match self {
            Self::Count(count) => *count = add_counts(*count, copies)?,
            Self::Running(sum, count) => {
                let is_mean = function == AggregateFunction::Avg;
                let value = value.as_float().filter(|_| is_mean).map_or(value, Value::Float);
                let all =
                    operators::arithmetic(ArithmeticOp::Multiply, &value, &copies.into(), env)?;
                (*sum, *count) = (operators::add(sum, &all, env)?, add_counts(*count, copies)?);
            }
            Self::All(..) => {}
        }
        Ok(())
    }

    pub fn set_percentile(&mut self, given: &Value) -> Result<()> {
        let Some(given) = given.as_float().filter(|share| (0.0..=1.0).contains(share)) else {
            return Err(Error::new(
                ErrorKind::ArgumentError,
                "a percentile must be from 0.0 to 1.0",
            ));
        };
        if let Self::All(_, share) = self {
            *share = given;
        }
        Ok(())
    }

    pub fn values(&self) -> &[Value] {
        match self {
            Self::Count(_) => &[],
            Self::Running(value, _) => std::slice::from_ref(value),
            Self::All(values, _) => values,
        }
    }

    pub fn finish(self, function: AggregateFunction) -> Result<Value> {
        Ok(match (self, function) {
            (Self::Count(count), _) | (Self::Running(_, count @ 0), AggregateFunction::Sum) => {
                count.into()
            }
            (Self::Running(sum, count @ 1..), AggregateFunction::Avg) => {
                operators::divide(&sum, &count.into())?
            }
            (Self::Running(value, _), _) => value,
            (Self::All(values, _), AggregateFunction::Stdev) => deviation(&values, 1.0).into(),
            (Self::All(values, _), AggregateFunction::StdevP) => deviation(&values, 0.0).into(),
            (Self::All(values, _), AggregateFunction::Collect) => values.into(),
            (Self::All(values, _), _) if values.is_empty() => Value::Null,
            (Self::All(mut values, share), _) => {
                values.sort();
                percentile(&values, share, function == AggregateFunction::PercentileCont)
            }
        })
    }
}

/// Returns the standard deviation. `lost` is subtracted from the degrees of freedom, and is 1 for a
/// sample and 0 for a population.
fn deviation(values: &[Value], lost: f64) -> f64 {
    let numbers = || values.iter().filter_map(Value::as_float);
    let count = values.len() as f64;
    if count < 2.0 {
        return 0.0;
    }
    let mean = numbers().sum::<f64>() / count;
    (numbers().map(|x| (x - mean).powi(2)).sum::<f64>() / (count - lost)).sqrt()
}

fn percentile(sorted: &[Value], share: f64, interpolate: bool) -> Value {
    if !interpolate {
        let rank = (share * sorted.len() as f64).ceil() as usize;
        return sorted[rank.clamp(1, sorted.len()) - 1].clone();
    }
    let place = share * (sorted.len() - 1) as f64;
    let [low, high] =
        [place.floor(), place.ceil()].map(|at| sorted[at as usize].as_float().unwrap_or(0.0));
    Value::Float(if low == high { low } else { low + (high - low) * place.fract() })
}
