//! How one column's text becomes values, as a reader's settings describe it.

use std::borrow::Cow;

use arrow_array::ArrayRef;
use arrow_buffer::NullBufferBuilder;

use crate::{
    error::{Failure, words::quoted},
    expr::from_text::parse_column,
    time::{TimeFormat, Zone},
    tuple::{
        Faults, Field, MICROS_PER_DAY, Type,
        cell::{Read, Store, collect_nullable},
        digits::{Digits, floats, ints},
        processor::{tabulate, tuned},
    },
};

/// How numbers are written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Marks {
    pub decimal: char,
    pub thousands: Option<char>,
}

impl Marks {
    pub const PLAIN: Self = Self { decimal: '.', thousands: None };

    /// The number with a point and no grouping, unless a mark stands where it cannot.
    pub fn normalize(self, text: &str) -> Option<Cow<'_, str>> {
        let text = text.trim();
        if self == Self::PLAIN
            || text.bytes().all(|byte| byte.is_ascii_digit() || (byte == b'.' && self.decimal == '.'))
        {
            return Some(Cow::Borrowed(text));
        }
        let (whole, fraction) =
            text.split_once(self.decimal).map_or((text, None), |(whole, fraction)| (whole, Some(fraction)));
        let is_thousands = |c: char| self.thousands.is_some_and(|mark| c == mark || (mark == ' ' && c.is_whitespace()));
        let mut groups = whole.split(is_thousands);
        let mut plain = groups.next()?.to_owned();
        let leading = plain.trim_start_matches(['-', '+']).to_owned();
        for group in groups {
            let is_grouping = group.len() == 3 && (1..=3).contains(&leading.len()) && !leading.starts_with('0');
            plain += is_grouping.then_some(group)?;
        }
        (!plain.contains('.'))
            .then(|| Cow::Owned(fraction.map_or(plain.clone(), |fraction| format!("{plain}.{fraction}"))))
    }
}

#[derive(Clone)]
pub struct TypedColumn {
    pub field: Field,
    /// Texts that mean null, besides the empty one.
    pub nulls: Vec<String>,
    pub marks: Marks,
    pub format: Option<TimeFormat>,
}

impl TypedColumn {
    pub fn plain(name: &str, ty: Type) -> Self {
        Self { field: Field { name: name.to_owned(), ty }, nulls: Vec::new(), marks: Marks::PLAIN, format: None }
    }

    /// Nothing for a text that means null.
    #[inline(always)]
    fn given<'a>(&self, text: Option<&'a str>) -> Option<&'a str> {
        text.filter(|text| {
            self.field.ty == Type::Text
                || !(text.trim_ascii_start().is_empty() || self.nulls.iter().any(|null| null == text))
        })
    }

    /// The same as [`Self::read`]. Short numbers come from `digits`, and `read` is given only the rows that are left.
    #[inline(always)]
    pub fn read_quickly(
        &self,
        len: usize,
        digits: impl Fn(usize) -> Digits,
        faults: &mut Faults,
        read: impl FnOnce(&[u32], &mut Faults) -> ArrayRef,
    ) -> ArrayRef {
        let is_plain = self.marks == Marks::PLAIN
            && self.format.is_none()
            && self.nulls.iter().all(|null| null.parse::<f64>().is_err());
        match self.field.ty {
            Type::Int if is_plain => patched(ints(tabulate(len, digits)), faults, read),
            Type::Float if is_plain => patched(floats(tabulate(len, digits)), faults, read),
            _ => read(&Vec::from_iter(0..len as u32), faults),
        }
    }

    /// A failure's span is within its row's text.
    pub fn read(&self, texts: &[Option<&str>], faults: &mut Faults) -> ArrayRef {
        let (Field { name, ty }, len) = (&self.field, texts.len());
        let given = |row: usize| self.given(texts[row]);
        let mut found = Faults::default();
        let values = match &self.format {
            Some(format) => {
                // A date has no zone, so an offset in the text is all that can shift it.
                let (mut parser, unit) =
                    (format.parser(&Zone::UTC, 0), if *ty == Type::Date { MICROS_PER_DAY } else { 1 });
                let mut time = |row| parser.parse(given(row)?).map_err(|failure| found.fail(row, failure)).ok();
                collect_nullable((0..len).map(|row| time(row).map(|micros| micros.div_euclid(unit))))
            }
            None if *ty == Type::Text => collect_nullable((0..len).map(given)),
            None if ty.is_number() && self.marks != Marks::PLAIN => {
                let mut misplaced = Faults::default();
                let plain = |row| {
                    let text = given(row)?;
                    let failure = || {
                        Failure::new(
                            "InvalidValue",
                            format!("{} does not fit `decimal_mark` and `thousands_mark`", quoted(text)),
                        )
                    };
                    self.marks.normalize(text).ok_or_else(|| misplaced.fail(row, failure().at(0..text.len()))).ok()
                };
                let values = parse_column(*ty, len, plain, &mut found);
                found.absorb(misplaced, |row| row);
                values
            }
            None => parse_column(
                *ty,
                len,
                #[inline(always)]
                |row| self.given(texts[row]),
                &mut found,
            ),
        };
        let explain = |row: u32, failure: Failure| {
            let has_comma = texts[row as usize]
                .is_some_and(|text| text.contains(',') && text.trim().chars().all(|c| "0123456789,.-+ ".contains(c)));
            let hint = match ty {
                _ if ty.is_number() && has_comma && self.marks == Marks::PLAIN => {
                    " (a comma needs `decimal_mark` or `thousands_mark`)"
                }
                Type::Date | Type::Timestamp if self.format.is_none() && failure.root().class == "InvalidValue" => {
                    " (other spellings need `time_formats`)"
                }
                _ => "",
            };
            failure.within("ReadError", format_args!("Cannot read `{name}` as `{ty}`{hint}"))
        };
        faults.absorb(found.map_failures(explain), |row| row);
        values
    }
}

/// A negative value stands for one that is still to be read.
fn patched<T: Copy + Default + PartialOrd + Store<Builder = Vec<T>> + for<'a> Read<'a>>(
    mut values: Vec<T>,
    faults: &mut Faults,
    read: impl FnOnce(&[u32], &mut Faults) -> ArrayRef,
) -> ArrayRef {
    const BLOCK: usize = 16;
    let (len, mut left, is_left) = (values.len(), Vec::new(), |value: &T| *value < T::default());
    tuned(
        #[inline(always)]
        || {
            for (index, block) in values.as_chunks::<BLOCK>().0.iter().enumerate() {
                if block.iter().fold(false, |any, value| any | is_left(value)) {
                    left.extend((0..BLOCK).filter(|&row| is_left(&block[row])).map(|row| (index * BLOCK + row) as u32));
                }
            }
        },
    );
    left.extend((len / BLOCK * BLOCK..len).filter(|&row| is_left(&values[row])).map(|row| row as u32));
    let (mut found, mut nulls) = (Faults::default(), NullBufferBuilder::new(len));
    let others = read(&left, &mut found);
    faults.absorb(found, |index| left[index as usize]);
    nulls.append_n_non_nulls(len);
    let other_values = T::values(&others);
    left.iter().enumerate().for_each(|(index, &row)| values[row as usize] = T::get(other_values, index));
    others
        .nulls()
        .into_iter()
        .for_each(|valid| (!valid.inner()).set_indices().for_each(|index| nulls.set_bit(left[index] as usize, false)));
    T::finish(values, nulls.finish())
}
