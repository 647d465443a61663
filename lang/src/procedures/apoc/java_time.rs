//! Writes and reads times by Java's patterns, such as `yyyy-MM-dd'T'HH:mm`. Names are in English.

use super::append;
use crate::budget::Meter;
use crate::procedures::arguments::invalid;
use crate::temporal::field;
use crate::{Error, Map, Result, Temporal, Value};

const MONTHS: &str =
    "January February March April May June July August September October November December";
const DAYS: &str = "Monday Tuesday Wednesday Thursday Friday Saturday Sunday";

/// The letters that stand for a number, each with the component that it is.
const NUMBERS: [(char, &str); 14] = [
    ('y', "year"),
    ('u', "year"),
    ('Y', "weekYear"),
    ('Q', "quarter"),
    ('M', "month"),
    ('L', "month"),
    ('w', "week"),
    ('d', "day"),
    ('D', "ordinalDay"),
    ('H', "hour"),
    ('h', "hour"),
    ('m', "minute"),
    ('s', "second"),
    ('S', "nanosecond"),
];

enum Token<'p> {
    Text(&'p str),
    /// A letter, and how often it is repeated.
    Field(char, usize),
}

/// Returns the component of a field that is written in digits.
fn component(letter: char, width: usize) -> Option<&'static str> {
    let found = NUMBERS.iter().find(|(known, _)| *known == letter).map(|(_, name)| *name);
    found.filter(|name| *name != "month" || width < 3)
}

fn tokens<'p>(meter: &Meter, pattern: &'p str) -> Result<Vec<Token<'p>>> {
    let named = [
        ("date iso_date iso_local_date", "yyyy-MM-dd"),
        ("basic_date basic_iso_date", "yyyyMMdd"),
        ("iso_local_time hour_minute_second", "HH:mm:ss"),
        ("iso_local_date_time date_hour_minute_second", "yyyy-MM-dd'T'HH:mm:ss"),
        ("iso_date_time iso_offset_date_time", "yyyy-MM-dd'T'HH:mm:ssXXX"),
    ];
    let is_named = |names: &str| names.split(' ').any(|name| name.eq_ignore_ascii_case(pattern));
    let mut rest = named.iter().find(|(names, _)| is_named(names)).map_or(pattern, |it| it.1);
    let (mut tokens, mut is_quoted) = (Vec::new(), false);
    while let Some(first) = rest.chars().next() {
        meter.charge(size_of::<Token>())?;
        let mut length = first.len_utf8();
        if rest.starts_with("''") {
            length = 2;
            tokens.push(Token::Text("'"));
        } else if first == '\'' {
            is_quoted = !is_quoted;
        } else if first.is_ascii_alphabetic() && !is_quoted {
            length = rest.len() - rest.trim_start_matches(first).len();
            if length > 19 {
                return Err(invalid(format!("the pattern repeats `{first}` too often")));
            }
            tokens.push(Token::Field(first, length));
        } else {
            tokens.push(Token::Text(&rest[..length]));
        }
        rest = &rest[length..];
    }
    if is_quoted { Err(invalid("the pattern has a quote that is not closed")) } else { Ok(tokens) }
}

fn unknown(letter: char) -> Error {
    invalid(format!("the pattern letter `{letter}` is not supported here"))
        .with_hint("put letters that stand for themselves in single quotes")
}

pub fn format(meter: &Meter, time: &Temporal, pattern: &str) -> Result<String> {
    let mut text = String::new();
    for token in tokens(meter, pattern)? {
        match token {
            Token::Text(literal) => append(meter, &mut text, literal)?,
            Token::Field(letter, width) => append(meter, &mut text, &write(time, letter, width)?)?,
        }
    }
    Ok(text)
}

fn write(time: &Temporal, letter: char, width: usize) -> Result<String> {
    let number = |name| Ok::<_, Error>(field(time, name)?.as_int().unwrap_or(0));
    let name = |names: &str, nth: i64| {
        let name = names.split(' ').nth(nth as usize - 1).unwrap_or_default();
        name.chars().take(if width < 4 { 3 } else { usize::MAX }).collect()
    };
    if let Some(component) = component(letter, width) {
        let number = match (letter, number(component)?) {
            ('S', nanos) => return Ok(format!("{:0<19}", format!("{nanos:09}"))[..width].into()),
            ('y' | 'u' | 'Y', year) if width == 2 => year.rem_euclid(100),
            ('h', hour) => (hour + 11) % 12 + 1,
            (_, number) => number,
        };
        return Ok(format!("{number:0width$}"));
    }
    Ok(match letter {
        'M' | 'L' => name(MONTHS, number("month")?),
        'E' => name(DAYS, number("dayOfWeek")?),
        'a' => if number("hour")? < 12 { "AM" } else { "PM" }.into(),
        'V' | 'z' => match field(time, "timezone")?.as_str().unwrap_or_default() {
            "Z" if letter == 'z' => "UTC".into(),
            zone => zone.into(),
        },
        'X' | 'x' | 'Z' => {
            let minutes = number("offsetMinutes")?;
            let (sign, hours, rest) =
                (if minutes < 0 { '-' } else { '+' }, minutes.abs() / 60, minutes.abs() % 60);
            match (letter, width) {
                ('X', _) | ('Z', 5) if minutes == 0 => "Z".into(),
                ('X' | 'x', 1) if rest == 0 => format!("{sign}{hours:02}"),
                ('X' | 'x', 3) | (_, 5) => format!("{sign}{hours:02}:{rest:02}"),
                _ => format!("{sign}{hours:02}{rest:02}"),
            }
        }
        _ => return Err(unknown(letter)),
    })
}

/// Reads the start of a text, and returns the components from which `datetime` makes that time.
pub fn parse(meter: &Meter, text: &str, pattern: &str) -> Result<Map> {
    let (tokens, mut rest) = (tokens(meter, pattern)?, text);
    let (mut parts, mut is_afternoon) = (Map::new(), false);
    let mismatch = || {
        let [text, pattern] = [text, pattern].map(|it| it.chars().take(60).collect::<String>());
        invalid(format!("`{text}` does not match the pattern `{pattern}`"))
    };
    for (at, token) in tokens.iter().enumerate() {
        let (letter, width) = match token {
            Token::Text(literal) => {
                rest = rest.strip_prefix(literal).ok_or_else(mismatch)?;
                continue;
            }
            Token::Field(letter, width) => (*letter, *width),
        };
        let mut set = |key: &str, value: Value| parts.insert(key.into(), value);
        if let Some(key) = component(letter, width) {
            // A number that another follows directly has exactly the width of its field.
            let is_joined = matches!(tokens.get(at + 1), Some(Token::Field(letter, width))
                if component(*letter, *width).is_some());
            let most = if is_joined { width } else { 18 };
            let length = rest.bytes().take(most).take_while(u8::is_ascii_digit).count();
            let digits = take(&mut rest, length);
            let number: i64 = digits.parse().map_err(|_| mismatch())?;
            let number = match letter {
                'S' => format!("{digits:0<9}")[..9].parse().map_err(|_| mismatch())?,
                'y' | 'u' | 'Y' if width <= 2 && length == 2 => 1969 + (number + 31) % 100,
                'h' if number == 12 => 0,
                _ => number,
            };
            set(if letter == 'Y' { "year" } else { key }, number.into());
            continue;
        }
        match letter {
            'M' | 'L' => _ = set("month", name(&mut rest, MONTHS).ok_or_else(mismatch)?.into()),
            'E' => _ = name(&mut rest, DAYS).ok_or_else(mismatch)?,
            'a' => is_afternoon = name(&mut rest, "AM PM").ok_or_else(mismatch)? == 2,
            'X' | 'x' | 'Z' | 'z' | 'V' => {
                let is_part = |c: &u8| c.is_ascii_alphanumeric() || b"+-:/_".contains(c);
                let length = rest.bytes().take(64).take_while(is_part).count();
                set("timezone", zone(take(&mut rest, length)).into());
            }
            _ => return Err(unknown(letter)),
        }
    }
    for (key, default) in [("year", 1970), ("hour", 0), ("minute", 0), ("second", 0)] {
        parts.entry(key.into()).or_insert(default.into());
    }
    if parts.contains_key("day") {
        parts.entry("month".into()).or_insert(1.into());
    }
    if let Some(Value::Int(hour @ 0..12)) = parts.get_mut("hour").filter(|_| is_afternoon) {
        *hour += 12;
    }
    Ok(parts)
}

/// Returns the name that `datetime` has for a zone. Java also writes an offset as `GMT+01:00`.
pub fn zone(name: &str) -> &str {
    let offset = name.strip_prefix("GMT").or(name.strip_prefix("UTC"));
    offset.filter(|offset| offset.starts_with(['+', '-'])).unwrap_or(name)
}

fn take<'t>(text: &mut &'t str, length: usize) -> &'t str {
    let taken;
    (taken, *text) = text.split_at(length);
    taken
}

/// Takes one of `names` or its first three letters off a text, and returns its number from 1.
fn name(text: &mut &str, names: &str) -> Option<i64> {
    let forms = names.split(' ').zip(1..);
    let mut forms =
        forms.flat_map(|(name, nth)| [(name, nth), (name.get(..3).unwrap_or(name), nth)]);
    let starts =
        |form: &str| text.get(..form.len()).is_some_and(|it| it.eq_ignore_ascii_case(form));
    let (form, nth) = forms.find(|(form, _)| starts(form))?;
    take(text, form.len());
    Some(nth)
}
