use arrow_array::{Array, ArrayRef, cast::AsArray};
use schemars::JsonSchema;
use serde::Deserialize;

use super::otherwise::Otherwise;
use crate::{
    expr::{Expression, cast::field_as, from_text::parse_column},
    node::{
        Build, Category, Changes, Info, Inputs, Node, Shape,
        settings::{FieldRef, List, Pairs, TypeName},
    },
    tuple::{Batch, Faults, Field, Type},
};

#[derive(Deserialize, JsonSchema)]
pub struct Convert {
    /// The type that each field should have.
    types: Pairs<FieldRef, TypeName>,
    /// Texts that mean null, such as `-`.
    #[serde(default)]
    null: List<String>,
    /// What happens to a record with a value that does not convert.
    #[serde(default)]
    otherwise: Otherwise,
}

impl Node for Convert {
    const INFO: Info = Info {
        name: "convert",
        label: "Convert",
        category: Category::Parse,
        inputs: Inputs::One,
        about: "Gives fields their types.",
        example: r#"{"types": {"status": "int", "bytes": "int"}, "null": ["-"]}"#,
    };
    const TAKES: Changes = Changes::Raw;

    fn summary(&self) -> String {
        match self.types.first() {
            Some((_, first)) if self.types.iter().all(|(_, ty)| ty.0 == first.0) => {
                format!("{} to {}", self.types.joined_keys(), first.0)
            }
            _ => self.types.joined_keys(),
        }
    }

    fn ports(&self) -> Vec<String> {
        self.otherwise.ports()
    }

    fn build(self, build: &mut Build) -> Option<Shape> {
        let mut schema = build.input().clone();
        let mut conversions = Vec::new();
        for (name, TypeName(to)) in self.types.0 {
            let Some(index) = build.field("types", &name) else { continue };
            let from = build.input()[index].clone();
            schema.set(&from.name, to);
            conversions.extend(build.check("types", field_as(index, &from, to)).map(|cast| Conversion {
                index,
                from,
                cast,
            }));
        }
        self.otherwise.declare(build, schema);
        Some(Shape::map(move |input, _| {
            let (mut result, mut faults) = (input.clone(), Faults::default());
            for conversion in &conversions {
                result.set(conversion.index, conversion.run(input, &self.null, &mut faults));
            }
            self.otherwise.apply(input, result, faults)
        }))
    }
}

struct Conversion {
    index: usize,
    from: Field,
    cast: Expression,
}

impl Conversion {
    fn run(&self, input: &Batch, nulls: &[String], faults: &mut Faults) -> ArrayRef {
        let (name, to) = (&self.from.name, self.cast.ty());
        let mut found = Faults::default();
        let values = if self.from.ty == Type::Text {
            let texts = input.columns[self.index].array().as_string_view();
            let is_null =
                |text: &&str| nulls.iter().any(|null| null.len() == text.len() && null.bytes().eq(text.bytes()));
            parse_column(
                to,
                input.len(),
                #[inline(always)]
                |row| texts.is_valid(row).then(|| texts.value(row)).filter(|text| !is_null(text)),
                &mut found,
            )
        } else {
            self.cast.evaluate(input, &mut found)
        };
        let context = |_, failure: crate::error::Failure| {
            failure.in_field(name).within("ConversionError", format_args!("Cannot convert `{name}` to `{to}`"))
        };
        faults.absorb(found.map_failures(context), |row| row);
        values
    }
}
