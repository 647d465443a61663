//! Parses the value in a typed cell. It accepts the spellings that have one meaning, and refuses
//! ambiguous ones.

use std::borrow::Cow;

use chronicle_engine::{Crs, Point, Value};

/// R, spreadsheets and databases write a missing number or date in these ways.
const MISSING_VALUES: [&str; 6] = ["", "NA", "N/A", "#N/A", "NULL", "\\N"];

/// These date formats do not start with the year but are still unambiguous.
const OTHER_DATES: [&str; 7] =
    ["%d.%m.%Y", "%d %b %Y", "%d %B %Y", "%d-%b-%Y", "%b %d, %Y", "%B %d, %Y", "%d. %B %Y"];

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Scalar {
    String,
    Integer,
    Float,
    Boolean,
    /// Holds the name of the Cypher function that parses this type, such as `date`.
    Temporal(&'static str),
    /// Holds the coordinate system of a point that names none.
    Point(Option<Crs>),
}

impl Scalar {
    pub fn named(name: &str) -> Option<Self> {
        let temporal = ["date", "datetime", "localdatetime", "time", "localtime", "duration"];
        Some(match name {
            "string" | "char" => Self::String,
            "byte" | "short" | "int" | "integer" | "long" => Self::Integer,
            "float" | "double" => Self::Float,
            "boolean" | "bool" => Self::Boolean,
            "point" => Self::Point(None),
            _ => Self::Temporal(temporal.into_iter().find(|kind| *kind == name)?),
        })
    }

    /// Parses a cell, and returns null for an empty one. `list` separates the items of a list. In a
    /// `comma_separated` file, the comma in `1,234` is taken as a thousands separator.
    pub fn read(
        self,
        cell: &str,
        list: Option<char>,
        comma_separated: bool,
    ) -> Result<Value, String> {
        let is_missing = || MISSING_VALUES.iter().any(|gap| gap.eq_ignore_ascii_case(cell.trim()));
        if cell.is_empty() || (self != Self::String && is_missing()) {
            return Ok(Value::Null);
        }
        if let Some(separator) = list {
            let items = cell.split(separator).map(|item| self.read_one(item, comma_separated));
            return items.collect::<Result<Vec<_>, _>>().map(Value::from);
        }
        self.read_one(cell, comma_separated)
    }

    fn read_one(self, cell: &str, comma_separated: bool) -> Result<Value, String> {
        let text = cell.trim();
        let not = |wanted: &str| format!("`{text:.80}` is not {wanted}");
        match self {
            Self::String => Ok(cell.into()),
            Self::Integer => (text.parse::<i64>().ok())
                .or_else(|| whole(&plain_number(text, comma_separated)?))
                .map(Value::from)
                .ok_or_else(|| not("a 64-bit integer; write it like 1234")),
            Self::Float => (text.parse::<f64>().ok())
                .or_else(|| plain_number(text, comma_separated)?.parse().ok())
                .map(Value::from)
                .ok_or_else(|| not("a number with one reading; write it like 1234.5")),
            Self::Boolean => match text.to_ascii_lowercase().as_str() {
                "true" | "t" | "yes" | "y" | "1" => Ok(true.into()),
                "false" | "f" | "no" | "n" | "0" => Ok(false.into()),
                _ => Err(not("true or false")),
            },
            Self::Point(crs) => point(text, crs)
                .map(Value::from)
                .ok_or_else(|| not("a point; write it like {latitude: 55.6, longitude: 12.9}")),
            Self::Temporal(kind) => {
                crate::temporal::parse(kind, &iso(text)).map(Value::from).map_err(|_| {
                    not(&format!("an ISO 8601 {kind}; dates are written like 2026-03-02T09:00:00Z"))
                })
            }
        }
    }
}

/// Parses a point such as `{x: 1, y: 2}` or `{latitude: 55.6, longitude: 12.9, crs: 'WGS-84'}`.
fn point(text: &str, mut crs: Option<Crs>) -> Option<Point> {
    let entries = text.trim_start_matches("point").trim_matches(['(', ')']);
    let (mut coordinates, mut is_geographic) = ([None; 3], false);
    for entry in entries.strip_prefix('{')?.strip_suffix('}')?.split(',') {
        let bare = |text: &str| text.trim().trim_matches(['\'', '"']).to_ascii_lowercase();
        let (key, value) = entry.split_once(':').map(|(key, value)| (bare(key), bare(value)))?;
        let axes = ["x", "y", "z", "longitude", "latitude", "height"];
        match (key.as_str(), axes.iter().position(|axis| *axis == key)) {
            ("crs", _) => crs = Some(Crs::from_name(&value)?),
            ("srid", _) => crs = Some(Crs::from_srid(value.parse().ok()?)?),
            (_, axis) => {
                is_geographic |= axis? >= 3;
                coordinates[axis? % 3] = Some(value.parse().ok()?);
            }
        }
    }
    let [x, y, z] = coordinates;
    let coordinates: Vec<f64> = [x?, y?].into_iter().chain(z).collect();
    let name = [["cartesian", "cartesian-3d"], ["wgs-84", "wgs-84-3d"]];
    let implied = Crs::from_name(name[usize::from(is_geographic)][coordinates.len() - 2]);
    Point::new(crs.or(implied).filter(|crs| crs.is_geographic() || !is_geographic)?, &coordinates)
}

/// Parses an integer that may end in `.0` or `.00`, because data frames write an integer column
/// with missing values that way. `12.000` is refused, because it may mean 12,000.
fn whole(text: &str) -> Option<i64> {
    text.strip_suffix(".0").or(text.strip_suffix(".00")).unwrap_or(text).parse().ok()
}

/// Rewrites a number with a decimal point and without thousands separators. Returns `None` if it is
/// ambiguous.
fn plain_number(text: &str, comma_separated: bool) -> Option<String> {
    let text = text.replace('\u{2212}', "-");
    let decimal = text.rfind(['.', ',']).filter(|last| {
        let (mark, before) = (&text[*last..=*last], &text[..*last]);
        !before.contains(mark)
    });
    let (whole, fraction) = match decimal.map(|at| (&text[..at], &text[at..])) {
        Some((whole, rest))
            if rest.starts_with(',') && rest.len() == 4 && may_be_a_group(whole) =>
        {
            comma_separated.then_some((text.as_str(), None))?
        }
        Some((whole, rest)) => (whole, Some(&rest[1..])),
        None => (text.as_str(), None),
    };
    let mut groups = whole.split([',', '.', ' ', '\'', '\u{2019}', '\u{a0}', '\u{202f}']);
    let mut plain = groups.next()?.to_owned();
    for group in groups {
        plain.push_str(Some(group).filter(|group| group.len() == 3)?);
    }
    plain.extend(fraction.into_iter().flat_map(|fraction| [".", fraction]));
    Some(plain)
}

fn may_be_a_group(digits: &str) -> bool {
    let digits = digits.trim_start_matches(['-', '+']);
    (1..=3).contains(&digits.len()) && !digits.starts_with('0')
}

/// Converts a date as spreadsheets and databases write it, such as `2026/3/2 09:00` or
/// `2 March 2026`, to ISO 8601. Other text is returned unchanged.
fn iso(text: &str) -> Cow<'_, str> {
    if !text.bytes().take(4).all(|byte| byte.is_ascii_digit()) {
        let date =
            OTHER_DATES.iter().find_map(|format| jiff::civil::Date::strptime(format, text).ok());
        // A short year is not converted, because `02.03.26` could be in any century.
        return date
            .filter(|date| date.year() >= 1000)
            .map_or(text.into(), |date| date.to_string().into());
    }
    let (date, time) =
        text.split_once([' ', 'T']).map_or((text, None), |(date, time)| (date, Some(time)));
    let numbers: Option<Vec<u16>> =
        date.split(['-', '/', '.']).map(|part| part.parse().ok()).collect();
    let Some(&[year @ 1000..=9999, month, day]) = numbers.as_deref() else { return text.into() };
    let time = time.map(|time| {
        let zero = if time.find(':') == Some(1) { "0" } else { "" };
        format!("T{zero}{}", time.replace(" UTC", "Z").replace(' ', ""))
    });
    format!("{year}-{month:02}-{day:02}{}", time.unwrap_or_default()).into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_with_one_reading_are_read_and_the_rest_refused() {
        let float = |text, commas| {
            Scalar::Float.read(text, None, commas).ok().and_then(|value| value.as_float())
        };
        for text in
            ["1234.5", "1,234.5", "1.234,5", "1 234,5", "1'234.50", "1234,500", " 1.2345e3 "]
        {
            assert_eq!(
                (float(text, true), float(text, false)),
                (Some(1234.5), Some(1234.5)),
                "{text}"
            );
        }
        assert_eq!((float("1,234", true), float("1,234", false)), (Some(1234.0), None));
        assert_eq!(float("0,125", false), Some(0.125));
        assert_eq!(float("1.234.567", false), Some(1_234_567.0));
        for text in ["1,2,3", "1.2.3", "12 kg", ",", "é,1"] {
            assert_eq!(float(text, true), None, "{text}");
        }

        let integer =
            |text| Scalar::Integer.read(text, None, true).ok().and_then(|value| value.as_int());
        assert_eq!(["12.0", "1,200", "\u{2212}3"].map(integer), [Some(12), Some(1200), Some(-3)]);
        assert_eq!(["12.000", "1.5", "9223372036854775808"].map(integer), [None; 3]);
    }

    #[test]
    fn only_dates_with_one_reading_are_respelled() {
        assert_eq!(iso("2026/3/2 9:00"), "2026-03-02T09:00");
        assert_eq!(iso("2026-03-02 09:00:00 +01:00"), "2026-03-02T09:00:00+01:00");
        assert_eq!(["2 March 2026", "Mar 2, 2026", "02.03.2026"].map(iso), ["2026-03-02"; 3]);
        assert_eq!(["02/03/2026", "02.03.26"].map(iso), ["02/03/2026", "02.03.26"]);
    }
}
