//! Defines the functions `apoc.text.*` that measure how alike two texts are.

use std::collections::HashMap;

use crate::budget::Meter;
use crate::host::FunctionDefinition;
use crate::procedures::arguments::count;
use crate::{Error, ErrorKind, Result, Value};

/// A comparison of each character with each cannot be interrupted, so it may take only this many
/// steps.
const MAX_PAIRS: usize = 100_000_000;

pub const FUNCTIONS: &[FunctionDefinition] = &[
    ("apoc.text.distance(a :: STRING, b :: STRING) :: INTEGER", levenshtein),
    ("apoc.text.levenshteinDistance(a :: STRING, b :: STRING) :: INTEGER", levenshtein),
    ("apoc.text.levenshteinSimilarity(a :: STRING, b :: STRING) :: FLOAT", |meter, arguments| {
        pairwise(meter, arguments, |a, b| {
            let longest = a.chars().count().max(b.chars().count()).max(1);
            ((longest - strsim::levenshtein(a, b)) as f64 / longest as f64).into()
        })
    }),
    ("apoc.text.fuzzyMatch(a :: STRING, b :: STRING) :: BOOLEAN", |meter, arguments| {
        pairwise(meter, arguments, |a, b| {
            let allowed = (a.chars().count().saturating_sub(1) / 2).min(2);
            (strsim::levenshtein(a, b) <= allowed).into()
        })
    }),
    ("apoc.text.jaroWinklerDistance(a :: STRING, b :: STRING) :: FLOAT", |meter, arguments| {
        pairwise(meter, arguments, |a, b| (1.0 - strsim::jaro_winkler(a, b)).into())
    }),
    ("apoc.text.sorensenDiceSimilarity(a :: STRING, b :: STRING) :: FLOAT", |meter, arguments| {
        match arguments {
            [Value::Str(a), Value::Str(b)] => Ok(sorensen_dice(meter, a, b)?.into()),
            _ => Ok(Value::Null),
        }
    }),
];

fn levenshtein(meter: &Meter, arguments: &[Value]) -> Result<Value> {
    pairwise(meter, arguments, |a, b| count(strsim::levenshtein(a, b)))
}

fn pairwise(meter: &Meter, texts: &[Value], measure: fn(&str, &str) -> Value) -> Result<Value> {
    let [Value::Str(a), Value::Str(b)] = texts else { return Ok(Value::Null) };
    let pairs = a.chars().count().saturating_mul(b.chars().count());
    if pairs > MAX_PAIRS {
        let message =
            "the texts are too long to compare: their lengths multiply to over 100 million";
        return Err(Error::new(ErrorKind::LimitExceeded, message));
    }
    meter.require_room(size_of::<usize>() * (a.len() + b.len()))?;
    meter.scan(pairs).map(|()| measure(a, b))
}

/// Returns the share of the pairs of adjacent letters that the words of two texts have in common,
/// ignoring case.
fn sorensen_dice(meter: &Meter, a: &str, b: &str) -> Result<f64> {
    meter.charge(a.len() + b.len())?;
    let texts = [a, b].map(str::to_uppercase);
    if texts[0].split_whitespace().eq(texts[1].split_whitespace()) {
        return Ok(1.0);
    }
    let mut counts: HashMap<(char, char), [usize; 2]> = HashMap::new();
    for (side, text) in texts.iter().enumerate() {
        for pair in text.split_whitespace().flat_map(|word| word.chars().zip(word.chars().skip(1)))
        {
            let times = counts.entry(pair).or_default();
            meter.charge(if *times == [0, 0] { 48 } else { 0 })?;
            times[side] += 1;
        }
    }
    let common: usize = counts.values().map(|[a, b]| a.min(b)).sum();
    Ok(2.0 * common as f64 / counts.values().flatten().sum::<usize>().max(1) as f64)
}
