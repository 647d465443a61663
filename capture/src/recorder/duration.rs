//! Parses durations as people type them.

use std::time::Duration;

use jiff::{Span, SpanRelativeTo};

use crate::{Error, Result};

const LONGEST: Duration = Duration::from_secs(366 * 86_400);

/// Parses a duration such as `90s`, `30m`, `1h30m`, `1.5h`, `2 hours` or `1d`. A bare number is
/// refused, because its unit is not obvious.
pub fn parse_duration(text: &str) -> Result<Duration> {
    let span = text.trim().to_lowercase().parse::<Span>().ok();
    let length = span.and_then(|span| span.to_duration(SpanRelativeTo::days_are_24_hours()).ok());
    length.and_then(|length| Duration::try_from(length).ok()).filter(|length| !length.is_zero() && *length <= LONGEST).ok_or_else(|| {
        Error::Setting(format!("`{text}` is not a duration: give a number with its unit, such as 90s, 30m or 1h30m, up to a year"))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn durations_need_a_unit_and_a_length() {
        for (text, secs) in [
            ("90s", 90),
            ("30M", 1800),
            ("1h30m", 5400),
            (" 1.5h", 5400),
            ("2 hours", 7200),
            ("1d", 86_400),
        ] {
            assert_eq!(parse_duration(text).unwrap().as_secs(), secs);
        }
        for text in
            ["", "30", "0s", "-5m", "5m ago", "soon", "1 month", "9999d", "99999999999999999999h"]
        {
            assert!(parse_duration(text).unwrap_err().to_string().contains("1h30m"), "{text}");
        }
    }
}
