//! Units of time, as `date_trunc`, `date_diff`, `time_bucket` and intervals name them.

use crate::{
    time::calendar::epoch_day,
    tuple::{Interval, MICROS_PER_DAY, MICROS_PER_SECOND, render::civil},
};

/// Monday 3 January 2000, from which DuckDB counts buckets.
const FIRST_MONDAY: i64 = epoch_day(2000, 1, 3) * MICROS_PER_DAY;
const FIRST_MONTH: i64 = 2000 * 12;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Unit {
    Micros(i64),
    Days(i64),
    Months(i64),
}

const UNITS: [(&[&str], Unit); 11] = [
    (&["microsecond", "us"], Unit::Micros(1)),
    (&["millisecond", "ms"], Unit::Micros(1000)),
    (&["second", "sec", "s"], Unit::Micros(MICROS_PER_SECOND)),
    (&["minute", "min", "m"], Unit::Micros(60 * MICROS_PER_SECOND)),
    (&["hour", "hr", "h"], Unit::Micros(3600 * MICROS_PER_SECOND)),
    (&["day", "d"], Unit::Days(1)),
    (&["week", "w"], Unit::Days(7)),
    (&["month", "mon"], Unit::Months(1)),
    (&["quarter"], Unit::Months(3)),
    (&["year", "yr", "y"], Unit::Months(12)),
    (&["decade"], Unit::Months(120)),
];

impl Unit {
    pub fn parse(name: &str) -> Option<Self> {
        let name = name.to_ascii_lowercase();
        let named = |name: &str| UNITS.iter().find(|(names, _)| names.contains(&name)).map(|(_, unit)| *unit);
        named(&name).or_else(|| named(name.strip_suffix('s')?))
    }

    pub fn names() -> impl Iterator<Item = &'static str> {
        UNITS.iter().map(|(names, _)| names[0])
    }

    /// The unit that is as long as a positive interval of either months or a fixed time.
    pub fn of_interval(interval: Interval) -> Option<Self> {
        let micros = i64::from(interval.days).checked_mul(MICROS_PER_DAY)?.checked_add(interval.nanoseconds / 1000)?;
        match (interval.months, micros) {
            (0, 1..) => Some(Self::Micros(micros)),
            (1.., 0) => Some(Self::Months(interval.months.into())),
            _ => None,
        }
    }

    /// Months, days and microseconds.
    pub fn length(self) -> (i64, i64, i64) {
        match self {
            Self::Months(months) => (months, 0, 0),
            Self::Days(days) => (0, days, 0),
            Self::Micros(micros) => (0, 0, micros),
        }
    }

    /// Which period of this length a time falls in.
    #[inline]
    pub fn period(self, time: i64) -> i64 {
        match self {
            Self::Micros(length) => (time - FIRST_MONDAY).div_euclid(length),
            Self::Days(days) => (time - FIRST_MONDAY).div_euclid(days * MICROS_PER_DAY),
            Self::Months(length) => {
                let date = civil(time);
                (i64::from(date.year()) * 12 + i64::from(date.month()) - 1 - FIRST_MONTH).div_euclid(length)
            }
        }
    }

    /// The start of the period that a time falls in.
    #[inline]
    pub fn truncate(self, time: i64) -> Option<i64> {
        let period = self.period(time);
        match self {
            Self::Micros(length) => period.checked_mul(length)?.checked_add(FIRST_MONDAY),
            Self::Days(days) => Some(period * days * MICROS_PER_DAY + FIRST_MONDAY),
            Self::Months(length) => {
                let month = i32::try_from(period * length + FIRST_MONTH).ok().filter(|month| *month >= 0)?;
                Some(epoch_day(month / 12, month % 12 + 1, 1) * MICROS_PER_DAY)
            }
        }
    }
}
