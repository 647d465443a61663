//! Formats values as Java's `String.format` does, for the conversions `s S d x f b n %`.

use std::sync::LazyLock;

use regex::Regex;

use super::{append, plain_text};
use crate::budget::Meter;
use crate::functions::round;
use crate::procedures::arguments::invalid;
use crate::{Result, Value};

/// The groups are the value's position, the flags, the width, the precision and the conversion.
static SPECIFIER: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^%(?:([0-9]{1,9})\$)?([-+,0]*)([0-9]{1,9})?(?:\.([0-9]{1,3}))?([sSdxfbn%])")
        .expect("the pattern is valid")
});

pub fn format(meter: &Meter, mut rest: &str, values: &[Value]) -> Result<String> {
    let (mut text, mut unnumbered) = (String::new(), values.iter());
    while let Some(at) = rest.find('%') {
        append(meter, &mut text, &rest[..at])?;
        let found = SPECIFIER.captures(&rest[at..]).ok_or_else(|| {
            let start: String = rest[at..].chars().take(8).collect();
            invalid(format!("the format has an unknown specifier at `{start}`"))
                .with_hint("there are %s, %S, %d, %x, %f, %b, %n and %%")
        })?;
        rest = &rest[at + found[0].len()..];
        let [position, width, precision] =
            [1, 3, 4].map(|group| found.get(group)?.as_str().parse::<usize>().ok());
        let (flags, conversion) = (&found[2], &found[5]);
        let piece = match conversion {
            "%" => "%".into(),
            "n" => "\n".into(),
            _ => {
                let value = match position {
                    Some(position) => values.get(position.wrapping_sub(1)),
                    None => unnumbered.next(),
                };
                let missing = || invalid(format!("there is no value for `{}`", &found[0]));
                convert(value.ok_or_else(missing)?, conversion, flags, precision)?
            }
        };
        let missing = width.unwrap_or(0).saturating_sub(piece.chars().count());
        meter.charge(missing)?;
        let (before, filler) = match () {
            _ if flags.contains('-') => (piece.len(), ' '),
            _ if flags.contains('0') => (usize::from(piece.starts_with(['-', '+'])), '0'),
            _ => (0, ' '),
        };
        append(meter, &mut text, &piece[..before])?;
        text.extend(std::iter::repeat_n(filler, missing));
        append(meter, &mut text, &piece[before..])?;
    }
    append(meter, &mut text, rest).map(|()| text)
}

fn convert(
    value: &Value,
    conversion: &str,
    flags: &str,
    precision: Option<usize>,
) -> Result<String> {
    let cut = |text: String| text.chars().take(precision.unwrap_or(usize::MAX)).collect();
    Ok(match (conversion, value, value.as_float()) {
        ("b", ..) => cut(value.as_bool().unwrap_or(!value.is_null()).to_string()),
        ("S", ..) => cut(plain_text(value)?.to_uppercase()),
        ("s", ..) | (_, Value::Null, _) => cut(plain_text(value)?),
        ("d", Value::Int(number), _) => flagged(&number.to_string(), flags),
        ("x", Value::Int(number), _) => format!("{number:x}"),
        ("f", _, Some(number)) if number.is_finite() => {
            let places = precision.unwrap_or(6);
            let rounded = round(number, places as i32, Some("HALF_UP"))?;
            flagged(&format!("{rounded:.places$}"), flags)
        }
        ("f", _, Some(_)) => plain_text(value)?,
        _ => {
            let found = value.type_name();
            return Err(invalid(format!("`%{conversion}` cannot format a value of type {found}")));
        }
    })
}

/// Adds a plus sign and separators of thousands to a number, if the flags ask for them.
fn flagged(number: &str, flags: &str) -> String {
    let digits = number.trim_start_matches('-');
    let whole = digits.find('.').unwrap_or(digits.len());
    let mut text = String::from(match () {
        _ if digits.len() < number.len() => "-",
        _ if flags.contains('+') => "+",
        _ => "",
    });
    for (at, digit) in digits.char_indices() {
        let starts_a_group = at > 0 && at < whole && (whole - at).is_multiple_of(3);
        text.extend((starts_a_group && flags.contains(',')).then_some(','));
        text.push(digit);
    }
    text
}
