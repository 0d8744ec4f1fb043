//! More groups than fit in memory.
//!
//! Once memory is full, its groups go on taking their rows, and other rows are numbered and dealt to files by key.
//! Each file is then grouped alone, and the results are merged by number, which is the order they were first seen in.

use std::sync::Arc;

use super::{Recipe, groups::Groups};
use crate::{
    error::Result,
    node::{
        Emission, Gathering, Size,
        spill::{BatchFile, Batches, Runs, SortField, later},
    },
    tuple::{
        Batch, KeyTable, Type,
        cell::{Read, collect},
        keys,
    },
};

const FILES: usize = 32;

pub struct Overflow {
    groups: Groups,
    memory: usize,
    /// How many times its rows have been dealt.
    depth: u64,
    /// The number of each group's first row, where rows come numbered.
    firsts: Option<Vec<i64>>,
    seen: i64,
    files: Vec<BatchFile>,
}

impl Overflow {
    pub fn new(recipe: Arc<Recipe>, memory: usize, is_numbered: bool) -> Self {
        Self {
            groups: Groups::new(recipe),
            memory,
            depth: 0,
            firsts: is_numbered.then(Vec::new),
            seen: 0,
            files: Vec::new(),
        }
    }

    fn add(&mut self, rows: &Batch) -> Result<()> {
        let new_rows = self.groups.add(rows)?;
        if let (Some(firsts), Some(numbers)) = (&mut self.firsts, rows.columns.last()) {
            firsts.extend(new_rows.iter().map(|&row| i64::values(numbers.array())[row as usize]));
        }
        if self.is_full() && self.groups.values_weight() > self.memory / 8 {
            self.groups.spill_values(self.memory / 4)?;
        }
        Ok(())
    }

    /// Its tables double when they grow.
    fn is_full(&self) -> bool {
        self.groups.weight() + self.groups.values_weight() > self.memory / 2
    }

    /// Every group's row, with its faults and its number.
    fn numbered(self) -> Batches {
        let Self { groups, memory, depth, firsts, files, .. } = self;
        let (recipe, firsts) = (groups.recipe.clone(), firsts.unwrap_or_default());
        let mut groups = Some(groups);
        let held = std::iter::from_fn(move || {
            let (taken, mut batch, faults) = match groups.as_mut()?.take(Size::default().rows) {
                Ok(Some(taken)) => taken,
                ended => {
                    groups = None;
                    return ended.err().map(Err);
                }
            };
            let numbers = collect(taken.map(|group| firsts.get(group).copied().unwrap_or_default()));
            batch.columns.extend([faults.into_column(batch.len()), numbers.into()]);
            Some(Ok(batch))
        });
        Box::new(held.chain(later(move || {
            let mut runs =
                Runs::new(vec![SortField { index: recipe.visible.len() + 1, ty: Type::Int, descending: false }]);
            for file in files {
                let mut part = Self { depth: depth + 1, ..Self::new(recipe.clone(), memory, true) };
                file.read()?.try_for_each(|rows| part.consume(&rows?))?;
                runs.add(part.numbered())?;
            }
            runs.merged()
        })))
    }
}

impl Gathering for Overflow {
    fn consume(&mut self, prepared: &Batch) -> Result<()> {
        if self.files.is_empty() {
            self.add(prepared)?;
            if self.is_full() && self.groups.weight() > self.memory / 4 && self.groups.len() > 1 {
                self.files.resize_with(FILES, BatchFile::default);
            }
            return Ok(());
        }
        let (mut rows, groups) = (prepared.clone(), self.groups.table.look_up(&prepared.columns));
        if self.firsts.is_none() {
            rows.columns.push(collect(self.seen..self.seen + rows.len() as i64).into());
            self.seen += rows.len() as i64;
        }
        let seed = self.depth + 1;
        let file_of = |row: usize| match groups[row] {
            KeyTable::MISSING => keys::stable_hash(keys::bytes(&prepared.columns, row), seed) as usize % FILES,
            _ => FILES,
        };
        for (file, rows) in rows.dealt(FILES + 1, file_of) {
            match self.files.get_mut(file) {
                Some(file) => file.write(&rows)?,
                None => self.add(&rows)?,
            }
        }
        Ok(())
    }

    fn emit(self: Box<Self>) -> Result<Emission> {
        Ok(match self.firsts {
            Some(_) => Emission::of(self.numbered()),
            None if self.files.is_empty() => Emission { dropped: 0, feed: Box::new(self.groups) },
            None => Emission::by_number(self.numbered()),
        })
    }

    fn is_summary(&self) -> bool {
        true
    }

    fn duplicate(&self) -> Option<Box<dyn Gathering>> {
        let groups = self.files.is_empty().then(|| self.groups.duplicate())??;
        Some(Box::new(Self { groups, firsts: self.firsts.clone(), files: Vec::new(), ..*self }))
    }
}
