//! Finds the words of `times.toml`, and numbers, dates and times of day, in a sentence.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::LazyLock;

use chronicle_engine::text::{is_unspaced, normalize};
use jiff::Span;
use jiff::civil::{Date, Time};

use crate::Result;
use crate::budget::Meter;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Unit {
    Minutes,
    Hours,
    Days,
    Weeks,
    Months,
    Years,
}

impl Unit {
    /// Returns `amount` of this unit, or `None` if that is outside the calendar's range.
    pub fn span(self, amount: i64) -> Option<Span> {
        let span = Span::new();
        match self {
            Self::Minutes => span.try_minutes(amount),
            Self::Hours => span.try_hours(amount),
            Self::Days => span.try_days(amount),
            Self::Weeks => span.try_weeks(amount),
            Self::Months => span.try_months(amount),
            Self::Years => span.try_years(amount),
        }
        .ok()
    }
}

/// The meaning of a time word. The numbers in `Day`, `Week`, `Month` and `Year` count back from the
/// current one. Weekdays count from Monday, which is 0.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Meaning {
    Day(i64),
    Part(usize),
    DayPart(i64, usize),
    Week(i64),
    Weekday(i8),
    /// A week and a weekday in one word, as in 上周二 ("Tuesday last week").
    WeekDay(i64, i8),
    Month(i64),
    MonthName(i8),
    /// A month in digits, with or without a day, as in 8月4日 ("4 August").
    MonthDay(i8, Option<i8>),
    Year(i16),
    /// A number that is marked as a year, as in 2023年.
    YearNumber(i16),
    Date(Date),
    /// The first and last day of a date. [`join`](super::dates::join) makes this from the date's
    /// words.
    Days(Date, Date),
    Clock(Time),
    Unit(Unit),
    Number(i64),
    Ago,
    Last,
    Since,
    At,
    In,
    WeekOf,
    To,
    Future,
    Latest,
    Other,
}

impl Meaning {
    /// Returns whether the word has a meaning only next to another time word.
    pub fn is_helper(self) -> bool {
        matches!(self, Self::Number(_) | Self::Ago | Self::Last | Self::Since | Self::At)
    }
}

#[derive(Clone)]
pub struct Word {
    pub meaning: Meaning,
    pub span: Range<usize>,
}

#[derive(Default, serde::Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Language {
    day: Vec<String>,
    part: Vec<String>,
    day_part: Vec<String>,
    week: Vec<String>,
    month: Vec<String>,
    year: Vec<String>,
    weekdays: Vec<String>,
    months: Vec<String>,
    units: Vec<String>,
    numbers: Vec<String>,
    ago: String,
    last: String,
    since: String,
    future: String,
    latest: String,
    clock: String,
    within: String,
    week_of: String,
    to: String,
    other: String,
}

/// Holds every spelling with its meaning, longest first.
static SPELLINGS: LazyLock<Vec<(String, Meaning)>> = LazyLock::new(|| {
    let table: BTreeMap<String, Language> =
        toml::from_str(include_str!("times.toml")).expect("times.toml is valid");
    let mut languages: Vec<_> = table.iter().collect();
    languages.sort_by_key(|(code, _)| *code != "en");
    let mut all: Vec<_> = languages.into_iter().flat_map(|(_, words)| spellings(words)).collect();
    all.sort_by_key(|(spelling, _)| std::cmp::Reverse(spelling.len()));
    all
});

fn spellings(language: &Language) -> Vec<(String, Meaning)> {
    use Unit::{Days, Hours, Minutes, Months, Weeks, Years};
    let mut all = Vec::new();
    let mut add = |lists: &[String], meanings: &mut dyn Iterator<Item = Meaning>| {
        for (list, meaning) in lists.iter().zip(meanings) {
            all.extend(list.split('|').filter(|s| !s.is_empty()).map(|s| (normalize(s), meaning)));
        }
    };
    add(&language.day, &mut (0..).map(Meaning::Day));
    add(&language.part, &mut (0..4).map(Meaning::Part));
    let day_parts = [(0, 0), (1, 0), (1, 3)].map(|(day, part)| Meaning::DayPart(day, part));
    add(&language.day_part, &mut day_parts.into_iter());
    add(&language.week, &mut (0..).map(Meaning::Week));
    add(&language.month, &mut (0..).map(Meaning::Month));
    add(&language.year, &mut (0..).map(Meaning::Year));
    add(&language.weekdays, &mut (0..7).map(Meaning::Weekday));
    add(&language.months, &mut (1..=12).map(Meaning::MonthName));
    add(
        &language.units,
        &mut [Minutes, Hours, Days, Weeks, Months, Years].into_iter().map(Meaning::Unit),
    );
    add(&language.numbers, &mut (1..).map(Meaning::Number));
    let Language { ago, last, since, future, latest, clock, within, week_of, to, other, .. } =
        language;
    let marks = [
        Meaning::Ago,
        Meaning::Last,
        Meaning::Since,
        Meaning::Future,
        Meaning::Latest,
        Meaning::At,
        Meaning::In,
        Meaning::WeekOf,
        Meaning::To,
        Meaning::Other,
    ];
    add(
        &[ago, last, since, future, latest, clock, within, week_of, to, other].map(String::clone),
        &mut marks.into_iter(),
    );

    // In 上周二, the week (上周) and the weekday (周二) share a character, so each such combination
    // is added as one word.
    let mut joined = Vec::new();
    for (week, meaning) in all.iter().filter(|(week, _)| week.ends_with(is_unspaced)) {
        let Meaning::Week(back) = *meaning else { continue };
        for (weekday, meaning) in &all {
            let Meaning::Weekday(day) = *meaning else { continue };
            let (shared, last) = weekday.split_at(weekday.floor_char_boundary(weekday.len() - 1));
            if week.ends_with(shared) {
                joined.push((format!("{week}{last}"), Meaning::WeekDay(back, day)));
            }
        }
    }
    all.extend(joined);
    all
}

fn is_letter(c: char) -> bool {
    c.is_alphabetic() && !is_unspaced(c)
}

/// Returns the time words of a normalized text, in order.
pub fn scan(text: &str, meter: &Meter) -> Result<Vec<Word>> {
    let (mut words, mut at) = (Vec::new(), 0);
    while let Some(c) = text[at..].chars().next() {
        // Each position is compared with every spelling, so it counts as several units of work.
        meter.tick(16)?;
        let rest = &text[at..];
        let found = if c.is_ascii_digit() {
            figures(rest)
        } else {
            let fits = |(spelling, _): &&(String, Meaning)| {
                rest.strip_prefix(spelling.as_str()).is_some_and(|after| {
                    !spelling.ends_with(is_letter)
                        || !after.starts_with(|c| is_letter(c) || c == '_')
                })
            };
            SPELLINGS.iter().find(fits).map(|(spelling, meaning)| (spelling.len(), *meaning))
        };
        let in_word = |c: char| is_letter(c) || c.is_ascii_digit() || c == '_';
        let skipped = rest.find(|c| !in_word(c)).unwrap_or(rest.len()).max(c.len_utf8());
        let end = at + found.map_or(skipped, |(length, _)| length);
        meter.charge(found.map_or(0, |_| size_of::<Word>()))?;
        words.extend(found.map(|(_, meaning)| Word { meaning, span: at..end }));
        at = end;
    }
    Ok(words)
}

/// Parses a date, time of day or number at the start of `text`. Returns its length in bytes and its
/// meaning.
fn figures(text: &str) -> Option<(usize, Meaning)> {
    fn number(text: &str) -> Option<(i64, &str)> {
        let end = text.find(|c: char| !c.is_ascii_digit()).unwrap_or(text.len());
        Some((text[..end].parse().ok()?, &text[end..]))
    }
    fn suffix<'t>(text: &'t str, endings: &[&str]) -> Option<&'t str> {
        let text = text.strip_prefix(' ').unwrap_or(text);
        endings
            .iter()
            .find_map(|end| text.strip_prefix(end))
            .filter(|rest| !rest.starts_with(is_letter))
    }
    let small = |n: i64| i8::try_from(n).ok();
    let found = |rest: &str, meaning| Some((text.len() - rest.len(), meaning));

    if let Some(date) =
        text.get(..10).filter(|d| d.matches('-').count() == 2).and_then(|d| d.parse().ok())
    {
        return Some((10, Meaning::Date(date)));
    }
    let (first, rest) = number(text)?;
    if let Some(rest) = rest.strip_prefix('年').filter(|_| first >= 1000) {
        return found(rest, Meaning::YearNumber(first.try_into().ok().filter(|y| *y <= 9999)?));
    }
    if let Some(rest) = rest.strip_prefix('月') {
        let (day, rest) = match number(rest) {
            Some((day, rest)) => {
                (Some(small(day)?), rest.strip_prefix(['日', '号']).unwrap_or(rest))
            }
            None => (None, rest),
        };
        return found(rest, Meaning::MonthDay(small(first)?, day));
    }
    let minutes = rest.strip_prefix(':').and_then(number);
    let (minute, after) = minutes.unwrap_or((0, rest));
    let clock = |hour, rest| {
        found(rest, Meaning::Clock(Time::new(small(hour)?, small(minute)?, 0, 0).ok()?))
    };
    if let Some(rest) = suffix(after, &["pm"]) {
        clock(first % 12 + 12, rest)
    } else if let Some(rest) = suffix(after, &["am"]) {
        clock(first % 12, rest)
    } else if let Some(rest) = suffix(after, &["点", "點", "uhr"]).or(minutes.map(|_| after)) {
        clock(first, rest)
    } else {
        // The endings in "3rd of May" and "3 de mayo" are consumed, so that the number is directly
        // next to the month.
        let rest = suffix(rest, &["st", "nd", "rd", "th"]).unwrap_or(rest);
        found(suffix(rest, &["of", "de"]).unwrap_or(rest), Meaning::Number(first))
    }
}
