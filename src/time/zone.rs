use jiff::{
    Timestamp,
    tz::{AmbiguousOffset, TimeZone},
};

use super::{impossible, unexpected};
use crate::{
    error::{Code, Error, Failure, Result, words::quoted},
    tuple::{MICROS_PER_SECOND, render::civil},
};

/// Minutes east of UTC, or none where the abbreviation has several meanings.
const ABBREVIATIONS: [(&str, Option<i32>); 25] = [
    ("Z", Some(0)),
    ("UTC", Some(0)),
    ("GMT", Some(0)),
    ("EST", Some(-300)),
    ("EDT", Some(-240)),
    ("CST", None),
    ("CDT", Some(-300)),
    ("MST", Some(-420)),
    ("MDT", Some(-360)),
    ("PST", Some(-480)),
    ("PDT", Some(-420)),
    ("AKST", Some(-540)),
    ("AKDT", Some(-480)),
    ("HST", Some(-600)),
    ("CET", Some(60)),
    ("CEST", Some(120)),
    ("EET", Some(120)),
    ("EEST", Some(180)),
    ("JST", Some(540)),
    ("AEST", Some(600)),
    ("AEDT", Some(660)),
    ("NZST", Some(720)),
    ("NZDT", Some(780)),
    ("BST", None),
    ("IST", None),
];

/// Where a time with no offset of its own is taken to be.
#[derive(Clone, Debug)]
pub enum Zone {
    /// Seconds east of UTC.
    Fixed(i32),
    Named(TimeZone),
}

impl Zone {
    pub const UTC: Self = Self::Fixed(0);

    /// An IANA name, an offset or an abbreviation.
    pub fn parse(name: &str) -> Result<Self> {
        let fixed = Self::UTC.read_offset(name, 0).ok().filter(|&(_, end)| end == name.len());
        // `CET` and `EET` are also regions with summer time, which is what naming them as a zone means.
        match (fixed, TimeZone::get(name)) {
            (Some((0, _)), _) => Ok(Self::UTC),
            (_, Ok(zone)) => Ok(Self::Named(zone)),
            (Some((seconds, _)), _) => Ok(Self::Fixed(seconds)),
            _ => Err(Error::frontend(
                Code::TimePattern,
                format!(
                    "there is no time zone `{name}`; use a name such as Europe/Madrid, or an offset such as +05:30"
                ),
            )),
        }
    }

    /// The instant of a local time. A gap fails, and an overlap takes the later instant.
    #[inline]
    pub fn to_instant(&self, local: i64) -> Result<i64, Failure> {
        let seconds = match self {
            Self::Fixed(seconds) => *seconds,
            Self::Named(zone) => match zone.to_ambiguous_timestamp(civil(local)).offset() {
                AmbiguousOffset::Unambiguous { offset } | AmbiguousOffset::Fold { after: offset, .. } => {
                    offset.seconds()
                }
                AmbiguousOffset::Gap { .. } => {
                    let zone = zone.iana_name().unwrap_or("this zone");
                    let time = quoted(&civil(local).strftime("%Y-%m-%d %H:%M").to_string());
                    return Err(impossible(format!("{time} does not exist in {zone}: the clocks went forward")));
                }
            },
        };
        Ok(local - i64::from(seconds) * MICROS_PER_SECOND)
    }

    /// The local time at an instant.
    pub fn to_local(&self, instant: i64) -> i64 {
        let seconds = match self {
            Self::Fixed(seconds) => *seconds,
            Self::Named(zone) => {
                zone.to_offset(Timestamp::from_microsecond(instant).unwrap_or(Timestamp::MAX)).seconds()
            }
        };
        instant + i64::from(seconds) * MICROS_PER_SECOND
    }

    /// Reads a zone written in a record. Gives seconds east of UTC and where it ends.
    pub(super) fn read_offset(&self, text: &str, at: usize) -> Result<(i32, usize), Failure> {
        let bytes = text.as_bytes();
        let expected = || unexpected(text, at, "a time zone");
        if let Some(b'+' | b'-') = bytes.get(at) {
            return signed_offset(bytes, at, false).ok_or_else(expected);
        }
        let begins =
            |name: &str| bytes.get(at..at + name.len()).is_some_and(|it| it.eq_ignore_ascii_case(name.as_bytes()));
        let found = ABBREVIATIONS.iter().filter(|(name, _)| begins(name)).max_by_key(|(name, _)| name.len());
        let &(name, minutes) = found.ok_or_else(expected)?;
        let end = at + name.len();
        match (name, minutes, bytes.get(end..)) {
            ("UTC" | "GMT", _, Some([b'+' | b'-', b'0'..=b'9', ..])) => {
                signed_offset(bytes, end, true).ok_or_else(expected)
            }
            (_, Some(minutes), _) => Ok((minutes * 60, end)),
            _ => self.meaning_of(name).map(|seconds| (seconds, end)).ok_or_else(|| {
                let message = format!("{} has several meanings; set the node's zone to the one meant", quoted(name));
                Failure::new("AmbiguousZone", message).at(at..end)
            }),
        }
    }

    /// What this zone means by an abbreviation, in its winter or its summer.
    fn meaning_of(&self, abbreviation: &str) -> Option<i32> {
        const JANUARY_AND_JULY_2024: [i64; 2] = [1_705_276_800, 1_721_001_600];
        let Self::Named(zone) = self else { return None };
        JANUARY_AND_JULY_2024.into_iter().find_map(|second| {
            let info = zone.to_offset_info(Timestamp::from_second(second).ok()?);
            // The zone database has no letters for Bangladesh Standard Time.
            let bangladesh = abbreviation == "BST" && matches!(zone.iana_name(), Some("Asia/Dhaka" | "Asia/Dacca"));
            (bangladesh || info.abbreviation() == abbreviation).then(|| info.offset().seconds())
        })
    }
}

/// `+05`, `+0530` or `+05:30` at `at`; with `short_hour`, also `+5` and `+5:30`.
pub(super) fn signed_offset(bytes: &[u8], at: usize, short_hour: bool) -> Option<(i32, usize)> {
    let digits =
        |from: usize| bytes.get(from..).map_or(0, |rest| rest.iter().take_while(|b| b.is_ascii_digit()).count());
    let number =
        |from: usize, len: usize| bytes[from..from + len].iter().fold(0, |sum, b| sum * 10 + i32::from(b - b'0'));
    let sign = match bytes.get(at)? {
        b'+' => 1,
        b'-' => -1,
        _ => return None,
    };
    let (hours, minutes, end) = match digits(at + 1) {
        4 => (number(at + 1, 2), number(at + 3, 2), at + 5),
        width @ (1 | 2) if width == 2 || short_hour => {
            let colon = at + 1 + width;
            match (bytes.get(colon), digits(colon + 1)) {
                (Some(b':'), 2) => (number(at + 1, width), number(colon + 1, 2), colon + 3),
                (Some(b':'), 1..) => return None,
                _ => (number(at + 1, width), 0, colon),
            }
        }
        _ => return None,
    };
    (hours < 24 && minutes < 60).then_some((sign * (hours * 3600 + minutes * 60), end))
}
