use std::sync::Arc;

use schemars::JsonSchema;
use serde::Deserialize;

use crate::{
    error::{Code, Error},
    expr::{Expression, cast::field_as, wider},
    node::{Build, Category, Changes, Context, Info, Inputs, Node, Operation, Output, Shape},
    tuple::{Batch, Column, Faults, Schema, Type},
};

#[derive(Deserialize, JsonSchema)]
pub struct Union {}

impl Node for Union {
    const INFO: Info = Info {
        name: "union",
        label: "Union",
        category: Category::Shape,
        inputs: Inputs::Many,
        about: "Passes on the rows of all its inputs. Fields are matched by name, and one that an input lacks is null.",
        example: r#"{}"#,
    };
    const TAKES: Changes = Changes::Raw;

    fn summary(&self) -> String {
        "all rows".into()
    }

    fn build(self, build: &mut Build) -> Option<Shape> {
        let (inputs, mut schema) = (build.inputs.clone(), Schema::default());
        for field in inputs.iter().flat_map(|input| input.iter()) {
            let known = schema.position(&field.name).map_or(Type::Null, |index| schema[index].ty);
            let mismatch = || {
                Error::frontend(
                    Code::TypeMismatch,
                    format!("`{}` is {known} in one input and {} in another; give both one type", field.name, field.ty),
                )
            };
            schema.set(&field.name, build.check("from", wider(known, field.ty).ok_or_else(mismatch)).unwrap_or(known));
        }
        build.output(schema.clone());
        build.reads_fields(0..inputs[0].len());
        let alignment = |input: &Schema| {
            let source = |name: &str, ty| match input.position(name) {
                None => Some(Source::Missing(ty)),
                Some(index) if input[index].ty == ty => Some(Source::AsItIs(index)),
                Some(index) => field_as(index, &input[index], ty).ok().map(Source::Widened),
            };
            Some(Arc::new(Alignment(schema.iter().map(|field| source(&field.name, field.ty)).collect::<Option<_>>()?))
                as Arc<dyn Operation>)
        };
        inputs.iter().map(alignment).collect::<Option<_>>().map(Shape::Map)
    }
}

/// Where one output field comes from, for one input.
enum Source {
    AsItIs(usize),
    Widened(Expression),
    Missing(Type),
}

struct Alignment(Vec<Source>);

impl Operation for Alignment {
    fn run(&self, input: &Batch, _: &Context) -> Output {
        let mut faults = Faults::default();
        let column = |source: &Source| -> Column {
            match source {
                Source::AsItIs(index) => input.columns[*index].clone(),
                Source::Widened(cast) => cast.evaluate(input, &mut faults).into(),
                Source::Missing(ty) => ty.nulls(input.len()).into(),
            }
        };
        Output::surviving(input.with_columns(self.0.iter().map(column).collect()), faults)
    }
}
