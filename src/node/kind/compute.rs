use schemars::JsonSchema;
use serde::Deserialize;

use crate::{
    error::Error,
    expr::{Binder, Expression, Scope},
    node::{
        Build, Category, Changes, Info, Inputs, Node, Output, Shape,
        settings::{Expr, NewField, Pairs},
    },
    tuple::{Batch, Faults},
};

#[derive(Deserialize, JsonSchema)]
pub struct Compute {
    /// Fields and their expressions, in order. A later one can use an earlier one, and an existing field is replaced.
    set: Pairs<NewField, Expr>,
}

impl Node for Compute {
    const INFO: Info = Info {
        name: "compute",
        label: "Compute",
        category: Category::Shape,
        inputs: Inputs::One,
        about: "Adds or replaces fields with expressions.",
        example: r#"{"set": {"hour": "date_trunc('hour', ts)", "kb": "bytes / 1024"}}"#,
    };
    const TAKES: Changes = Changes::Raw;

    fn summary(&self) -> String {
        match &*self.set {
            [(name, expression)] => format!("{name} = {expression}"),
            _ => self.set.joined_keys(),
        }
    }

    fn build(self, build: &mut Build) -> Option<Shape> {
        let mut schema = build.input().clone();
        let mut assignments = Vec::new();
        for (name, text) in self.set.0 {
            let expression =
                Assignment::checked(build, &name, Binder::new(Scope::Row(&schema), build.now).expression(&text));
            build.reads_fields(expression.fields());
            assignments.push(Assignment { target: schema.set(&name, expression.ty()), name: name.0, expression });
        }
        build.output(schema);
        Some(Shape::map(move |input, _| {
            let (mut result, mut faults) = (input.clone(), Faults::default());
            assignments.iter().for_each(|assignment| assignment.run(&mut result, &mut faults));
            Output::surviving(result, faults)
        }))
    }
}

/// One entry of a `set`.
#[derive(Clone)]
pub struct Assignment {
    pub name: String,
    pub target: usize,
    pub expression: Expression,
}

impl Assignment {
    /// The expression, or else a problem and a stand-in for it.
    pub fn checked(build: &mut Build, name: &str, compiled: Result<Expression, Error>) -> Expression {
        let compiled = compiled.map_err(|error| Error { message: format!("for `{name}`, {}", error.message), ..error });
        build.check("set", compiled).unwrap_or_else(Expression::unknown)
    }

    pub fn run(&self, batch: &mut Batch, faults: &mut Faults) {
        let mut found = Faults::default();
        let values = self.expression.evaluate(batch, &mut found);
        batch.set(self.target, values);
        faults.absorb(blamed_on(&self.name, found), |row| row);
    }
}

pub fn blamed_on(field: &str, faults: Faults) -> Faults {
    faults.map_failures(|_, failure| failure.within("ExpressionError", format_args!("Cannot compute `{field}`")))
}
