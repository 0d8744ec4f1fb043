use std::{sync::Arc, time::Duration};

use super::{
    Counts, Ending, Entry, Evidence, Options, Outcome, Place, Recorded, Scouts, Side, Spot, attempt::Attempt,
    commit::Published, reveal::Reveal, workers::Next,
};
use crate::{
    error::{Code, Error, Result},
    flow::{Plan, Wire},
    format::Listing,
    node::{Gathering, Lookup, Row, Shape},
    tuple::Batch,
};

pub enum Fetch {
    /// One more pass is in the recording.
    Pass,
    NotYet,
    StageEnd,
}

/// One run of a plan. It makes no progress unless asked, and takes no effect past the place it is told.
pub struct Run {
    pub plan: Arc<Plan>,
    pub scouts: Scouts,
    options: Options,
    reveal: Reveal,
    attempt: Option<Attempt>,
}

impl Run {
    pub fn new(plan: Arc<Plan>, options: Options) -> Self {
        Self { reveal: Reveal::new(&plan, &options), plan, scouts: Scouts::default(), options, attempt: None }
    }

    pub fn start(&mut self) -> Result<()> {
        self.restart()?;
        self.reveal.open(&self.plan, &self.options)
    }

    /// Fails unless every input can be read again and would give the same.
    pub fn check_repeatable(&self, refusal: &str) -> Result<()> {
        let mut files =
            self.plan.nodes.iter().filter_map(|node| node.reads.as_ref()).flat_map(|listing| &listing.files);
        let followed = self.plan.follower().and_then(|source| self.plan.nodes[source].reads.as_ref()?.files.first());
        let Some(file) = followed.or_else(|| files.find(|file| !file.is_unchanged())) else { return Ok(()) };
        let why = if file.fingerprint.is_some() && followed.is_none() {
            "has changed since the run started"
        } else {
            "cannot be read twice"
        };
        Err(Error::backend(Code::InputChanged, format!("{refusal}, because {} {why}", file.name)))
    }

    /// Discards everything staged, and starts again from the first record.
    pub fn restart(&mut self) -> Result<()> {
        self.attempt = None;
        self.attempt = Some(Attempt::new(&self.plan, &self.options)?);
        Ok(())
    }

    pub fn options(&self) -> &Options {
        &self.options
    }

    /// Adds a change made by hand at a place. It takes effect when the run starts again.
    pub fn amend(&mut self, entry: Entry, place: Place) -> Result<()> {
        self.check_repeatable("cannot change a row")?;
        let why = match self.options.journal.0.iter().find(|made| made.stage > entry.stage) {
            Some(later) => format!("it could move the row of a later change: {}", later.description),
            None if self.plan.is_piped() && self.reveal.is_past(place) => {
                "what follows it has already gone down a pipe".into()
            }
            None => {
                Arc::make_mut(&mut self.options.journal.0).push(entry);
                return self.reveal.start_views(&self.plan, &self.options);
            }
        };
        Err(Error::frontend(Code::Usage, format!("cannot change this row, because {why}")))
    }

    /// An ordered node's table after it had given this many rows, none of which may be committed.
    pub fn table_after(&self, node: usize, rows: u64) -> Option<Vec<Row>> {
        self.attempt.as_ref()?.commit.table_after(node, rows)
    }

    /// A copy of what has been committed to a blocking node.
    pub fn gathered(&self, node: usize) -> Option<Box<dyn Gathering>> {
        self.attempt.as_ref()?.commit.gathered(node)
    }

    pub fn with_lookup<T>(&self, node: usize, ask: impl FnOnce(&mut dyn Lookup) -> T) -> Option<T> {
        self.attempt.as_ref()?.commit.with_lookup(node, ask)
    }

    /// What the run is judged by, with every pass fetched so far.
    pub fn evidence(&self) -> Option<Evidence> {
        let Attempt { commit, counts, records, stage, .. } = self.attempt.as_ref()?;
        let mut never_found = vec![None; records.len()];
        if let Shape::Source(source) = &self.plan.root(*stage).shape {
            never_found[*stage] = Some(source.never_found());
        }
        Some(Evidence { counts: counts.clone(), records: records.clone(), tally: commit.tally.clone(), never_found })
    }

    /// Whether no later stage reads an input.
    pub fn is_last_source(&self) -> bool {
        (self.stage() + 1..self.plan.stages.len()).all(|stage| !self.plan.root(stage).is_source())
    }

    pub fn stage(&self) -> usize {
        self.attempt.as_ref().map_or(0, |attempt| attempt.stage)
    }

    /// How many records a stage has had so far.
    pub fn records(&self, stage: usize) -> u64 {
        self.attempt.as_ref().map_or(0, |attempt| attempt.records[stage])
    }

    pub fn recorded(&self, number: u64) -> Option<&Recorded> {
        self.attempt.as_ref()?.recording.get(number)
    }

    pub fn recording(&self) -> impl DoubleEndedIterator<Item = &Recorded> {
        self.attempt.iter().flat_map(|attempt| attempt.recording.iter())
    }

    /// What each node has cost so far.
    pub fn times(&self) -> Vec<Duration> {
        let mut times = self.attempt.as_ref().map(|attempt| attempt.commit.times.clone()).unwrap_or_default();
        for Recorded { pass, .. } in self.recording() {
            self.plan.stages[pass.stage]
                .steps
                .iter()
                .zip(&pass.crossings)
                .for_each(|(step, it)| times[step.node] += it.elapsed);
        }
        times
    }

    pub fn timeline(&self) -> &[u32] {
        &self.reveal.timeline
    }

    /// Adds the next pass to the recording, and commits those that it pushes out. The cursor must be past them all.
    pub fn fetch(&mut self, patience: Duration) -> Result<Fetch> {
        let (plan, attempt) = (&self.plan, self.attempt.as_mut().ok_or_else(not_started)?);
        let workers = match &mut attempt.workers {
            Some(workers) => workers,
            None => {
                let workers =
                    attempt.start_workers(plan, &self.options, &self.scouts, self.reveal.appending.bookmark())?;
                attempt.workers.insert(workers)
            }
        };
        let pass = match workers.next(patience)? {
            Next::Pass(pass) if pass.transactions() > 0 => *pass,
            Next::Pass(_) | Next::NotYet => return Ok(Fetch::NotYet),
            Next::End => return Ok(Fetch::StageEnd),
        };
        let (counts_before, records_before) = (attempt.counts.clone(), attempt.records[attempt.stage]);
        let progress = attempt.bytes..attempt.bytes.max(attempt.bytes_before_stage + pass.provenance.progress);
        attempt.counts.add(plan, &pass, Spot::END);
        attempt.records[attempt.stage] += u64::from(pass.transactions());
        attempt.bytes = progress.end;
        attempt.recording.push(Recorded { number: attempt.passes, records_before, counts_before, progress, pass });
        attempt.passes += 1;
        while attempt.recording.has_surplus(self.options.history) {
            attempt.retire_oldest(plan, self.options.history > 0)?;
        }
        Ok(Fetch::Pass)
    }

    /// Commits the rest of a stage that has ended. False if it was the last.
    pub fn next_stage(&mut self) -> Result<bool> {
        if let (Some(evidence), None) = (self.evidence(), &self.options.part) {
            evidence.check_fields(&self.plan, self.stage())?;
        }
        self.leave_stage()
    }

    /// The same, whether or not the stage has ended.
    pub fn leave_stage(&mut self) -> Result<bool> {
        let (plan, attempt) = (&self.plan, self.attempt.as_mut().ok_or_else(not_started)?);
        attempt.workers = None;
        while attempt.retire_oldest(plan, self.options.history > 0)? {}
        attempt.bytes_before_stage += plan.root(attempt.stage).reads.as_ref().map_or(0, Listing::size);
        attempt.bytes = attempt.bytes.max(attempt.bytes_before_stage);
        let is_last = attempt.stage + 1 == plan.stages.len() || self.options.part.is_some();
        attempt.stage += usize::from(!is_last);
        Ok(!is_last)
    }

    /// Lets everything up to a place reach the log and any pipes.
    pub fn reveal(&mut self, place: Place) -> Result<()> {
        let recorded = self.attempt.as_ref().and_then(|attempt| attempt.recording.get(place.pass));
        recorded.map_or(Ok(()), |recorded| self.reveal.through(&self.plan, recorded, place.spot))
    }

    pub fn flush(&mut self) -> Result<()> {
        self.reveal.flush()
    }

    /// The counts, and about how many input bytes are done, at a place. None is the start.
    pub fn progress_at(&self, place: Option<Place>) -> (Counts, u64) {
        match (place, &self.attempt) {
            (Some(place), _) if let Some(recorded) = self.recorded(place.pass) => {
                (recorded.counts(&self.plan, place.spot), recorded.bytes_done(place.spot))
            }
            (Some(_), Some(attempt)) => (attempt.counts.clone(), attempt.bytes),
            _ => (Counts::new(&self.plan), 0),
        }
    }

    /// The latest batches on a wire up to a place, newest first.
    pub fn latest_batches(&self, wire: Wire, place: Option<Place>) -> Vec<Batch> {
        let (Some(attempt), Some(place)) = (&self.attempt, place) else { return Vec::new() };
        let mut batches = Vec::new();
        for recorded in attempt.recording.iter().rev().filter(|recorded| recorded.number <= place.pass) {
            let spot = if recorded.number == place.pass { place.spot } else { Spot::END };
            for step in emitting_steps(&self.plan, recorded.pass.stage, wire.node).rev() {
                let side = Side::Output(wire.port as u16);
                batches.push(
                    recorded.pass.batch(step, side).slice(0..recorded.pass.rows_through(spot, step, side) as usize),
                );
            }
        }
        batches.extend(attempt.tails[wire.node][wire.port].iter().rev().cloned());
        batches
    }

    /// Ends a run whose last stage is committed. If it was changed by hand, its files wait for [`Self::keep`].
    pub fn finish(&mut self, place: Option<Place>) -> Outcome {
        if self.options.journal.0.is_empty() {
            return self.keep(place);
        }
        Outcome { awaits_keep: true, ..self.outcome(Ending::Finished, place, Published::default()) }
    }

    /// Publishes the files of a finished run, if the verdict allows.
    pub fn keep(&mut self, place: Option<Place>) -> Outcome {
        let mut published = Published::default();
        match self.publish(&mut published) {
            Ok(()) => self.outcome(Ending::Finished, place, published),
            Err(error) => self.abandon(Ending::Failed(error), place),
        }
    }

    fn publish(&mut self, published: &mut Published) -> Result<()> {
        let (plan, evidence) = (&self.plan, self.evidence().ok_or_else(not_started)?);
        let commit = &mut self.attempt.as_mut().ok_or_else(not_started)?.commit;
        self.reveal.appending.finish(plan, published)?;
        let files = commit.finish_files()?;
        if self.options.part.is_none() {
            evidence.check_limits(plan)?;
            for (sink, file) in &files {
                evidence.check_not_emptied(plan, *sink, file.target(), || file.would_replace_content())?;
            }
        }
        commit.publish(files, published)
    }

    /// Ends the run at a place. Outputs stay as they were, and the failures so far are kept as partial traps.
    pub fn abandon(&mut self, mut ending: Ending, place: Option<Place>) -> Outcome {
        let mut published = Published::default();
        if let Some(attempt) = &mut self.attempt {
            attempt.workers = None;
            let Attempt { recording, commit, .. } = attempt;
            let through = |recorded: &Recorded| {
                Some(place?.min(recorded.place(Spot::END))).filter(|end| end.pass == recorded.number)
            };
            let kept = (recording.iter().filter_map(|recorded| Some((recorded, through(recorded)?))))
                .try_for_each(|(recorded, end)| commit.commit_traps(&recorded.pass, end.spot))
                .and_then(|()| commit.publish_partial_traps(&mut published));
            match (kept, &mut ending) {
                (Err(error), Ending::Failed(first)) if *first != error => {
                    first.details.push(format!("and then {error}"))
                }
                (Err(error), _) => ending = Ending::Failed(error),
                (Ok(()), _) => {}
            }
        }
        if self.plan.follower().is_some() {
            // Being stopped is how a following run is meant to end.
            match (self.reveal.appending.finish(&self.plan, &mut published), &ending) {
                (Ok(()), Ending::Stopped) => ending = Ending::Finished,
                (Err(error), Ending::Stopped) => ending = Ending::Failed(error),
                _ => {}
            }
        }
        self.outcome(ending, place, published)
    }

    fn outcome(&mut self, ending: Ending, place: Option<Place>, Published { outputs, traps }: Published) -> Outcome {
        let (counts, _) = self.progress_at(place);
        self.reveal.sum_up(&counts);
        let flushed = self.reveal.flush();
        for error in flushed.err().iter().chain(if let Ending::Failed(error) = &ending { Some(error) } else { None }) {
            if error.code != Code::PipeClosed {
                self.reveal.log.error(error);
            }
        }
        let (changes, log) = (self.options.journal.descriptions(), self.reveal.log.flush());
        Outcome { changes, outputs, traps, log, ..Outcome::counted(ending, &self.plan, &counts) }
    }
}

/// The steps of a stage at which a node passes rows on.
fn emitting_steps(plan: &Plan, stage: usize, node: usize) -> impl DoubleEndedIterator<Item = usize> {
    let steps = &plan.stages[stage].steps;
    (0..steps.len()).filter(move |&step| steps[step].node == node && !plan.nodes[node].absorbs(steps[step].inlet))
}

fn not_started() -> Error {
    Error::internal("the run was not started")
}
