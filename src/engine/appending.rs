//! Outputs that are written as the cursor passes: pipes, and everything in a run that follows a file.

use std::{
    io::{self, Write},
    path::Path,
};

use super::{Pass, Spot, commit::Published, ledger::Ledger};
use crate::{
    error::{Error, Result},
    flow::Plan,
    format::{Destination, STANDARD_STREAM, identity, open_for_append, tail::Bookmark},
    node::{Shape, Sink, SinkWriter},
    trap::TrapWriter,
};

#[derive(Default)]
pub struct Appending {
    /// Each with its node.
    sinks: Vec<(usize, Box<dyn SinkWriter>)>,
    /// Empty unless the run follows a file.
    traps: Vec<TrapWriter>,
    ledger: Option<Ledger>,
}

impl Appending {
    pub fn open(plan: &Plan, divert_standard_output: bool) -> Result<Self> {
        let follower = plan.follower();
        let mut opened = Self {
            ledger: follower.map(|source| Ledger::open(plan, source)).transpose()?.flatten(),
            ..Self::default()
        };
        for trap in plan.traps.iter().filter(|_| follower.is_some()) {
            opened.traps.push(TrapWriter::appending(&trap.path, trap.props.clone(), plan.run.clone())?);
        }
        for (index, node) in plan.nodes.iter().enumerate() {
            if let (Shape::Sink(sink), Some(path)) =
                (&node.shape, node.writes.as_ref().filter(|path| follower.is_some() || Destination::is_stream(path)))
            {
                let mut writer = open_sink(sink.as_ref(), path, divert_standard_output)
                    .map_err(|error| unwritable(plan, index, &error))?;
                // The ledger must count the header as written.
                follower.map_or(Ok(()), |_| writer.flush()).map_err(|error| unwritable(plan, index, &error))?;
                opened.sinks.push((index, writer));
            }
        }
        opened.ledger.as_mut().map_or(Ok(()), |ledger| ledger.record(None))?;
        Ok(opened)
    }

    /// Where the last run stopped.
    pub fn bookmark(&self) -> Option<Bookmark> {
        self.ledger.as_ref().and_then(Ledger::bookmark)
    }

    /// Writes what lies after one spot, up to and including another.
    pub fn write(&mut self, plan: &Plan, pass: &Pass, after: Option<Spot>, spot: Spot) -> Result<()> {
        for mishap in pass.mishaps_in(after, spot) {
            pass.write_to(&mut self.traps, mishap)?;
        }
        self.traps.iter_mut().try_for_each(TrapWriter::flush)?;
        for (node, writer) in &mut self.sinks {
            let Some(step) = plan.stages[pass.stage].steps.iter().position(|step| step.node == *node) else { continue };
            let prepared = &pass.crossings[step].output.ports[0];
            let rows = prepared
                .children(after.map_or(0, |after| pass.rows_settled(after, step))..pass.rows_settled(spot, step));
            if !rows.is_empty() {
                let written = writer
                    .write(&prepared.batch.slice(rows.start as usize..rows.end as usize))
                    .and_then(|()| writer.flush());
                written.map_err(|error| unwritable(plan, *node, &error))?;
            }
        }
        let bookmark = || {
            pass.provenance
                .bookmark(spot.transaction.min(pass.transactions() - 1))
                .filter(|_| plan.root(pass.stage).follows)
        };
        self.ledger.as_mut().map_or(Ok(()), |ledger| ledger.record(bookmark()))
    }

    pub fn finish(&mut self, plan: &Plan, published: &mut Published) -> Result<()> {
        published.traps.extend(self.traps.iter().filter_map(TrapWriter::written).map(Path::to_owned));
        for (node, writer) in self.sinks.drain(..) {
            writer.finish().map_err(|error| unwritable(plan, node, &error))?;
            published
                .outputs
                .extend(plan.nodes[node].writes.as_deref().filter(|path| !Destination::is_stream(path)).map(identity));
        }
        self.ledger.take().map_or(Ok(()), Ledger::close)
    }
}

fn open_sink(sink: &dyn Sink, path: &Path, divert_standard_output: bool) -> io::Result<Box<dyn SinkWriter>> {
    let is_begun = !Destination::is_stream(path) && path.metadata().is_ok_and(|file| file.len() > 0);
    let bytes: Box<dyn Write + Send> = match path == Path::new(STANDARD_STREAM) {
        true if divert_standard_output => Box::new(io::stderr()),
        true => Box::new(io::stdout()),
        false => Box::new(open_for_append(path)?),
    };
    let destination = Destination::new(path, bytes)?;
    if is_begun {
        sink.resume(destination).ok_or_else(|| io::Error::other("it cannot be appended to"))
    } else {
        sink.open(destination)
    }
}

fn unwritable(plan: &Plan, node: usize, error: &io::Error) -> Error {
    let path = plan.nodes[node].writes.as_deref().filter(|path| *path != Path::new(STANDARD_STREAM));
    Error::writing(path.unwrap_or(Path::new("standard output")), error)
}
