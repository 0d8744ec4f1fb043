//! The settings that give a reader's fields their types.

use schemars::JsonSchema;
use serde::Deserialize;

use crate::{
    format::{Marks, TypedColumn},
    node::{
        Build,
        settings::{FieldRef, List, Mark, Pairs, TimePattern, TypeName},
    },
    time::TimeFormat,
    tuple::Type,
};

#[derive(Default, Deserialize, JsonSchema)]
pub struct Spellings {
    /// Texts that mean null in a field that is not text, such as `N/A`. An empty one always does.
    #[serde(default)]
    null: List<String>,
    /// What comes before a number's decimals. By default a point.
    decimal_mark: Option<Mark>,
    /// What groups a number's digits in threes.
    thousands_mark: Option<Mark>,
    /// The format of each date or timestamp field that is not written as ISO 8601.
    #[serde(default)]
    time_formats: Pairs<FieldRef, List<TimePattern>>,
}

impl Spellings {
    /// How to read each declared field.
    pub fn columns(&self, build: &mut Build, types: &Pairs<impl AsRef<str>, TypeName>) -> Vec<TypedColumn> {
        let marks = Marks {
            decimal: self.decimal_mark.map_or('.', |mark| mark.0),
            thousands: self.thousands_mark.map(|mark| mark.0),
        };
        if marks.thousands == Some(marks.decimal) {
            build.refuse("thousands_mark", "it must differ from the decimal mark");
        }
        let column = |(name, ty): &(_, TypeName)| TypedColumn {
            nulls: self.null.to_vec(),
            marks,
            ..TypedColumn::plain(AsRef::as_ref(name), ty.0)
        };
        let mut columns: Vec<TypedColumn> = types.iter().map(column).collect();
        for (name, formats) in self.time_formats.iter() {
            let is_time = |column: &&mut TypedColumn| {
                column.field.name == **name && matches!(column.field.ty, Type::Date | Type::Timestamp)
            };
            match (columns.iter_mut().find(is_time), build.check("time_formats", TimeFormat::compile(formats))) {
                (None, _) => build.refuse("time_formats", format!("`{name}` is not a date or timestamp in `types`")),
                (_, Some(format)) if format.lacks_year() => {
                    build.refuse("time_formats", "a format with no year needs a timestamp node")
                }
                (Some(column), format) => column.format = format,
            }
        }
        columns
    }
}
