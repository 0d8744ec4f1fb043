use schemars::JsonSchema;
use serde::Deserialize;

use crate::{
    node::{
        Build, Category, Changes, Info, Inputs, Node, Output, Shape,
        settings::{FieldRef, List, NewField, Pairs},
    },
    tuple::{Faults, Schema},
};

#[derive(Deserialize, JsonSchema)]
pub struct Select {
    /// The fields to keep, in the order wanted.
    keep: Option<List<FieldRef>>,
    /// Or the fields to leave out.
    drop: Option<List<FieldRef>>,
    /// New names for fields that are kept.
    #[serde(default)]
    rename: Pairs<FieldRef, NewField>,
}

impl Node for Select {
    const INFO: Info = Info {
        name: "select",
        label: "Select",
        category: Category::Shape,
        inputs: Inputs::One,
        about: "Keeps, drops, reorders and renames fields.",
        example: r#"{"keep": ["ts", "status"], "rename": {"ts": "time"}}"#,
    };
    const TAKES: Changes = Changes::Raw;

    fn summary(&self) -> String {
        match (&self.keep, &self.drop) {
            (Some(kept), _) => kept.joined(),
            (_, Some(dropped)) => format!("without {}", dropped.joined()),
            _ if self.rename.is_empty() => "all fields".into(),
            _ => format!("rename {}", self.rename.joined_keys()),
        }
    }

    fn build(self, build: &mut Build) -> Option<Shape> {
        let input = build.input().clone();
        if self.keep.is_some() && self.drop.is_some() {
            build.refuse("drop", "give either `keep` or `drop`, not both");
        }
        let dropped = build.fields("drop", &self.drop.unwrap_or_default());
        let kept = match &self.keep {
            Some(names) => build.fields("keep", names),
            None => (0..input.len()).filter(|index| !dropped.contains(index)).collect(),
        };
        let mut names: Vec<&str> = input.names().collect();
        // A field that was found in another letter case leaves as the flow spells it.
        for name in self.keep.iter().flat_map(|names| names.iter()) {
            input.find(name).into_iter().for_each(|index| names[index] = name);
        }
        for (old, new) in self.rename.iter() {
            match build.field("rename", old) {
                Some(index) if kept.contains(&index) => names[index] = new,
                Some(_) => build.refuse("rename", format!("`{old}` is not kept, so it cannot be renamed")),
                None => {}
            }
        }
        let mut schema = Schema::default();
        for &index in &kept {
            if schema.position(names[index]).is_some() {
                let setting = if self.rename.is_empty() { "keep" } else { "rename" };
                build.refuse(setting, format!("two fields would be called `{}`", names[index]));
            }
            schema.set(names[index], input[index].ty);
        }
        if kept.is_empty() && build.built.problems.is_empty() {
            build.refuse(if self.keep.is_some() { "keep" } else { "drop" }, "no field would be left");
        }
        // With a field missing here, the nodes below would only report the same mistake again.
        if build.built.problems.is_empty() {
            build.output(schema);
        }
        Some(Shape::map(move |input, _| {
            Output::surviving(
                input.with_columns(kept.iter().map(|&index| input.columns[index].clone()).collect()),
                Faults::default(),
            )
        }))
    }
}
