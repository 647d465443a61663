//! Splits any instant into a date, a time of day and a zone, and puts it together again.

use chronicle_engine::Duration;
use jiff::Timestamp;

use super::zone::Zone;
use super::{DAY, SECOND, calendar, duration, invalid};
use crate::{Result, Temporal};

/// The five kinds of instant.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Kind {
    Date,
    LocalTime,
    Time,
    LocalDateTime,
    DateTime,
}

impl Kind {
    pub(super) const ALL: [Self; 5] =
        [Self::Date, Self::LocalTime, Self::Time, Self::LocalDateTime, Self::DateTime];

    /// Returns the name of the Cypher function that constructs this kind.
    pub(super) fn function(self) -> &'static str {
        ["date", "localtime", "time", "localdatetime", "datetime"][self as usize]
    }

    pub(super) fn has_date(self) -> bool {
        !matches!(self, Self::LocalTime | Self::Time)
    }

    pub(super) fn has_time(self) -> bool {
        self != Self::Date
    }

    pub(super) fn has_zone(self) -> bool {
        matches!(self, Self::Time | Self::DateTime)
    }
}

/// A local date and time with its zone. The parts that `kind` lacks are zero.
#[derive(Clone)]
pub(super) struct Moment {
    pub kind: Kind,
    pub days: i64,
    pub nanos: i64,
    pub zone: Zone,
    pub offset: i32,
}

impl Moment {
    pub fn of(value: &Temporal) -> Result<Self> {
        let (kind, days, nanos, offset, name) = match *value {
            Temporal::Date { days } => (Kind::Date, days, 0, 0, None),
            Temporal::LocalTime { nanos } => (Kind::LocalTime, 0, nanos, 0, None),
            Temporal::Time { nanos, offset } => (Kind::Time, 0, nanos, offset, None),
            Temporal::LocalDateTime { days, nanos } => (Kind::LocalDateTime, days, nanos, 0, None),
            Temporal::DateTime { days, nanos, offset, ref zone } => {
                (Kind::DateTime, days, nanos, offset, zone.as_ref())
            }
            Temporal::Duration(_) => {
                return Err(invalid("expected a date or a time, not a duration"));
            }
        };
        Ok(Self {
            kind,
            days: calendar::checked(days.into())?,
            nanos,
            zone: Zone::stored(name, offset),
            offset,
        })
    }

    /// Returns the datetime in `zone` at `instant`, which is in nanoseconds since the Unix epoch.
    pub fn at(instant: i128, zone: Zone) -> Result<Self> {
        let offset = zone.offset_at(instant);
        let local = instant + i128::from(offset) * i128::from(SECOND);
        let days = calendar::checked(local.div_euclid(DAY.into()))?;
        Ok(Self {
            kind: Kind::DateTime,
            days,
            nanos: local.rem_euclid(DAY.into()) as i64,
            zone,
            offset,
        })
    }

    /// Returns the datetime at which the clocks of `zone` show this date and time.
    pub fn placed(&self, zone: Zone) -> Result<Self> {
        Self::at(zone.instant_of(self.local(), self.kind.has_zone().then_some(self.offset)), zone)
    }

    /// Works like [`Self::placed`], but a kind without a date uses the offset that the zone has at
    /// `now`.
    pub fn placed_as(&self, kind: Kind, zone: Zone, now: Timestamp) -> Result<Self> {
        self.placed(if kind.has_date() {
            zone
        } else {
            Zone::Fixed(zone.offset_at(now.as_nanosecond()))
        })
    }

    /// Returns the same time of day on another date.
    pub fn on(&self, days: i64) -> Result<Self> {
        Self { days, ..self.clone() }.placed(self.zone.clone())
    }

    pub fn instant(&self) -> i128 {
        self.local() - i128::from(self.offset) * i128::from(SECOND)
    }

    fn local(&self) -> i128 {
        i128::from(self.days) * i128::from(DAY) + i128::from(self.nanos)
    }

    /// Converts this to a value of `kind`, and drops the parts that the kind lacks.
    pub fn into_value(self, kind: Kind) -> Temporal {
        let Self { days, nanos, offset, .. } = self;
        match kind {
            Kind::Date => Temporal::Date { days },
            Kind::LocalTime => Temporal::LocalTime { nanos },
            Kind::Time => Temporal::Time { nanos, offset },
            Kind::LocalDateTime => Temporal::LocalDateTime { days, nanos },
            Kind::DateTime => Temporal::DateTime { days, nanos, offset, zone: self.zone.name() },
        }
    }
}

/// Computes `value + by`. Months and days are added on the calendar, and seconds as elapsed time.
/// Adding a day across a daylight saving change therefore keeps the hour.
pub(crate) fn shift(value: &Temporal, by: &Duration) -> Result<Temporal> {
    if let Temporal::Duration(first) = value {
        return duration::add(first, by).map(Temporal::Duration);
    }
    let mut moment = Moment::of(value)?;
    let (kind, mut nanos) = (moment.kind, duration::nanos(by));
    if kind.has_date() {
        moment = moment.on(calendar::add_months(moment.days, by.months)?)?;
        moment = moment.on(calendar::checked(i128::from(moment.days) + i128::from(by.days))?)?;
    } else {
        nanos %= i128::from(DAY);
    }
    if !kind.has_time() {
        nanos -= nanos % i128::from(DAY);
    }
    Ok(Moment::at(moment.instant() + nanos, moment.zone)?.into_value(kind))
}
