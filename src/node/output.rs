use std::ops::Range;

use crate::tuple::{Batch, Faults, Rows};

/// What a node made of one batch. Every input row was passed on, dropped or failed.
#[derive(Clone)]
pub struct Output {
    pub ports: Vec<Emitted>,
    /// Settled, and by input row.
    pub faults: Faults,
}

/// The rows on one port.
#[derive(Clone)]
pub struct Emitted {
    pub batch: Batch,
    /// The input row that each came from, never decreasing. Absent where they correspond one to one.
    pub parents: Option<Rows>,
}

impl Emitted {
    /// Some rows of a batch that lines up with the input.
    pub fn rows_of(batch: &Batch, rows: Rows) -> Self {
        let is_whole = rows.len() == batch.len()
            && rows.iter().zip(0..).fold(true, |same, (&row, expected)| same & (row == expected));
        if is_whole { Self::all(batch.clone()) } else { Self { batch: batch.pick(&rows), parents: Some(rows) } }
    }

    pub fn all(batch: Batch) -> Self {
        Self { batch, parents: None }
    }

    pub fn parent(&self, row: u32) -> u32 {
        self.parents.as_ref().map_or(row, |parents| parents[row as usize])
    }

    /// The rows that came from a range of input rows.
    pub fn children(&self, parents: Range<u32>) -> Range<u32> {
        let before =
            |parent: u32| self.parents.as_ref().map_or(parent, |rows| rows.partition_point(|&row| row < parent) as u32);
        before(parents.start)..before(parents.end)
    }

    /// How many input rows lie behind the first `len` rows.
    pub fn distinct_parents(&self, len: u32) -> u32 {
        let Some(parents) = &self.parents else { return len };
        let parents = &parents[..len as usize];
        len - parents.iter().zip(parents.iter().skip(1)).map(|(a, b)| u32::from(a == b)).sum::<u32>()
    }
}

impl Output {
    /// A batch that lines up with the input, less the rows that failed.
    pub fn surviving(batch: Batch, mut faults: Faults) -> Self {
        faults.settle();
        let emitted = match faults.survivors(batch.len()) {
            Some(rows) => Emitted { batch: batch.pick(&rows), parents: Some(rows) },
            None => Emitted::all(batch),
        };
        Self { ports: vec![emitted], faults }
    }

    /// Only the given rows of a batch that lines up with the input, less any that failed. The rest are dropped.
    pub fn keeping(batch: &Batch, mut rows: Vec<u32>, mut faults: Faults) -> Self {
        faults.settle();
        if !faults.failures.is_empty() {
            let mut failed = faults.failures.iter().map(|(row, _)| *row).peekable();
            rows.retain(|row| {
                while failed.next_if(|failed| failed < row).is_some() {}
                failed.peek() != Some(row)
            });
        }
        Self { ports: vec![Emitted::rows_of(batch, rows.into())], faults }
    }

    /// Adds a port with the input rows that neither failed nor left by another.
    pub fn and_the_rest(mut self, input: &Batch) -> Self {
        if self.ports.iter().any(|port| port.parents.is_none()) {
            self.ports.push(Emitted::rows_of(input, Vec::new().into()));
            return self;
        }
        let mut is_left = vec![true; input.len()];
        self.faults.failures.iter().for_each(|(row, _)| is_left[*row as usize] = false);
        for port in &self.ports {
            (0..port.batch.len() as u32).for_each(|row| is_left[port.parent(row) as usize] = false);
        }
        // Written without a branch, since which rows are left is as good as random.
        let (mut rows, mut len) = (vec![0; input.len()], 0);
        for (row, &is_left) in is_left.iter().enumerate() {
            rows[len] = row as u32;
            len += usize::from(is_left);
        }
        rows.truncate(len);
        self.ports.push(Emitted::rows_of(input, rows.into()));
        self
    }

    /// The outputs for consecutive slices of one input, each with the row its slice starts at, as one.
    pub fn concat(pieces: Vec<(u32, Self)>) -> Self {
        let port = |index: usize| {
            let batches: Vec<&Batch> = pieces.iter().map(|(_, piece)| &piece.ports[index].batch).collect();
            let parents = pieces.iter().flat_map(|(start, piece)| {
                let emitted = &piece.ports[index];
                (0..emitted.batch.len() as u32).map(move |row| start + emitted.parent(row))
            });
            Emitted { batch: Batch::concat(&batches), parents: Some(parents.collect()) }
        };
        let ports = (0..pieces[0].1.ports.len()).map(port).collect();
        let mut faults = Faults::default();
        pieces.into_iter().for_each(|(start, piece)| faults.absorb(piece.faults, |row| start + row));
        Self { ports, faults }
    }
}
