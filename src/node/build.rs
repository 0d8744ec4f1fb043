use std::{path::PathBuf, sync::Arc};

use indexmap::IndexMap;

use super::{
    Changes, Paths, Shape,
    settings::{Condition, FieldRef, InPath, OutPath},
};
use crate::{
    error::{Code, Error, Phase, Result},
    expr::{Binder, Expression, Scope},
    format::{InputFile, Listing, STANDARD_STREAM},
    tuple::Schema,
};

/// What a node is given to build itself with, and where it leaves what it found out.
pub struct Build<'a> {
    pub inputs: Vec<Schema>,
    /// What the rows on each input may do.
    pub changes: Vec<Changes>,
    pub paths: &'a Paths<'a>,
    pub properties: &'a IndexMap<String, String>,
    /// The run's clock, in microseconds.
    pub now: i64,
    pub forbids_standard_input: bool,
    /// The files to read, whatever the settings name.
    pub stand_in: Option<Listing>,
    /// The most recently changed file that the node's rows can come from.
    pub newest_file: Option<Arc<InputFile>>,
    pub built: Built,
}

/// What building one node gave.
#[derive(Default)]
pub struct Built {
    /// Absent if anything is wrong.
    pub shape: Option<Shape>,
    /// The fields on each port, as far as they are known. The last stands for any further ports.
    pub outputs: Vec<Schema>,
    /// The input fields that the node reads, which a trap keeps when it fails.
    pub arguments: Vec<usize>,
    pub takes: Changes,
    /// What its output's rows may do, where that differs from its input's.
    pub gives: Option<Changes>,
    pub reads: Option<Listing>,
    /// It is a source that goes on until it is stopped.
    pub follows: bool,
    pub writes: Option<PathBuf>,
    /// Each problem with the setting that it belongs to.
    pub problems: Vec<(Option<String>, Error)>,
    /// Assumptions that the user should be told of.
    pub notices: Vec<String>,
}

impl Build<'_> {
    /// The fields of the first input.
    pub fn input(&self) -> &Schema {
        &self.inputs[0]
    }

    /// Declares the fields of the next port.
    pub fn output(&mut self, schema: Schema) {
        self.built.outputs.push(schema);
    }

    /// The value, or else nothing and a problem on that setting.
    pub fn check<T>(&mut self, setting: &str, result: Result<T>) -> Option<T> {
        result
            .map_err(|error| self.built.problems.push((Some(setting.to_owned()), error.in_phase(Phase::Frontend))))
            .ok()
    }

    pub fn refuse(&mut self, setting: &str, message: impl Into<String>) {
        self.check::<()>(setting, Err(Error::frontend(Code::Setting, message)));
    }

    /// Finds an input field that the node reads.
    pub fn field(&mut self, setting: &str, name: &FieldRef) -> Option<usize> {
        let index = self.check(setting, self.input().find(name))?;
        self.reads_fields([index]);
        Some(index)
    }

    /// Finds those of several input fields that exist.
    pub fn fields(&mut self, setting: &str, names: &[FieldRef]) -> Vec<usize> {
        names.iter().filter_map(|name| self.field(setting, name)).collect()
    }

    /// Finds an input field that the node reads as text.
    pub fn text_field(&mut self, setting: &str, name: &FieldRef) -> Option<usize> {
        let index = self.field(setting, name)?;
        let ty = self.input()[index].ty;
        let mismatch = || Error::frontend(Code::TypeMismatch, format!("`{name}` is {ty}, and this node reads text"));
        self.check(setting, (ty.storage() == crate::tuple::Type::Text.storage()).then_some(index).ok_or_else(mismatch))
    }

    /// Compiles a condition on the input's rows.
    pub fn condition(&mut self, setting: &str, text: &Condition) -> Option<Expression> {
        let condition = self.check(setting, Binder::new(Scope::Row(self.input()), self.now).condition(text))?;
        self.reads_fields(condition.fields());
        Some(condition)
    }

    pub fn reads_fields(&mut self, fields: impl IntoIterator<Item = usize>) {
        for index in fields {
            if index < self.input().len() && !self.built.arguments.contains(&index) {
                self.built.arguments.push(index);
            }
        }
    }

    /// Lists the files that the node reads.
    pub fn files(&mut self, path: &InPath) -> Option<Listing> {
        if self.stand_in.is_some() {
            self.built.reads.clone_from(&self.stand_in);
            return self.stand_in.clone();
        }
        let listing = self.check("path", self.paths.resolve(path).and_then(|path| Listing::of(&path)))?;
        if self.forbids_standard_input && listing.files.iter().any(|file| file.path.as_os_str() == STANDARD_STREAM) {
            return self.check(
                "path",
                Err(Error::frontend(Code::Usage, "only `trapline run` can read standard input; give it a file")),
            );
        }
        self.built.reads = Some(listing.clone());
        Some(listing)
    }

    /// Declares the file that the node writes. A sink fails on whole tuples, so it reads every field.
    pub fn target(&mut self, path: &OutPath) {
        self.built.writes = self.check("path", self.paths.resolve(path));
        self.reads_fields(0..self.input().len());
    }
}
