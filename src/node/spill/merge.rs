//! Sorted files as one sorted sequence.

use super::{BatchFile, Batches, SortField, order_of, tiers::Tiers};
use crate::{error::Result, tuple::Batch};

/// How many files are merged at once.
const FAN_IN: usize = 48;

/// Files that are each sorted. Rows that tie come in the order of their files.
pub struct Runs {
    keys: Vec<SortField>,
    files: Tiers<BatchFile, FAN_IN>,
}

impl Runs {
    pub fn new(keys: Vec<SortField>) -> Self {
        Self { keys, files: Tiers::default() }
    }

    pub fn is_empty(&self) -> bool {
        self.files.is_empty()
    }

    pub fn add(&mut self, sorted: Batches) -> Result<()> {
        self.files.add(BatchFile::of(sorted)?, |files| BatchFile::of(merged(files, self.keys.clone())?))
    }

    pub fn merged(self) -> Result<Batches> {
        merged(self.files.into_files(), self.keys)
    }
}

fn merged(files: Vec<BatchFile>, keys: Vec<SortField>) -> Result<Batches> {
    let open = |file: BatchFile| Ok(Input { rest: file.read()?, head: None, is_low: true });
    let mut merge = Merge { keys, inputs: files.into_iter().map(open).collect::<Result<_>>()? };
    Ok(Box::new(std::iter::from_fn(move || merge.next().transpose())))
}

struct Merge {
    keys: Vec<SortField>,
    inputs: Vec<Input>,
}

struct Input {
    head: Option<Batch>,
    /// The last round took most of its head.
    is_low: bool,
    rest: Batches,
}

impl Merge {
    /// Every row up to the least of the heads' last rows. No row still on disk can come before that.
    fn next(&mut self) -> Result<Option<Batch>> {
        for input in self.inputs.iter_mut().filter(|input| input.is_low) {
            let pieces = [input.head.take(), input.rest.next().transpose()?];
            let pieces: Vec<&Batch> = pieces.iter().flatten().collect();
            (input.head, input.is_low) = ((!pieces.is_empty()).then(|| Batch::concat(&pieces).detached()), false);
        }
        self.inputs.retain(|input| input.head.is_some());
        let heads: Vec<Batch> = self.inputs.iter().filter_map(|input| input.head.clone()).collect();
        let ends = heads.iter().map(|head| head.pick(&vec![0, head.len() as u32 - 1].into()));
        let Some(ends) = Batch::gathered(ends.collect()) else { return Ok(None) };
        let order = order_of(&ends, &self.keys);
        // Even rows are firsts and odd ones lasts, so those before the first odd one are the heads that take part.
        let bound = order.iter().position(|end| end % 2 == 1).unwrap_or_default();
        let (mut involved, bound): (Vec<usize>, _) =
            (order[..bound].iter().map(|&end| end as usize / 2).collect(), order[bound] as usize / 2);
        involved.sort_unstable();

        let all = Batch::concat(&involved.iter().map(|&input| &heads[input]).collect::<Vec<_>>());
        let owners: Vec<usize> =
            involved.iter().flat_map(|&input| std::iter::repeat_n(input, heads[input].len())).collect();
        let mut order = order_of(&all, &self.keys);
        order.truncate(order.iter().rposition(|&row| owners[row as usize] == bound).map_or(0, |last| last + 1));
        let mut taken = vec![0; heads.len()];
        order.iter().for_each(|&row| taken[owners[row as usize]] += 1);
        for input in involved {
            let (len, taken) = (heads[input].len(), taken[input]);
            self.inputs[input].head = (taken < len).then(|| heads[input].slice(taken..len));
            self.inputs[input].is_low = taken * 2 >= len;
        }
        Ok(Some(all.pick(&order.into())))
    }
}
