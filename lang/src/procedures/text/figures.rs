//! Extracts the numbers from a text, which are what differs between two captures of the same
//! dashboard.

use crate::Result;
use crate::budget::Meter;

/// The unit beside a number may have at most this many letters, as in `412 ms` or `USD 1,204`.
const UNIT_LETTERS: usize = 3;

/// Returns the numbers of a text in order. It leaves out times of day and ages such as "3 min ago",
/// which change merely because time passes.
pub fn figures<'t>(text: &'t str, meter: &Meter) -> Result<Vec<&'t str>> {
    let meter = meter.temporary();
    let words = meter.collect(text.split_whitespace().map(Ok))?;
    let is_age = |at: usize| words[at..].iter().take(3).any(|word| word.starts_with("ago"));
    let mut found = Vec::new();
    for (_, word) in words.iter().enumerate().filter(|(at, _)| !is_age(*at)) {
        meter.scan(word.len())?;
        for piece in word.split(|c: char| !c.is_numeric() && !matches!(c, '.' | ',' | ':')) {
            let number = piece.trim_matches(|c: char| !c.is_numeric());
            if !number.is_empty() && !is_clock(number) {
                meter.charge(size_of::<&str>())?;
                found.push(number);
            }
        }
    }
    Ok(found)
}

fn is_clock(number: &str) -> bool {
    number.split_once(':').is_some_and(|(hour, rest)| hour.len() <= 2 && rest.len() >= 2)
}

/// Returns whether a line holds exactly one number, with at most a unit beside it.
pub fn is_bare_figure(line: &str, meter: &Meter) -> Result<bool> {
    Ok(line.chars().filter(|c| c.is_alphabetic()).nth(UNIT_LETTERS).is_none()
        && figures(line, meter)?.len() == 1)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_only_tells_the_time_is_no_figure() {
        let text = "Revenue: $41,200.50, up 3% at 14:02:11, saved 5 min ago. 共12笔";
        assert_eq!(
            Meter::unlimited(|meter| figures(text, meter)).unwrap(),
            ["41,200.50", "3", "12"]
        );
        let is_bare = |line| Meter::unlimited(|meter| is_bare_figure(line, meter)).unwrap();
        assert_eq!(
            ["USD 1,204", "row 1 of 9", "14:02", ""].map(is_bare),
            [true, false, false, false]
        );
    }
}
