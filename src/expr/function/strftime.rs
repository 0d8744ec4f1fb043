//! `%Y-%m-%d` formats, in DuckDB's dialect, run by jiff.

use jiff::fmt::strtime::BrokenDownTime;

use super::{Arguments, Function, forgiving, text::written};
use crate::{
    error::{Code, Error, Failure, Result, words::quoted},
    expr::tree::Tree,
    time::calendar::epoch_day,
    tuple::{
        MICROS_PER_DAY, MICROS_PER_SECOND,
        Type::{Text, Timestamp},
        render::civil,
    },
};

pub const FUNCTIONS: &[Function] = &[
    Function::new(
        "strftime(time, format)",
        "The time as text",
        ["strftime(DATE '2026-03-01', '%d %b %Y')", "01 Mar 2026"],
        |mut args| {
            let position = usize::from(args.ty(0) != Text || args.ty(1) == Text);
            let format = translate(&args.constant_text(position)?, Direction::Write)?;
            args.call(&[Timestamp], Text, move |call| {
                let time = call.all::<i64>().remove(0);
                written(call.len, |row, out| BrokenDownTime::from(civil(time(row)?)).format(&format, out).ok())
            })
        },
    ),
    Function::new(
        "strptime(text, format)",
        "The time that the text spells",
        ["strptime('01/03/2026', '%d/%m/%Y')", "2026-03-01T00:00:00Z"],
        strptime,
    ),
    Function::new(
        "try_strptime(text, format)",
        "The same, but null and a warning where it fails",
        ["try_strptime('soon', '%Y')", "null"],
        |args| strptime(args).map(forgiving),
    ),
];

#[derive(Clone, Copy, PartialEq)]
enum Direction {
    Read,
    Write,
}

fn strptime(mut args: Arguments) -> Result<Tree> {
    let written = args.constant_text(1)?;
    let format = translate(&written, Direction::Read)?;
    args.call(&[Text], Timestamp, move |call| {
        call.map(|text: &str| {
            let misfit =
                || Failure::new("UnexpectedText", format!("{} is not a time in the format `{written}`", quoted(text)));
            read(&format, text.trim()).ok_or_else(|| misfit().at(0..text.len()))
        })
    })
}

fn read(format: &str, text: &str) -> Option<i64> {
    let mut parts = BrokenDownTime::parse(format, text).ok()?;
    if parts.day_of_year().is_none() && parts.iso_week().is_none() {
        parts.set_month(parts.month().or(Some(1))).ok()?;
        parts.set_day(parts.day().or(Some(1))).ok()?;
    }
    parts.set_year(parts.year().or(Some(1900)).filter(|year| *year >= 0)).ok()?;
    let time = parts.to_datetime().ok()?;
    let seconds = i64::from(time.hour()) * 3600 + i64::from(time.minute()) * 60 + i64::from(time.second())
        - parts.offset().map_or(0, |offset| i64::from(offset.seconds()));
    let day = epoch_day(time.year().into(), time.month().into(), time.day().into());
    Some(day * MICROS_PER_DAY + seconds * MICROS_PER_SECOND + i64::from(time.subsec_nanosecond() / 1000))
}

fn translate(format: &str, direction: Direction) -> Result<String> {
    let mut translated = String::new();
    let mut chars = format.chars().peekable();
    while let Some(c) = chars.next() {
        if c != '%' {
            translated.push(c);
            continue;
        }
        let flag = if chars.next_if_eq(&'-').is_some() { "-" } else { "" };
        let letter = chars.next().unwrap_or(' ');
        let same = format!("%{flag}{letter}");
        translated += match (letter, direction) {
            ('f' | 'g' | 'n', Direction::Read) => "%f",
            ('f', _) => "%6f",
            ('g', _) => "%3f",
            ('n', _) => "%9f",
            ('c', _) => "%Y-%m-%d %H:%M:%S",
            ('x', _) => "%Y-%m-%d",
            ('X', _) => "%H:%M:%S",
            ('z', Direction::Write) => "+00",
            ('Z', Direction::Write) => "UTC",
            _ if "aAbBdGhHIjmMpSTuUVwWyYz%".contains(letter) => &same,
            _ => {
                return Err(Error::frontend(
                    Code::TimePattern,
                    format!("`{same}` is not supported in the format `{format}`"),
                ));
            }
        };
    }
    Ok(translated)
}
