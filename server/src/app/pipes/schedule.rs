//! Evaluates cron schedules in local time.

use chronicle_lang::quoting;
use croner::Cron;
use croner::parser::{CronParser, FixedTimeRule, Seconds, Year};
use jiff::{Timestamp, ZonedDateTime};

use crate::caller::Refusal;

pub(super) struct Schedule(Cron);

impl Schedule {
    pub fn parse(text: &str) -> Result<Self, Refusal> {
        let parser = CronParser::builder()
            .seconds(Seconds::Disallowed)
            .year(Year::Disallowed)
            .sloppy_ranges(true)
            .fixed_time_rule(FixedTimeRule::NoWildcard)
            .build();
        let refuse = |why: String| {
            Refusal::Invalid(format!(
                "{} is not a schedule ({}): write minute, hour, day, month and weekday, as in `0 9 * * MON-FRI`",
                quoting::code(text, 80),
                why.trim_end_matches('.'),
            ))
        };
        if !text.trim().starts_with('@') && text.split_whitespace().count() != 5 {
            return Err(refuse("it needs five parts".into()));
        }
        let schedule = Self(parser.parse(text.trim()).map_err(|error| refuse(error.to_string()))?);
        schedule.next(&ZonedDateTime::now()).ok_or_else(|| refuse("it never comes".into()))?;
        Ok(schedule)
    }

    pub fn describe(&self) -> String {
        self.0.describe()
    }

    pub fn next(&self, now: &ZonedDateTime) -> Option<ZonedDateTime> {
        self.0.find_next_occurrence(now, false).ok()
    }

    /// Returns the latest scheduled time after `handled` that has already passed. Several missed
    /// times therefore lead to only one run.
    pub fn due(&self, handled: Timestamp, now: &ZonedDateTime) -> Option<ZonedDateTime> {
        let second = Timestamp::from_second(now.timestamp().as_second()).ok()?;
        let now = second.to_zoned_datetime(now.time_zone().clone());
        self.0.find_previous_occurrence(&now, true).ok().filter(|due| due.timestamp() > handled)
    }
}

#[cfg(test)]
mod tests {
    use jiff::SignedDuration;

    use super::*;

    /// Returns the local times of the runs when the scheduler polls every `every` minutes.
    fn runs(schedule: &str, from: &str, every: i64, looks: i64) -> Vec<String> {
        let (schedule, start) =
            (Schedule::parse(schedule).unwrap(), from.parse::<ZonedDateTime>().unwrap());
        let (mut handled, mut runs) = (start.timestamp(), Vec::new());
        for look in 1..=looks {
            let now = &start + SignedDuration::from_mins(every * look);
            if let Some(due) = schedule.due(handled, &now) {
                handled = due.timestamp();
                runs.push(due.strftime("%d %H:%M%:z").to_string());
            }
        }
        runs
    }

    #[test]
    fn a_daily_run_happens_once_when_the_clocks_change() {
        assert_eq!(
            runs("30 1 * * *", "2026-10-31T12:00[America/Los_Angeles]", 10, 288),
            ["01 01:30-07:00", "02 01:30-08:00"]
        );
        assert_eq!(
            runs("30 2 * * *", "2026-03-07T12:00[America/Los_Angeles]", 10, 288),
            ["08 03:00-07:00", "09 02:30-07:00"]
        );
    }

    #[test]
    fn a_long_sleep_is_followed_by_one_run() {
        let week = 7 * 24 * 60;
        assert_eq!(
            runs("0 9 * * mon-fri", "2026-03-01T12:00[Europe/Berlin]", week, 1),
            ["06 09:00+01:00"]
        );
    }

    #[test]
    fn what_is_no_schedule_is_refused() {
        for text in
            ["", "daily", "61 * * * *", "* * * * * *", "0 0 30 2 *", "@reboot", "*/0 * * * *"]
        {
            assert!(Schedule::parse(text).is_err(), "{text}");
        }
        assert!(Schedule::parse("@daily").is_ok());
    }
}
