use std::ops::Deref;

use super::Type;
use crate::error::{Code, Error, Result, words::suggestion};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Field {
    pub name: String,
    pub ty: Type,
}

/// The fields on a wire, in order. Names are distinct.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Schema(Vec<Field>);

impl Schema {
    pub fn position(&self, name: &str) -> Option<usize> {
        self.iter().position(|field| field.name == name)
    }

    /// The field of that name, or else the only one that differs from it in letter case alone.
    pub fn find(&self, name: &str) -> Result<usize> {
        if let Some(index) = self.position(name) {
            return Ok(index);
        }
        let lower = name.to_lowercase();
        let mut alike = (0..self.len()).filter(|&index| self[index].name.to_lowercase() == lower);
        match (alike.next(), alike.next()) {
            (Some(index), None) => Ok(index),
            _ => {
                let hint = suggestion(name, self.names());
                Err(Error::frontend(Code::UnknownField, format!("there is no field `{name}`{hint}")))
            }
        }
    }

    pub fn names(&self) -> impl Iterator<Item = &str> + Clone {
        self.iter().map(|field| field.name.as_str())
    }

    /// Replaces the field of that name in place, or adds it at the end. Gives its position.
    pub fn set(&mut self, name: &str, ty: Type) -> usize {
        let index = self.position(name).unwrap_or_else(|| {
            self.0.push(Field { name: name.to_owned(), ty });
            self.len() - 1
        });
        self.0[index].ty = ty;
        index
    }
}

impl Deref for Schema {
    type Target = [Field];

    fn deref(&self) -> &[Field] {
        &self.0
    }
}

impl<S: Into<String>> FromIterator<(S, Type)> for Schema {
    fn from_iter<I: IntoIterator<Item = (S, Type)>>(fields: I) -> Self {
        Self(fields.into_iter().map(|(name, ty)| Field { name: name.into(), ty }).collect())
    }
}
