//! Defines the functions `apoc.text.*` that build or cut text. Lengths and positions count Unicode
//! code points.

use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

use super::{append, items, java_format, java_regex, plain_text};
use crate::budget::Meter;
use crate::host::FunctionDefinition;
use crate::procedures::arguments::{count, invalid, size, string};
use crate::{Result, Value};

pub const FUNCTIONS: &[FunctionDefinition] = &[
    ("apoc.text.join(texts :: LIST, separator :: STRING) :: STRING", |meter, arguments| {
        let Some(separator) = arguments[1].as_str() else { return Ok(Value::Null) };
        let mut text = String::new();
        for (at, item) in items(meter, &arguments[0])?.iter().enumerate() {
            append(meter, &mut text, if at == 0 { "" } else { separator })?;
            append(meter, &mut text, &plain_text(item)?)?;
        }
        Ok(text.into())
    }),
    (
        "apoc.text.split(text :: STRING, regex :: STRING, limit :: INTEGER = 0) :: LIST<STRING>",
        |meter, arguments| match arguments {
            [Value::Str(text), Value::Str(regex), Value::Int(limit)] => {
                java_regex::split(meter, text, regex, *limit)
            }
            _ => Ok(Value::Null),
        },
    ),
    (
        "apoc.text.replace(text :: STRING, regex :: STRING, replacement :: STRING) :: STRING",
        replace,
    ),
    (
        "apoc.text.regreplace(text :: STRING, regex :: STRING, replacement :: STRING) :: STRING",
        replace,
    ),
    ("apoc.text.capitalize(text :: STRING) :: STRING", |meter, arguments| {
        Ok(with_first(copied(meter, &arguments[0])?, str::to_uppercase).into())
    }),
    ("apoc.text.decapitalize(text :: STRING) :: STRING", |meter, arguments| {
        Ok(with_first(copied(meter, &arguments[0])?, str::to_lowercase).into())
    }),
    ("apoc.text.capitalizeAll(text :: STRING) :: STRING", |meter, arguments| {
        let words = copied(meter, &arguments[0])?.trim().split_inclusive(' ');
        Ok(words.map(|word| with_first(word, str::to_uppercase)).collect::<String>().into())
    }),
    ("apoc.text.clean(text :: STRING) :: STRING", |meter, arguments| {
        Ok(clean(meter, string(&arguments[0]))?.into())
    }),
    (
        "apoc.text.lpad(text :: STRING, length :: INTEGER NOT NULL, filler :: STRING = ' ') :: STRING",
        |meter, arguments| Ok((padding(meter, arguments)? + string(&arguments[0])).into()),
    ),
    (
        "apoc.text.rpad(text :: STRING, length :: INTEGER NOT NULL, filler :: STRING = ' ') :: STRING",
        |meter, arguments| Ok([string(&arguments[0]), &padding(meter, arguments)?].concat().into()),
    ),
    (
        "apoc.text.indexOf(text :: STRING, lookup :: STRING, from :: INTEGER = 0, \
         to :: INTEGER = -1) :: INTEGER",
        |meter, arguments| {
            let (text, from) = (string(&arguments[0]), size(&arguments[2]));
            meter.scan(text.len())?;
            let byte = |nth| text.char_indices().nth(nth).map_or(text.len(), |(at, _)| at);
            let to = arguments[3].as_int().filter(|to| *to != -1).map(|_| size(&arguments[3]));
            let found = text.get(byte(from)..to.map_or(text.len(), byte)).and_then(|part| {
                Some(text[..byte(from) + part.find(arguments[1].as_str()?)?].chars().count())
            });
            Ok(found.map_or(Value::Int(-1), count))
        },
    ),
    ("apoc.text.format(format :: STRING, values :: LIST) :: STRING", |meter, arguments| {
        match arguments[1].as_list() {
            Some(values) => Ok(java_format::format(meter, string(&arguments[0]), values)?.into()),
            None => Ok(arguments[0].clone()),
        }
    }),
];

pub const TAKING_NULL: &[FunctionDefinition] = &[
    ("apoc.text.regexGroups(text :: STRING, regex :: STRING) :: LIST<LIST>", |meter, arguments| {
        match arguments {
            [Value::Str(text), Value::Str(regex)] => java_regex::groups(meter, text, regex),
            _ => Ok(Vec::new().into()),
        }
    }),
    ("apoc.text.compareCleaned(a :: STRING, b :: STRING) :: BOOLEAN", |meter, arguments| {
        match arguments {
            [Value::Str(a), Value::Str(b)] => Ok((clean(meter, a)? == clean(meter, b)?).into()),
            _ => Ok(false.into()),
        }
    }),
];

fn replace(meter: &Meter, arguments: &[Value]) -> Result<Value> {
    match arguments {
        [Value::Str(text), Value::Str(regex), Value::Str(replacement)] => {
            Ok(java_regex::replace(meter, text, regex, replacement)?.into())
        }
        _ => Ok(Value::Null),
    }
}

/// Returns a string, and charges for a copy of it.
fn copied<'v>(meter: &Meter, text: &'v Value) -> Result<&'v str> {
    meter.charge(string(text).len()).map(|()| string(text))
}

/// Converts the first character of a text.
fn with_first(text: &str, convert: fn(&str) -> String) -> String {
    let (first, rest) = text.split_at(text.chars().next().map_or(0, char::len_utf8));
    convert(first) + rest
}

/// Keeps the letters and digits of a text, in lower case and without accents. German umlauts are
/// spelt out.
fn clean(meter: &Meter, text: &str) -> Result<String> {
    const UMLAUTS: [(char, &str); 4] = [('ä', "ae"), ('ö', "oe"), ('ü', "ue"), ('ß', "ss")];
    // Decomposing can make a text three times as long.
    meter.charge(5 * text.len())?;
    let spelt = UMLAUTS.iter().fold(text.to_lowercase(), |text, (c, long)| text.replace(*c, long));
    Ok(spelt.nfd().filter(|c| c.is_alphanumeric() && !is_combining_mark(*c)).collect())
}

fn padding(meter: &Meter, arguments: &[Value]) -> Result<String> {
    let missing = size(&arguments[1]).saturating_sub(copied(meter, &arguments[0])?.chars().count());
    let filler = string(&arguments[2]).chars().next();
    let filler = filler.ok_or_else(|| invalid("the filler cannot be empty"))?;
    meter.charge(missing.saturating_mul(filler.len_utf8()))?;
    Ok(std::iter::repeat_n(filler, missing).collect())
}
