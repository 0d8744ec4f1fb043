//! Running a closure over rows, with nulls and failures handled in one place.

use std::sync::Arc;

use arrow_array::{Array, ArrayRef};
use arrow_buffer::NullBuffer;

use super::tree::Datum;
use crate::{
    error::Failure,
    tuple::{
        Faults,
        cell::{Collected, Read, Store},
    },
};

pub type Kernel = Arc<dyn Fn(&mut Call) -> ArrayRef + Send + Sync>;

/// A function's arguments for one batch, and the rows it has failed.
pub struct Call<'a> {
    pub arguments: &'a [Datum],
    pub len: usize,
    pub faults: Faults,
}

impl<'a> Call<'a> {
    pub fn new(arguments: &'a [Datum], len: usize) -> Self {
        Self { arguments, len, faults: Faults::default() }
    }

    /// Applies `function` to each row. A row with a null argument is null.
    #[inline]
    pub fn map<A: Arguments<'a>, R: Outcome>(&mut self, mut function: impl FnMut(A) -> R) -> ArrayRef {
        let readers = A::readers(self.arguments);
        let nulls = self.nulls();
        self.each_row(|row| match &nulls {
            Some(nulls) if nulls.is_null(row) => Ok(None),
            _ => function(A::get(readers, row)).settle(),
        })
    }

    /// Builds the result from row numbers, for functions that read their own arguments.
    #[inline]
    pub fn each_row<R: Outcome>(&mut self, mut function: impl FnMut(usize) -> R) -> ArrayRef {
        let mut values = Collected::with_capacity(self.len);
        for row in 0..self.len {
            values.push(function(row).settle().unwrap_or_else(|failure| {
                self.faults.fail(row, failure);
                None
            }));
        }
        values.finish()
    }

    /// Each argument, with its nulls, for functions that take any number of one type.
    pub fn all<T: Read<'a>>(&self) -> Vec<impl Fn(usize) -> Option<T> + use<'a, T>> {
        let reader = |argument: &'a Datum| {
            let (reader, nulls) = (Reader::<T>::new(argument), argument.array.nulls());
            move |row: usize| nulls.is_none_or(|nulls| nulls.is_valid(row & reader.mask)).then(|| reader.get(row))
        };
        self.arguments.iter().map(reader).collect()
    }

    pub fn nulls(&self) -> Option<NullBuffer> {
        let mut nulls = None;
        for argument in self.arguments.iter().filter(|argument| argument.array.null_count() > 0) {
            if argument.is_constant {
                return Some(NullBuffer::new_null(self.len));
            }
            nulls = NullBuffer::union(nulls.as_ref(), argument.array.nulls());
        }
        nulls
    }
}

pub struct Reader<'a, T: Read<'a>> {
    values: T::Values,
    /// Zero for a constant, which spares a branch on every row.
    mask: usize,
}

impl<'a, T: Read<'a>> Reader<'a, T> {
    pub fn new(argument: &'a Datum) -> Self {
        Self { values: T::values(argument.array.as_ref()), mask: if argument.is_constant { 0 } else { usize::MAX } }
    }

    #[inline(always)]
    pub fn get(&self, row: usize) -> T {
        T::get(self.values, row & self.mask)
    }
}

impl<'a> Reader<'a, &'a str> {
    #[inline(always)]
    pub fn view(&self, row: usize) -> u128 {
        self.values.views()[row & self.mask]
    }
}

impl<'a, T: Read<'a>> Clone for Reader<'a, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<'a, T: Read<'a>> Copy for Reader<'a, T> {}

/// One value, or a tuple of them, that a closure takes.
pub trait Arguments<'a> {
    type Readers: Copy;
    fn readers(arguments: &'a [Datum]) -> Self::Readers;
    fn get(readers: Self::Readers, row: usize) -> Self;
}

impl<'a, T: Read<'a>> Arguments<'a> for T {
    type Readers = Reader<'a, T>;

    fn readers(arguments: &'a [Datum]) -> Self::Readers {
        Reader::new(&arguments[0])
    }

    #[inline(always)]
    fn get(reader: Self::Readers, row: usize) -> Self {
        reader.get(row)
    }
}

macro_rules! tuples {
    ($(($($name:ident $index:tt),*))*) => {$(
        impl<'a, $($name: Read<'a>),*> Arguments<'a> for ($($name,)*) {
            type Readers = ($(Reader<'a, $name>,)*);

            fn readers(arguments: &'a [Datum]) -> Self::Readers {
                ($(Reader::new(&arguments[$index]),)*)
            }

            #[inline(always)]
            fn get(readers: Self::Readers, row: usize) -> Self {
                ($(readers.$index.get(row),)*)
            }
        }
    )*};
}

tuples!((A 0, B 1) (A 0, B 1, C 2) (A 0, B 1, C 2, D 3, E 4, F 5));

/// What a closure may give: a value, perhaps null, perhaps a failure.
pub trait Outcome {
    type Value: Store;
    fn settle(self) -> Result<Option<Self::Value>, Failure>;
}

impl<T: Store> Outcome for T {
    type Value = T;

    #[inline(always)]
    fn settle(self) -> Result<Option<T>, Failure> {
        Ok(Some(self))
    }
}

impl<T: Store> Outcome for Option<T> {
    type Value = T;

    #[inline(always)]
    fn settle(self) -> Result<Option<T>, Failure> {
        Ok(self)
    }
}

impl<R: Outcome> Outcome for Result<R, Failure> {
    type Value = R::Value;

    #[inline(always)]
    fn settle(self) -> Result<Option<R::Value>, Failure> {
        self?.settle()
    }
}
