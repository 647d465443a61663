//! Parses calendar dates that consist of several words, such as "8 May, 2023", "last March" and
//! "the week of 3 June".

use jiff::ToSpan;
use jiff::civil::Date;

use super::time_words::{Meaning, Word};

/// A smaller number is not read as a year, because no screen history is that old.
const FIRST_YEAR: i64 = 1990;

/// The parts of a date that the text states.
#[derive(Clone, Copy, Default, PartialEq)]
struct Parts {
    year: Option<i16>,
    month: Option<i8>,
    day: Option<i8>,
    /// Whether the words can only be a date. On their own, "March" and "2022" may mean something
    /// else.
    certain: bool,
}

impl Parts {
    /// Returns the first and last day of the date. If it has no year, this uses the most recent
    /// such date that starts on or before `latest`.
    fn days(self, latest: Date) -> Option<(Date, Date)> {
        let first = |year| Date::new(year, self.month.unwrap_or(1), self.day.unwrap_or(1)).ok();
        let first = match self.year {
            Some(year) => first(year)?,
            None => (0..8).filter_map(|back| first(latest.year() - back)).find(|d| *d <= latest)?,
        };
        Some(match (self.month, self.day) {
            (None, None) => (first, first.last_of_year()),
            (None, Some(_)) => return None,
            (Some(_), None) => (first, first.last_of_month()),
            (Some(_), Some(_)) => (first, first),
        })
    }
}

/// Replaces the words of each date with one [`Meaning::Days`]. Words such as "in", "week of" and
/// "to" are dropped if they are not part of a date.
pub fn join(words: &[Word], text: &str, today: Date) -> Vec<Word> {
    let (mut joined, mut at) = (Vec::new(), 0);
    while let Some(word) = words.get(at) {
        let mut reader = Reader { words: &words[at..], text, today, taken: 0 };
        let follows_since = at > 0 && words[at - 1].meaning == Meaning::Since && {
            text[words[at - 1].span.end..word.span.start].trim().is_empty()
        };
        // An impossible date such as "31 February 2023" must not be read as the whole month.
        let follows_day = at > 0
            && matches!(
                (words[at - 1].meaning, word.meaning),
                (Meaning::Number(29..=31), Meaning::MonthName(_))
            )
            && text[words[at - 1].span.end..word.span.start].trim().is_empty();
        if let Some(meaning) = reader.phrase(follows_since).filter(|_| !follows_day) {
            at += reader.taken;
            joined.push(Word { meaning, span: word.span.start..words[at - 1].span.end });
        } else {
            at += 1;
            if !matches!(word.meaning, Meaning::In | Meaning::WeekOf | Meaning::To) {
                joined.push(word.clone());
            }
        }
    }
    joined
}

#[derive(Clone, Copy)]
struct Reader<'a> {
    words: &'a [Word],
    text: &'a str,
    today: Date,
    taken: usize,
}

impl Reader<'_> {
    fn phrase(&mut self, follows_since: bool) -> Option<Meaning> {
        let is_lead = |word| matches!(word, Meaning::In | Meaning::WeekOf | Meaning::Last);
        let lead = self.take(|word| is_lead(word).then_some(word));
        let parts = self.parts()?;
        if let Some(range) = self.range(parts) {
            return Some(range);
        }
        let is_year = parts.month.is_none();
        let mut latest = self.today;
        match lead {
            Some(Meaning::Last) if is_year => return None,
            Some(Meaning::Last) if parts.day.is_none() => {
                latest = latest.first_of_month().yesterday().ok()?;
            }
            None if !(parts.certain || follows_since) => return None,
            _ => {}
        }
        let (first, last) = parts.days(latest)?;
        if lead == Some(Meaning::WeekOf) && first == last {
            let monday = first.checked_sub(first.weekday().to_monday_zero_offset().days()).ok()?;
            return Some(Meaning::Days(monday, monday.checked_add(6.days()).ok()?));
        }
        // A number before a unit, as in "in 2000 minutes", is an amount and not a year.
        let is_amount =
            is_year && self.take(|w| matches!(w, Meaning::Unit(_)).then_some(())).is_some();
        (!is_amount).then_some(Meaning::Days(first, last))
    }

    /// Reads the rest of a range such as "3 to 8 May" or "May to July 2023". The start takes its
    /// missing month or year from the end.
    fn range(&mut self, start: Parts) -> Option<Meaning> {
        let mut ahead = *self;
        ahead.take(|word| matches!(word, Meaning::To | Meaning::Future).then_some(()))?;
        let end = ahead.parts().filter(|end| end.month.is_some())?;
        if !end.certain && (start.month.is_none() || start.day.is_some()) {
            return None;
        }
        let start = Parts { month: start.month.or(start.day.and(end.month)), ..start };
        let (ends, last) = Parts { year: end.year.or(start.year), ..end }.days(self.today)?;
        let (first, _) = start.days(ends).filter(|(first, _)| *first <= ends)?;
        // "8 May and 3 May" means two days, not a range of nearly a year.
        if start.year.is_none() && first.checked_add(11.months()).ok()? < ends {
            return None;
        }
        *self = ahead;
        Some(Meaning::Days(first, last))
    }

    fn parts(&mut self) -> Option<Parts> {
        let today = self.today;
        let named_year = |word| match word {
            Meaning::Year(back) => today.year().checked_sub(back),
            Meaning::YearNumber(year) => Some(year),
            _ => None,
        };
        let mut parts = Parts { year: self.take(named_year), ..Parts::default() };
        let whole = self.take(|word| match word {
            Meaning::Date(date) => Some((Some(date.year()), date.month(), Some(date.day()))),
            Meaning::MonthDay(month, day) => Some((parts.year, month, day)),
            _ => None,
        });
        if let Some((year, month, day)) = whole {
            return Some(Parts { year, month: Some(month), day, certain: true });
        }
        if parts.year.is_some() {
            return Some(Parts { certain: true, ..parts });
        }
        parts.day = self.number(1, 31);
        parts.month =
            self.take(|w| if let Meaning::MonthName(month) = w { Some(month) } else { None });
        if parts.month.is_some() {
            parts.day = parts.day.or_else(|| self.number(1, 31));
            parts.year = self.take(named_year).or_else(|| self.number(FIRST_YEAR, 2999));
            parts.certain = parts.day.is_some() || parts.year.is_some();
        } else if parts.day.is_none() {
            parts.year = self.number(FIRST_YEAR, today.year().into());
        }
        Some(parts).filter(|parts| *parts != Parts::default())
    }

    /// Takes a number from `least` to `most` that is written in digits. It refuses one that starts
    /// a name such as `2022.xlsx` or `2022-q3`.
    fn number<T: TryFrom<i64>>(&mut self, least: i64, most: i64) -> Option<T> {
        let span = &self.words.get(self.taken)?.span;
        let after = &self.text[span.end..];
        let in_name = |c: char| c.is_ascii_alphanumeric();
        let is_name =
            after.strip_prefix(['.', '-', '_', '/']).is_some_and(|s| s.starts_with(in_name));
        if is_name || !self.text[span.start..].starts_with(|c: char| c.is_ascii_digit()) {
            return None;
        }
        self.take(|word| match word {
            Meaning::Number(number) if (least..=most).contains(&number) => number.try_into().ok(),
            _ => None,
        })
    }

    /// Takes the next word if it directly follows the previous one and `read` accepts it.
    fn take<T>(&mut self, read: impl FnOnce(Meaning) -> Option<T>) -> Option<T> {
        let word = self.words.get(self.taken)?;
        if let Some(last) = self.taken.checked_sub(1) {
            let gap = &self.text[self.words[last].span.end..word.span.start];
            if !matches!(gap.trim_matches([' ', '.', ',', '-']), "" | "of" | "de") {
                return None;
            }
        }
        read(word.meaning).inspect(|_| self.taken += 1)
    }
}
