//! Reading Rust values out of arrays and collecting them into arrays, so that a kernel is a plain closure.

use std::{borrow::Cow, sync::Arc};

use arrow_array::{
    Array, ArrayRef, BooleanArray, PrimitiveArray, StringViewArray,
    cast::AsArray,
    types::{Decimal128Type, Float64Type, Int64Type, IntervalMonthDayNanoType},
};
use arrow_buffer::{BooleanBuffer, NullBuffer, NullBufferBuilder};

use super::{Interval, text::TextBuilder};

/// A value that can be read from the array that stores its type.
pub trait Read<'a>: Sized {
    type Values: Copy + 'a;
    fn values(array: &'a dyn Array) -> Self::Values;
    fn get(values: Self::Values, row: usize) -> Self;
}

/// A value that can be collected into an array.
pub trait Store: Sized {
    type Builder;
    fn builder(capacity: usize) -> Self::Builder;
    fn push(self, builder: &mut Self::Builder);
    /// Fills the slot of a null.
    fn push_blank(builder: &mut Self::Builder);
    fn finish(builder: Self::Builder, nulls: Option<NullBuffer>) -> ArrayRef;
}

macro_rules! primitive {
    ($($native:ty: $arrow:ty),*) => {$(
        impl<'a> Read<'a> for $native {
            type Values = &'a [$native];

            fn values(array: &'a dyn Array) -> Self::Values {
                array.as_primitive::<$arrow>().values()
            }

            #[inline(always)]
            fn get(values: Self::Values, row: usize) -> Self {
                values[row]
            }
        }

        impl Store for $native {
            type Builder = Vec<$native>;

            fn builder(capacity: usize) -> Self::Builder {
                Vec::with_capacity(capacity)
            }

            #[inline(always)]
            fn push(self, builder: &mut Self::Builder) {
                builder.push(self);
            }

            fn push_blank(builder: &mut Self::Builder) {
                builder.push(Self::default());
            }

            fn finish(builder: Self::Builder, nulls: Option<NullBuffer>) -> ArrayRef {
                Arc::new(PrimitiveArray::<$arrow>::new(builder.into(), nulls))
            }
        }
    )*};
}

primitive!(i64: Int64Type, f64: Float64Type, i128: Decimal128Type, Interval: IntervalMonthDayNanoType);

impl<'a> Read<'a> for bool {
    type Values = &'a BooleanBuffer;

    fn values(array: &'a dyn Array) -> Self::Values {
        array.as_boolean().values()
    }

    #[inline(always)]
    fn get(values: Self::Values, row: usize) -> Self {
        values.value(row)
    }
}

impl Store for bool {
    type Builder = Vec<bool>;

    fn builder(capacity: usize) -> Self::Builder {
        Vec::with_capacity(capacity)
    }

    #[inline(always)]
    fn push(self, builder: &mut Self::Builder) {
        builder.push(self);
    }

    fn push_blank(builder: &mut Self::Builder) {
        builder.push(false);
    }

    fn finish(builder: Self::Builder, nulls: Option<NullBuffer>) -> ArrayRef {
        Arc::new(BooleanArray::new(BooleanBuffer::collect_bool(builder.len(), |row| builder[row]), nulls))
    }
}

impl<'a> Read<'a> for &'a str {
    type Values = &'a StringViewArray;

    fn values(array: &'a dyn Array) -> Self::Values {
        array.as_string_view()
    }

    #[inline(always)]
    fn get(values: Self::Values, row: usize) -> Self {
        values.value(row)
    }
}

macro_rules! text {
    ($($text:ty),*) => {$(
        impl Store for $text {
            type Builder = TextBuilder;

            fn builder(capacity: usize) -> Self::Builder {
                TextBuilder::with_capacity(capacity)
            }

            #[inline(always)]
            fn push(self, builder: &mut Self::Builder) {
                builder.push(&*self);
            }

            fn push_blank(builder: &mut Self::Builder) {
                builder.push("");
            }

            fn finish(builder: Self::Builder, nulls: Option<NullBuffer>) -> ArrayRef {
                builder.finish(nulls)
            }
        }
    )*};
}

text!(&str, String, Cow<'_, str>);

/// Builds an array a value at a time.
pub struct Collected<T: Store> {
    values: T::Builder,
    /// Nulls are rare, so their rows are listed rather than a bit being set for every row.
    null_rows: Vec<usize>,
    len: usize,
}

impl<T: Store> Collected<T> {
    pub fn with_capacity(capacity: usize) -> Self {
        Self { values: T::builder(capacity), null_rows: Vec::new(), len: 0 }
    }

    #[inline(always)]
    pub fn push(&mut self, value: Option<T>) {
        match value {
            Some(value) => value.push(&mut self.values),
            None => {
                T::push_blank(&mut self.values);
                self.null_rows.push(self.len);
            }
        }
        self.len += 1;
    }

    pub fn finish(self) -> ArrayRef {
        let mut nulls = NullBufferBuilder::new(self.len);
        nulls.append_n_non_nulls(self.len);
        self.null_rows.iter().for_each(|&row| nulls.set_bit(row, false));
        T::finish(self.values, nulls.finish())
    }
}

impl Collected<String> {
    /// For text that lies in a buffer which is then used again.
    #[inline(always)]
    pub fn push_text(&mut self, text: Option<&str>) {
        self.values.push(text.unwrap_or_default());
        self.null_rows.extend(text.is_none().then_some(self.len));
        self.len += 1;
    }
}

pub fn collect_nullable<T: Store>(values: impl IntoIterator<Item = Option<T>>) -> ArrayRef {
    let values = values.into_iter();
    let mut collected = Collected::with_capacity(values.size_hint().0);
    values.for_each(|value| collected.push(value));
    collected.finish()
}

pub fn collect<T: Store>(values: impl IntoIterator<Item = T>) -> ArrayRef {
    collect_nullable(values.into_iter().map(Some))
}

/// Calls the generic function `$function::<T>` with the Rust type that stores `$ty`.
#[macro_export]
#[doc(hidden)]
macro_rules! for_storage {
    ($ty:expr, $function:ident($($argument:expr),*)) => {{
        use $crate::tuple::{Interval, Type};
        match $ty {
            Type::Text | Type::Json | Type::Null => $function::<&str>($($argument),*),
            Type::Int | Type::Date | Type::Timestamp => $function::<i64>($($argument),*),
            Type::Float => $function::<f64>($($argument),*),
            Type::Decimal(..) => $function::<i128>($($argument),*),
            Type::Bool => $function::<bool>($($argument),*),
            Type::Interval => $function::<Interval>($($argument),*),
        }
    }};
}
