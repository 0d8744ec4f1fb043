use std::sync::Arc;

use schemars::JsonSchema;
use serde::Deserialize;

use crate::{
    error::Result,
    format::Records,
    node::{
        Blocking, Build, Category, Emission, Feed, Gathering, Info, Inputs, Node, Output, Parcel, Shape, Size, Tracker,
        settings::{FieldRef, List, SortKey},
    },
    tuple::{
        Batch, Faults, Rows, Type,
        order::{self, Key},
    },
};

/// With a limit, rows that cannot make it are let go once this many have gathered.
const PRUNE_ROWS: usize = 32 << 10;

#[derive(Deserialize, JsonSchema)]
pub struct Sort {
    /// The fields to sort by. Rows that tie stay in their order, nulls come last, and text goes by code point.
    by: List<SortKey>,
    /// Keep only the first this many rows.
    limit: Option<u64>,
}

impl Node for Sort {
    const INFO: Info = Info {
        name: "sort",
        label: "Sort",
        category: Category::Shape,
        inputs: Inputs::One,
        about: "Puts rows in order, and can keep just the top ones.",
        example: r#"{"by": ["price desc", "id"], "limit": 100}"#,
    };

    fn summary(&self) -> String {
        format!("{}by {}", self.limit.map(|limit| format!("top {limit} ")).unwrap_or_default(), self.by.joined())
    }

    fn build(self, build: &mut Build) -> Option<Shape> {
        build.output(build.input().clone());
        if self.by.is_empty() {
            build.refuse("by", "name at least one field");
        }
        let key = |written: &SortKey| {
            let split = written.rsplit_once(' ').filter(|_| build.input().position(written).is_none());
            let order = split.and_then(|(name, word)| {
                Some((name.trim_end(), ["asc", "desc"].iter().position(|it| it.eq_ignore_ascii_case(word))? == 1))
            });
            let (name, descending) = order.unwrap_or((written, false));
            build.field("by", &FieldRef(name.to_owned())).map(|index| (index, build.input()[index].ty, descending))
        };
        let keys = self.by.iter().filter_map(key).collect();
        Some(Shape::Blocking(Arc::new(Sorter {
            keys,
            limit: self.limit.map(|limit| limit as usize),
            pieces: Vec::new(),
            seen: 0,
            held: 0,
        })))
    }
}

#[derive(Clone)]
struct Sorter {
    /// Each key's field and type, and whether it descends.
    keys: Vec<(usize, Type, bool)>,
    limit: Option<usize>,
    pieces: Vec<Batch>,
    seen: u64,
    held: usize,
}

impl Sorter {
    /// All rows held, and the order of those within the limit.
    fn sorted(&mut self) -> (Batch, Rows) {
        let Some(batch) = Batch::gathered(std::mem::take(&mut self.pieces)) else {
            return (Batch::new(Vec::new(), 0), Vec::new().into());
        };
        let keys: Vec<Key> = self
            .keys
            .iter()
            .map(|&(index, ty, descending)| Key { values: batch.columns[index].array(), ty, descending })
            .collect();
        let mut rows = order::sorted_rows(&keys, batch.len());
        rows.truncate(self.limit.unwrap_or(usize::MAX));
        (batch, rows.into())
    }
}

impl Blocking for Sorter {
    fn prepare(&self, input: &Batch) -> Output {
        Output::surviving(input.detached(), Faults::default())
    }

    fn start(&self) -> Box<dyn Gathering> {
        Box::new(self.clone())
    }

    fn tracker(&self) -> Option<Box<dyn Tracker>> {
        Some(Box::new(self.clone()))
    }
}

/// It holds only the keys, and lets no row go early, so that each keeps its number.
impl Tracker for Sorter {
    fn consume(&mut self, prepared: &Batch) {
        let keys = self.keys.iter().map(|&(index, ..)| prepared.columns[index].clone());
        self.pieces.push(Batch::new(keys.collect(), prepared.len()));
    }

    fn finish(mut self: Box<Self>) -> Vec<Option<u32>> {
        self.keys.iter_mut().enumerate().for_each(|(index, key)| key.0 = index);
        let (batch, rows) = self.sorted();
        let mut places = vec![None; batch.len()];
        rows.iter().zip(0..).for_each(|(&row, place)| places[row as usize] = Some(place));
        places
    }
}

impl Gathering for Sorter {
    fn consume(&mut self, prepared: &Batch) -> Result<()> {
        self.pieces.push(Batch::new(prepared.columns.clone(), prepared.len()));
        (self.seen, self.held) = (self.seen + prepared.len() as u64, self.held + prepared.len());
        if self.limit.is_some_and(|limit| self.held > PRUNE_ROWS.max(limit.saturating_mul(2))) {
            let (batch, rows) = self.sorted();
            (self.pieces, self.held) = (vec![Batch::new(batch.pick(&rows).detached().columns, rows.len())], rows.len());
        }
        Ok(())
    }

    fn emit(mut self: Box<Self>) -> Result<Emission> {
        let (batch, rows) = self.sorted();
        Ok(Emission { dropped: self.seen - rows.len() as u64, feed: Box::new(InOrder { batch, rows, emitted: 0 }) })
    }

    fn duplicate(&self) -> Option<Box<dyn Gathering>> {
        Some(Box::new(self.clone()))
    }
}

/// Emits the given rows of a batch.
pub struct InOrder {
    pub batch: Batch,
    pub rows: Rows,
    pub emitted: usize,
}

impl Feed for InOrder {
    fn next(&mut self, size: Size) -> Result<Option<Parcel>> {
        let (first, len) = (self.emitted, size.rows.min(self.rows.len() - self.emitted));
        self.emitted += len;
        let columns = self.batch.pick(&self.rows.slice(first, len)).columns;
        Ok((len > 0).then(|| -> Parcel {
            Box::new(move || Ok(Records::numbered(Batch::new(columns, len), Faults::default(), first as u64 + 1)))
        }))
    }
}
