//! Day counting on the Gregorian calendar, for years 0 to 9999.

use std::ops::RangeInclusive;

pub use crate::error::words::MONTHS;
use crate::tuple::MICROS_PER_DAY;

pub const WEEKDAYS: [&str; 7] = ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"];

/// The timestamps that have a four-digit year.
pub const MICROS: RangeInclusive<i64> =
    epoch_day(0, 1, 1) * MICROS_PER_DAY..=epoch_day(10_000, 1, 1) * MICROS_PER_DAY - 1;

pub const fn is_leap(year: i32) -> bool {
    year % 4 == 0 && (year % 100 != 0 || year % 400 == 0)
}

pub const fn days_in_month(year: i32, month: i32) -> i32 {
    match month {
        2 => 28 + is_leap(year) as i32,
        4 | 6 | 9 | 11 => 30,
        _ => 31,
    }
}

/// Days from 1970-01-01 to a date.
pub const fn epoch_day(year: i32, month: i32, day: i32) -> i64 {
    // Counting from March puts the leap day last, and adding 400 years keeps the divisions positive.
    let (year, month) = if month <= 2 { (year + 399, month + 9) } else { (year + 400, month - 3) };
    let days = year * 365 + year / 4 - year / 100 + year / 400 + (153 * month + 2) / 5 + day;
    (days - 865_566) as i64
}

/// 0 for Monday to 6 for Sunday.
pub const fn weekday(epoch_day: i64) -> usize {
    (epoch_day + 3).rem_euclid(7) as usize
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::tuple::render::civil;

    #[test]
    fn day_numbers_agree_with_jiff() {
        for day in (epoch_day(0, 1, 1)..=epoch_day(9999, 12, 31)).rev().step_by(97) {
            let date = civil(day * MICROS_PER_DAY);
            assert_eq!(epoch_day(date.year().into(), date.month().into(), date.day().into()), day);
            assert_eq!(weekday(day), date.weekday().to_monday_zero_offset() as usize);
        }
    }
}
