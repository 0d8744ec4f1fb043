use jiff::civil::DateTime;

use super::{Arguments, Function, unit::Unit};
use crate::{
    error::{Failure, Result, words::suggestion},
    expr::{
        arithmetic::in_calendar,
        cast::{cast, float_to_int},
        tree::Tree,
        type_error,
    },
    time::{
        Zone,
        calendar::{MONTHS, WEEKDAYS, days_in_month, epoch_day},
    },
    tuple::{
        MICROS_PER_DAY, MICROS_PER_SECOND,
        Type::{self, Date, Float, Int, Interval, Text, Timestamp},
        Value, interval_micros,
        render::civil,
    },
};

type Part = fn(DateTime) -> i64;

const PARTS: [(&[&str], Part); 14] = [
    (&["year"], |time| time.year().into()),
    (&["quarter"], |time| (i64::from(time.month()) + 2) / 3),
    (&["month"], |time| time.month().into()),
    (&["week"], |time| time.date().iso_week_date().week().into()),
    (&["isoyear"], |time| time.date().iso_week_date().year().into()),
    (&["day"], |time| time.day().into()),
    (&["dayofweek", "dow", "weekday"], |time| time.weekday().to_sunday_zero_offset().into()),
    (&["isodow"], |time| time.weekday().to_monday_one_offset().into()),
    (&["dayofyear", "doy"], |time| time.day_of_year().into()),
    (&["hour"], |time| time.hour().into()),
    (&["minute"], |time| time.minute().into()),
    (&["second"], |time| time.second().into()),
    (&["millisecond"], |time| i64::from(time.second()) * 1000 + i64::from(time.millisecond())),
    (&["microsecond"], |time| {
        i64::from(time.second()) * MICROS_PER_SECOND + i64::from(time.subsec_nanosecond() / 1000)
    }),
];

pub const FUNCTIONS: &[Function] = &[
    Function::new(
        "date_trunc(unit, time)",
        "The start of its second, minute, hour, day, week, month, quarter or year",
        ["date_trunc('hour', TIMESTAMP '2026-03-01 12:34:56')", "2026-03-01T12:00:00Z"],
        |mut args| truncated(unit(&mut args)?, args),
    )
    .also(&["datetrunc"]),
    Function::new(
        "time_bucket(width, time)",
        "The start of its period of that width",
        ["time_bucket(INTERVAL 5 MINUTE, TIMESTAMP '2026-03-01 12:34:56')", "2026-03-01T12:30:00Z"],
        |mut args| {
            let Value::Interval(width) = args.constant(0, Interval)? else { return Err(args.misused()) };
            let unit = Unit::of_interval(width)
                .ok_or_else(|| type_error("a bucket's width must be positive, and not mix months with days"))?;
            let ty = if args.ty(0) == Date { Date } else { Timestamp };
            cast(truncated(unit, args)?, ty)
        },
    ),
    Function::new(
        "date_diff(unit, start, end)",
        "How many boundaries of that unit lie between two times",
        ["date_diff('day', DATE '2026-02-27', DATE '2026-03-01')", "2"],
        |mut args| {
            let unit = unit(&mut args)?;
            args.call(&[Timestamp; 2], Int, move |call| {
                call.map(|(start, end): (i64, i64)| match unit {
                    // DuckDB counts whole weeks rather than Mondays.
                    Unit::Days(days) => (Unit::Days(1).period(end) - Unit::Days(1).period(start)) / days,
                    _ => unit.period(end) - unit.period(start),
                })
            })
        },
    )
    .also(&["datediff"]),
    Function::new(
        "date_part(part, time)",
        "One part as a number; also `EXTRACT(part FROM time)`",
        ["date_part('quarter', DATE '2026-05-01')", "2"],
        |mut args| match args.constant_text(0)?.to_lowercase().as_str() {
            "epoch" => epoch(args),
            name => part(name, args),
        },
    )
    .also(&["datepart"]),
    Function::new("year(time)", "The year", ["year(DATE '2026-03-01')", "2026"], named_part),
    Function::new("quarter(time)", "The quarter, 1 to 4", ["quarter(DATE '2026-03-01')", "1"], named_part),
    Function::new("month(time)", "The month, 1 to 12", ["month(DATE '2026-03-01')", "3"], named_part),
    Function::new("week(time)", "The ISO week", ["week(DATE '2026-03-01')", "9"], named_part),
    Function::new("day(time)", "The day of the month", ["day(DATE '2026-03-01')", "1"], named_part)
        .also(&["dayofmonth"]),
    Function::new(
        "dayofweek(time)",
        "0 for Sunday to 6 for Saturday",
        ["dayofweek(DATE '2026-03-01')", "0"],
        named_part,
    ),
    Function::new("isodow(time)", "1 for Monday to 7 for Sunday", ["isodow(DATE '2026-03-01')", "7"], named_part),
    Function::new("dayofyear(time)", "The day of the year", ["dayofyear(DATE '2026-03-01')", "60"], named_part),
    Function::new("hour(time)", "The hour", ["hour(TIMESTAMP '2026-03-01 12:34:56')", "12"], named_part),
    Function::new("minute(time)", "The minute", ["minute(TIMESTAMP '2026-03-01 12:34:56')", "34"], named_part),
    Function::new("second(time)", "The second", ["second(TIMESTAMP '2026-03-01 12:34:56')", "56"], named_part),
    Function::new("dayname(time)", "The weekday in English", ["dayname(DATE '2026-03-01')", "Sunday"], |args| {
        args.call(&[Timestamp], Text, |call| {
            call.map(|time| WEEKDAYS[civil(time).weekday().to_monday_zero_offset() as usize])
        })
    }),
    Function::new("monthname(time)", "The month in English", ["monthname(DATE '2026-03-01')", "March"], |args| {
        args.call(&[Timestamp], Text, |call| call.map(|time| MONTHS[civil(time).month() as usize - 1]))
    }),
    Function::new(
        "last_day(time)",
        "The last date of its month",
        ["last_day(DATE '2024-02-10')", "2024-02-29"],
        |args| {
            args.call(&[Timestamp], Date, |call| {
                call.map(|time| {
                    let date = civil(time);
                    epoch_day(date.year().into(), date.month().into(), date.days_in_month().into())
                })
            })
        },
    ),
    Function::new("epoch(time)", "Seconds since 1970, or in an interval", ["epoch(INTERVAL 2 MINUTE)", "120.0"], epoch),
    Function::new(
        "epoch_ms(time)",
        "Milliseconds since 1970 or in an interval; given a number, the time it stands for",
        ["epoch_ms(TIMESTAMP '1970-01-01 00:00:01')", "1000"],
        |args| match args.ty(0) {
            Int => args.call(&[Int], Timestamp, |call| call.map(|millis: i64| in_calendar(millis.checked_mul(1000)))),
            Interval => args.call(&[Interval], Int, |call| call.map(|length| (interval_micros(length) / 1000) as i64)),
            _ => args.call(&[Timestamp], Int, |call| call.map(|time: i64| time.div_euclid(1000))),
        },
    ),
    Function::new(
        "epoch_us(time)",
        "Microseconds since 1970",
        ["epoch_us(TIMESTAMP '1970-01-01 00:00:01')", "1000000"],
        |args| args.call(&[Timestamp], Int, |call| call.map(|time: i64| time)),
    ),
    Function::new(
        "to_timestamp(seconds)",
        "The time that many seconds after 1970",
        ["to_timestamp(86400.5)", "1970-01-02T00:00:00.500Z"],
        |args| {
            args.call(&[Float], Timestamp, |call| {
                call.map(|seconds: f64| in_calendar(float_to_int((seconds * MICROS_PER_SECOND as f64).round()).ok()))
            })
        },
    ),
    Function::new("make_date(year, month, day)", "That date", ["make_date(2026, 3, 1)", "2026-03-01"], |args| {
        args.call(&[Int; 3], Date, |call| call.map(|(year, month, day)| date(year, month, day)))
    }),
    Function::new(
        "make_timestamp(year, month, day, hour, minute, seconds)",
        "That time in UTC",
        ["make_timestamp(2026, 3, 1, 12, 30, 1.5)", "2026-03-01T12:30:01.500Z"],
        |args| {
            args.call(&[Int, Int, Int, Int, Int, Float], Timestamp, |call| {
                call.map(|(year, month, day, hour, minute, seconds): (i64, i64, i64, i64, i64, f64)| {
                    if !((0..24).contains(&hour) && (0..60).contains(&minute) && (0.0..60.0).contains(&seconds)) {
                        return Err(Failure::new(
                            "ImpossibleTime",
                            format!("There is no time {hour}:{minute}:{seconds}"),
                        ));
                    }
                    let clock = (hour * 3600 + minute * 60) * MICROS_PER_SECOND
                        + (seconds * MICROS_PER_SECOND as f64).round() as i64;
                    Ok(date(year, month, day)? * MICROS_PER_DAY + clock)
                })
            })
        },
    ),
    Function::new(
        "timezone(zone, time)",
        "What clocks in that zone show at that time; also `time AT TIME ZONE zone`",
        ["timezone('Europe/Madrid', TIMESTAMPTZ '2026-07-01 12:00:00+00')", "2026-07-01T14:00:00Z"],
        |mut args| {
            let zone = Zone::parse(&args.constant_text(0)?)?;
            args.call(&[Timestamp], Timestamp, move |call| call.map(|time| in_calendar(Some(zone.to_local(time)))))
        },
    ),
    Function::new("now()", "When the run started", ["now() > DATE '2020-01-01'", "true"], |args| {
        clock(args, Timestamp)
    })
    .also(&["current_timestamp"]),
    Function::new("today()", "The date in UTC when the run started", ["today() <= now()", "true"], |args| {
        clock(args, Date)
    })
    .also(&["current_date"]),
];

fn unit(args: &mut Arguments) -> Result<Unit> {
    let name = args.constant_text(0)?;
    Unit::parse(&name)
        .ok_or_else(|| type_error(format!("there is no unit of time `{name}`{}", suggestion(&name, Unit::names()))))
}

fn truncated(unit: Unit, args: Arguments) -> Result<Tree> {
    args.call(&[Timestamp], Timestamp, move |call| call.map(|time| in_calendar(unit.truncate(time))))
}

fn named_part(args: Arguments) -> Result<Tree> {
    part(args.function.name(), args)
}

fn part(name: &str, args: Arguments) -> Result<Tree> {
    let singular = name.strip_suffix('s').unwrap_or(name);
    let Some(&(_, part)) = PARTS.iter().find(|(names, _)| names.contains(&singular)) else {
        let hint = suggestion(name, PARTS.iter().map(|(names, _)| names[0]));
        return Err(type_error(format!("there is no part of a time `{name}`{hint}")));
    };
    args.call(&[Timestamp], Int, move |call| call.map(|time| part(civil(time))))
}

fn epoch(args: Arguments) -> Result<Tree> {
    const UNIT: f64 = MICROS_PER_SECOND as f64;
    match args.ty(0) {
        Interval => args.call(&[Interval], Float, |call| call.map(|length| interval_micros(length) as f64 / UNIT)),
        _ => args.call(&[Timestamp], Float, |call| call.map(|time: i64| time as f64 / UNIT)),
    }
}

fn date(year: i64, month: i64, day: i64) -> Result<i64, Failure> {
    let real = (0..=9999).contains(&year)
        && (1..=12).contains(&month)
        && (1..=days_in_month(year as i32, month as i32).into()).contains(&day);
    real.then(|| epoch_day(year as i32, month as i32, day as i32))
        .ok_or_else(|| Failure::new("ImpossibleTime", format!("There is no date {year}-{month}-{day}")))
}

fn clock(args: Arguments, ty: Type) -> Result<Tree> {
    args.count(0)?;
    cast(Tree::literal(&Value::Timestamp(args.now)), ty)
}
