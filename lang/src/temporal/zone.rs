//! Handles fixed offsets and named time zones.

use std::sync::Arc;

use jiff::Timestamp;
use jiff::tz::{TimeZone, TimeZoneDatabase};

use super::{DAY, SECOND, excerpt, invalid};
use crate::Result;

/// An offset from UTC is at most this many seconds.
pub(super) const MAX_OFFSET: i64 = 18 * 3600;

#[derive(Clone)]
pub(super) enum Zone {
    /// An offset in seconds east of UTC.
    Fixed(i32),
    Named(Arc<str>, TimeZone),
}

impl Zone {
    pub const UTC: Self = Self::Fixed(0);

    /// Parses a zone such as `Z`, `+01:00`, `-0130` or `Europe/Stockholm`.
    pub fn parse(text: &str) -> Result<Self> {
        if let Some(offset) = parse_offset(text) {
            return Ok(Self::Fixed(offset));
        }
        let rules = rules_of(&text.replace(' ', "_"));
        let named = rules.and_then(|rules| Some(Self::Named(rules.iana_name()?.into(), rules)));
        named.ok_or_else(|| {
            invalid(format!("unknown time zone {}", excerpt(text)))
                .with_hint("write a name such as 'Europe/Stockholm', or an offset up to '+18:00'")
        })
    }

    /// Returns the zone of a stored value. If this machine does not know the zone's name, the
    /// stored offset is used as a fixed one.
    pub fn stored(name: Option<&Arc<str>>, offset: i32) -> Self {
        name.map_or(Self::Fixed(offset), |name| {
            let fixed = || {
                TimeZone::fixed(
                    jiff::tz::Offset::from_seconds(offset).unwrap_or(jiff::tz::Offset::UTC),
                )
            };
            Self::Named(name.clone(), rules_of(name).unwrap_or_else(fixed))
        })
    }

    pub fn name(&self) -> Option<Arc<str>> {
        if let Self::Named(name, _) = self { Some(name.clone()) } else { None }
    }

    /// Returns the offset in seconds at `instant`, which is in nanoseconds since the Unix epoch.
    pub fn offset_at(&self, instant: i128) -> i32 {
        // The calendar repeats every 400 years, so a far future year is mapped to one in the range
        // of `jiff`.
        const CYCLE: i128 = 146_097 * 86_400;
        match self {
            Self::Fixed(offset) => *offset,
            Self::Named(_, rules) => {
                let seconds = instant.div_euclid(SECOND.into()).max(-10 * CYCLE);
                let seconds = if seconds > CYCLE { CYCLE + seconds % CYCLE } else { seconds };
                rules
                    .to_offset(Timestamp::from_second(seconds as i64).unwrap_or_default())
                    .seconds()
            }
        }
    }

    /// Returns the instant at which clocks in this zone show `local`. A time that occurs twice
    /// takes the `preferred` offset, or else is the earlier one. A time that the clocks skip moves
    /// forward by the length of the skip.
    pub fn instant_of(&self, local: i128, preferred: Option<i32>) -> i128 {
        let with = |offset: i32| local - i128::from(offset) * i128::from(SECOND);
        let before = self.offset_at(local - i128::from(DAY));
        let after = self.offset_at(local + i128::from(DAY));
        let mut offsets = preferred.into_iter().chain([before, after]);
        with(offsets.find(|offset| self.offset_at(with(*offset)) == *offset).unwrap_or(before))
    }
}

/// Looks up the rules of a named zone. The bundled database comes first, so that a query gives the
/// same result on every machine, although systems differ on times before 1970. The system's
/// database is the fallback, because it may know a newer zone.
fn rules_of(name: &str) -> Option<TimeZone> {
    TimeZoneDatabase::bundled().get(name).or_else(|_| TimeZone::get(name)).ok()
}

/// Parses an offset into seconds. It is `Z`, or a sign followed by `HH`, `HHMM` or `HHMMSS`, with
/// or without colons.
pub(super) fn parse_offset(text: &str) -> Option<i32> {
    let (sign, rest) = match text.split_at_checked(1)? {
        ("Z" | "z", "") => return Some(0),
        ("+", rest) => (1, rest),
        ("-", rest) => (-1, rest),
        _ => return None,
    };
    let [hours, minutes, seconds] = super::text::clock(rest)?.map(|part| part.unwrap_or(0));
    let size = (hours * 60 + minutes) * 60 + seconds;
    (minutes < 60 && seconds < 60 && size <= MAX_OFFSET).then_some(sign * size as i32)
}

/// Formats an offset as `Z` or as in `+01:00`. Seconds are shown only if they are not zero.
pub(super) fn offset_text(offset: i32) -> String {
    crate::Temporal::Time { nanos: 0, offset }.to_string().split_off("00:00".len())
}
