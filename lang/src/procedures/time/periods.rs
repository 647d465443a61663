//! Finds the period of time that a sentence names, such as "yesterday afternoon" or "昨天下午".
//!
//! Days are those of the local calendar, so one may last 23 or 25 hours.

use std::ops::Range;

use chronicle_engine::text::normalize;
use jiff::civil::{Date, Time};
use jiff::{Span, Timestamp, ToSpan, ZonedDateTime};

use super::dates;
use super::time_words::{Meaning, Unit, Word, scan};
use crate::Result;
use crate::budget::Meter;
use crate::procedures::text::keywords::{is_stop_word, keywords};

/// The hours at which the morning, afternoon, evening and night start and end.
const PARTS: [(i64, i64); 4] = [(4, 12), (12, 18), (17, 24), (18, 30)];

/// Holds what a sentence says about time.
#[derive(Debug)]
pub struct Reading {
    pub period: Option<Range<Timestamp>>,
    /// The exact moment that is meant, if it is not the start of the period. For example, "2h ago"
    /// gives a period around that moment.
    pub moment: Option<Timestamp>,
    /// Whether the sentence refers to the most recent work, as "where I left off" does.
    pub latest: bool,
    /// The normalized sentence, without the time words that were understood.
    pub rest: String,
}

/// Reads the time phrases of `text`. It finds only periods that have already begun, and ignores
/// deadlines such as "by Monday".
pub fn read(text: &str, now: &ZonedDateTime, meter: &Meter) -> Result<Reading> {
    meter.charge(2 * text.len())?;
    let mut rest = normalize(text).replace('’', "'");
    let mut words = Vec::new();
    for word in dates::join(&scan(&rest, meter)?, &rest, now.date()) {
        // Stop words are skipped, because "hier" means "yesterday" in French but "here" in German.
        let is_day = matches!(word.meaning, Meaning::Day(_));
        if !(is_day && is_stop_word(&rest[word.span.clone()], &rest, meter)?) {
            words.push(word);
        }
    }
    let mut phrase = Phrase::default();
    let mut deadline = false;
    let mut used = Vec::new();
    for (i, word) in words.iter().enumerate() {
        meter.tick(1)?;
        let near = |j: Option<usize>| {
            let other: &Word = words.get(j?)?;
            let gap = word.span.end.min(other.span.end)..word.span.start.max(other.span.start);
            rest[gap].chars().all(|c| c == ' ' || c == '.').then_some(other)
        };
        let (before, after) = (near(i.checked_sub(1)), near(Some(i + 1)));
        deadline = before.is_some_and(|word| deadline || word.meaning == Meaning::Future);
        // In "last 3 days", the word that qualifies the unit comes before the number, so this looks
        // past the number.
        let lead = before.filter(|word| matches!(word.meaning, Meaning::Number(_)));
        let outer = lead.map_or(before, |_| i.checked_sub(2).and_then(|j| words.get(j)));
        if !deadline
            && phrase.take(word.meaning, [outer, before, after].map(|w| w.map(|w| w.meaning)), now)
        {
            let helps = |word: &&Word| word.meaning.is_helper();
            used.extend([outer, before, after].into_iter().flatten().filter(helps).chain([word]));
        }
    }
    let since = used.iter().any(|word| word.meaning == Meaning::Since);
    let whole = rest.clone();
    for word in &used {
        rest.replace_range(word.span.clone(), &" ".repeat(word.span.len()));
    }
    // In "the budget in 2022", the year may describe the subject as well as the time of the work.
    // It is therefore put back among the other words.
    if keywords(&rest, meter)?.iter().any(|keyword| !keyword.weak) {
        for word in used {
            let said = &whole[word.span.clone()];
            if matches!(word.meaning, Meaning::Days(first, last)
                if (first, last) == (first.first_of_year(), first.last_of_year()))
                && said.ends_with(|c: char| c.is_ascii_digit())
            {
                rest.replace_range(word.span.clone(), said);
            }
        }
    }
    let period = phrase.period(now).map(|period| {
        if since { phrase.moment.unwrap_or(period.start)..now.timestamp() } else { period }
    });
    Ok(Reading { period, moment: phrase.moment, latest: phrase.latest, rest })
}

/// The parts of a time phrase, gathered from anywhere in the sentence.
#[derive(Default)]
struct Phrase {
    /// The first and last day. Several days, as in "Monday and Tuesday", give the span that covers
    /// them all.
    days: Option<(Date, Date)>,
    /// Whether a date was given. If so, a weekday beside it is ignored.
    dated: bool,
    /// The week that was named, as a number of weeks before this one. A weekday narrows it to one
    /// day.
    week: Option<i64>,
    weekdays: Vec<(i8, bool)>,
    part: Option<usize>,
    clock: Option<Time>,
    exact: Option<Range<Timestamp>>,
    moment: Option<Timestamp>,
    latest: bool,
}

impl Phrase {
    /// Adds a word to the phrase, and returns whether it was used. `around` holds the preceding
    /// word with any number skipped, the word directly before, and the word directly after.
    fn take(&mut self, word: Meaning, around: [Option<Meaning>; 3], now: &ZonedDateTime) -> bool {
        self.try_take(word, around, now).is_some()
    }

    fn try_take(
        &mut self,
        word: Meaning,
        around: [Option<Meaning>; 3],
        now: &ZonedDateTime,
    ) -> Option<()> {
        let [outer, before, after] = around;
        let today = now.date();
        let days_back = |days: i64| today.checked_sub(Span::new().try_days(days).ok()?).ok();
        let number = |word| if let Some(Meaning::Number(n)) = word { Some(n) } else { None };
        match word {
            Meaning::Latest => self.latest = true,
            Meaning::Day(back) => self.add_day(days_back(back)?),
            Meaning::Part(part) => self.part = Some(part),
            Meaning::DayPart(back, part) => {
                self.add_day(days_back(back)?);
                self.part = Some(part);
            }
            Meaning::Week(back) => self.week = Some(back),
            Meaning::WeekDay(back, day) => {
                self.week = Some(back);
                self.weekdays.push((day, false));
            }
            Meaning::Weekday(day) => {
                self.weekdays.push((day, [before, after].contains(&Some(Meaning::Last))));
            }
            Meaning::Month(back) => {
                let day = today.first_of_month().checked_sub(back.months()).ok()?;
                self.days = Some((day, day.last_of_month()));
            }
            Meaning::Days(first, last) => {
                self.add_day(first);
                self.add_day(last);
                self.dated = true;
            }
            Meaning::Clock(time) if before.is_some() || after.is_some() => self.clock = Some(time),
            Meaning::Unit(unit) if [outer, after].contains(&Some(Meaning::Ago)) => {
                let then = now.checked_sub(unit.span(number(before)?)?).ok()?;
                match unit {
                    Unit::Days => self.add_day(then.date()),
                    _ => self.exact = Some(about(&then, unit)?),
                }
                self.moment = (unit != Unit::Days).then(|| then.timestamp());
            }
            Meaning::Unit(unit) if outer == Some(Meaning::Last) => {
                let then = now.checked_sub(unit.span(number(before).unwrap_or(1))?).ok()?;
                self.exact = Some(then.timestamp()..now.timestamp());
            }
            _ => return None,
        }
        Some(())
    }

    fn add_day(&mut self, day: Date) {
        let (first, last) = self.days.unwrap_or((day, day));
        self.days = Some((first.min(day), last.max(day)));
    }

    fn period(&mut self, now: &ZonedDateTime) -> Option<Range<Timestamp>> {
        if self.exact.is_some() {
            return self.exact.clone();
        }
        let today = now.date();
        let weekday = today.weekday().to_monday_zero_offset();
        let monday = |back: i64| today.checked_sub((7 * back + i64::from(weekday)).days()).ok();
        let weekdays = if self.dated { Vec::new() } else { self.weekdays.clone() };
        for (day, not_today) in weekdays {
            let back = (weekday - day).rem_euclid(7);
            self.add_day(match self.week {
                Some(week) => monday(week)?.checked_add(day.days()).ok()?,
                None => {
                    today.checked_sub(if back == 0 && not_today { 7 } else { back }.days()).ok()?
                }
            });
        }
        if let (Some(week), None) = (self.week, self.days) {
            self.days = Some((monday(week)?, monday(week)?.checked_add(6.days()).ok()?));
        }
        let at = |day: Date, minutes: i64| {
            let clock = day.to_datetime(Time::midnight()).checked_add(minutes.minutes()).ok()?;
            now.time_zone().to_timestamp(clock).ok()
        };
        let minutes = match (self.clock, self.part) {
            (Some(time), part) => {
                let hour = i64::from(time.hour());
                let hour =
                    if hour < 12 && part.is_some_and(|part| part > 0) { hour + 12 } else { hour };
                let minute = 60 * hour + i64::from(time.minute());
                Some((minute - 30, minute + 30))
            }
            (None, part) => part.map(|part| (60 * PARTS[part].0, 60 * PARTS[part].1)),
        };
        let (first, last) = match (self.days, minutes) {
            (Some(days), _) => days,
            // If that part of today has not begun, as with "this afternoon" said at 2 a.m., it
            // means yesterday's.
            (None, Some((start, _))) if at(today, start)? > now.timestamp() => {
                (today.yesterday().ok()?, today.yesterday().ok()?)
            }
            (None, Some(_)) => (today, today),
            (None, None) => return None,
        };
        let (start, end) = minutes.unwrap_or((0, 24 * 60));
        if self.clock.is_some() {
            self.moment = at(first, start + 30);
        }
        Some(at(first, start)?..at(last, end)?).filter(|period| period.start <= now.timestamp())
    }
}

/// Returns a period around `moment`, because people round. For example, "two hours ago" covers 40
/// minutes on either side.
fn about(moment: &ZonedDateTime, unit: Unit) -> Option<Range<Timestamp>> {
    let slack = match unit {
        Unit::Minutes => 10.minutes(),
        Unit::Hours => 40.minutes(),
        Unit::Days | Unit::Weeks => 4.days(),
        Unit::Months => 15.days(),
        Unit::Years => 6.months(),
    };
    Some(moment.checked_sub(slack).ok()?.timestamp()..moment.checked_add(slack).ok()?.timestamp())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(text: &str, now: &ZonedDateTime) -> Reading {
        Meter::unlimited(|meter| super::read(text, now, meter)).unwrap()
    }

    /// Returns a fixed time on a Friday afternoon.
    fn now() -> ZonedDateTime {
        "2026-08-14T17:10[America/Los_Angeles]".parse().unwrap()
    }

    #[track_caller]
    fn check(texts: &str, expected: &str) {
        for text in texts.split('|') {
            let show = |ts: Timestamp| {
                ts.to_zoned_datetime(now().time_zone().clone()).strftime("%m-%d %H:%M")
            };
            let period = read(text, &now()).period;
            let period =
                period.map(|period| format!("{} to {}", show(period.start), show(period.end)));
            assert_eq!(period.unwrap_or_default(), expected, "{text}");
        }
    }

    #[test]
    fn days_and_their_parts() {
        check("today|今天|heute|hoy|aujourd’hui", "08-14 00:00 to 08-15 00:00");
        check(
            "yesterday afternoon|我昨天下午做了什么|gestern Nachmittag|ayer por la tarde|hier après-midi\
             |ontem à tarde|ieri pomeriggio|вчера днём|昨日の午後|어제 오후|Thursday afternoon",
            "08-13 12:00 to 08-13 18:00",
        );
        check(
            "the morning two days ago|前天上午|vorgestern früh|avant-hier matin|vor zwei Tagen vormittags",
            "08-12 04:00 to 08-12 12:00",
        );
        check("last night|昨晚|anoche", "08-13 18:00 to 08-14 06:00");
        check("yesterday at 3pm|yesterday 15:00|昨天下午3点", "08-13 14:30 to 08-13 15:30");
    }

    #[test]
    fn weeks_months_and_dates() {
        check("last week|总结一下上周|la semaine dernière", "08-03 00:00 to 08-10 00:00");
        check(
            "上周二|Tuesday last week|4 August|Aug 4th|2026-08-04|8月4日",
            "08-04 00:00 to 08-05 00:00",
        );
        check("总结一下周五", "08-14 00:00 to 08-15 00:00");
        check("last Friday", "08-07 00:00 to 08-08 00:00");
        check("Monday and Tuesday", "08-10 00:00 to 08-12 00:00");
        check("last month", "07-01 00:00 to 08-01 00:00");
    }

    #[test]
    fn months_years_and_dates_with_a_year() {
        let cases = [
            (
                "in May 2023|May, 2023|May of 2023|im Mai 2023|mayo de 2023|2023年5月",
                "2023-05-01 2023-05-31",
            ),
            ("last March|in March|in early March|mid-March|im März|3月", "2026-03-01 2026-03-31"),
            ("last August|August last year|去年8月", "2025-08-01 2025-08-31"),
            ("in August", "2026-08-01 2026-08-31"),
            ("in October", "2025-10-01 2025-10-31"),
            ("in 2022|during 2022?|en 2022|2022年", "2022-01-01 2022-12-31"),
            ("last year|去年", "2025-01-01 2025-12-31"),
            (
                "on 8 May, 2023|May 8, 2023|the 8th of May 2023|Monday 8 May 2023|8. Mai 2023|2023年5月8日",
                "2023-05-08 2023-05-08",
            ),
            (
                "the week of 3 June|the week of 2026-06-03|in the week of June 1st",
                "2026-06-01 2026-06-07",
            ),
            ("from May to July 2023|between May and July 2023", "2023-05-01 2023-07-31"),
            ("November to February 2024", "2023-11-01 2024-02-29"),
            ("3 to 8 May|from 3 May until 8 May|8 May and 3 May", "2026-05-03 2026-05-08"),
            ("since March", "2026-03-01 2026-08-14"),
        ];
        for (texts, expected) in cases {
            for text in texts.split('|') {
                let day = |ts: Timestamp| ts.to_zoned_datetime(now().time_zone().clone()).date();
                let days = read(text, &now()).period.map(|period| {
                    format!("{} {}", day(period.start), day(period.end - 1.second()))
                });
                assert_eq!(days.as_deref(), Some(expected), "{text}");
            }
        }
        check("PR 2022|the 2023 budget|in 2022.xlsx|in 2000 minutes|in 2031|in May 2031|in 12", "");
        check(
            "due in March|next March|by the end|ask April|a march|one may ask|31 February 2023",
            "",
        );
        check("the last 2000 rows|the 03:00 in the log|you may and I may not", "");
    }

    #[test]
    fn a_year_stays_among_the_words_only_beside_a_subject() {
        let rest = |text| read(text, &now()).rest.split_whitespace().collect::<Vec<_>>().join(" ");
        assert_eq!(rest("the budget in 2022"), "the budget in 2022");
        assert_eq!(rest("what did I do in 2022"), "what did i do");
        assert_eq!(rest("the budget in May 2023"), "the budget");
    }

    #[test]
    fn amounts() {
        check("the last 2 hours|最近两小时|since 2h ago", "08-14 15:10 to 08-14 17:10");
        check("in the past hour", "08-14 16:10 to 08-14 17:10");
        check("2h ago|hace dos horas|2小时前", "08-14 14:30 to 08-14 15:50");
        check("since Monday", "08-10 00:00 to 08-14 17:10");
    }

    #[test]
    fn what_is_no_past_time_is_left_alone() {
        check("finish it by Monday morning|下周二的评审|tomorrow morning|it may take 3 days", "");
        check("mach hier bitte weiter", "");
        check("99999999999999999999 days ago|9999999 months ago|31 February|the 03:00 window", "");
    }

    #[test]
    fn the_rest_is_the_subject() {
        let reading = read("The Acme doc from 2 days ago", &now());
        assert_eq!(
            reading.rest.split_whitespace().collect::<Vec<_>>(),
            ["the", "acme", "doc", "from"]
        );
        assert!(!reading.latest && read("接着刚才的做", &now()).latest);
    }

    #[test]
    fn no_mix_of_time_words_panics_or_runs_backwards() {
        let words: Vec<_> = "last|since|3|0|999999|days|ago|may|monday|上周|下午|前|at|23:59|12am|9999-12-31|é|月|日|年|in|2023|to|week of|last year"
            .split('|')
            .collect();
        let mut rng = fastrand::Rng::with_seed(7);
        for _ in 0..3000 {
            let mut pick = || [words[rng.usize(..words.len())], ["", " "][rng.usize(..2)]].concat();
            let text: String = (0..5).map(|_| pick()).collect();
            let period = read(&text, &now()).period;
            assert!(period.is_none_or(|period| period.start <= period.end), "{text}");
        }
    }
}
