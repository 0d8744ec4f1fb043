//! Moving forwards through a run, a pass at a time.

use std::time::Duration;

use super::{
    Reason, Sought,
    breakpoints::{Breakpoints, Hits},
    places,
};
use crate::{
    engine::{Fetch, Mishap, Place, Recorded, Run, Spot},
    error::{Code, Error, Result},
};

/// How long to wait for a batch before looking for commands again.
const PATIENCE: Duration = Duration::from_millis(10);

/// Where the cursor is heading. Only the first two stop for breakpoints on the way.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Goal {
    End,
    NextPlace,
    /// Where the first record after this one enters, in this stage or a later one.
    RecordAfter {
        stage: usize,
        record: u64,
    },
    /// The same, but it is a mistake if the stage has no such record.
    Record {
        stage: usize,
        record: u64,
    },
    /// The last place of this pass.
    EndOfPass(u64),
    /// The record at about this many input bytes.
    Bytes(u64),
    Place(Place),
    /// Just before the cursor's sought record fails.
    Sought,
    /// The end of this pass, noting on the way the last place where a run would stop.
    LastStopThrough(u64),
    /// Back to the place so noted.
    LastStop,
    /// The same place, when it has to be reached from the start.
    Stop(Place),
}

pub enum Progress {
    Going,
    /// Still going, but for another goal.
    Turned(Goal),
    Arrived(Reason, Hits),
    /// The stage ended first, and the cursor is at its last place.
    FellShort,
    /// The last stage is committed.
    Done,
}

pub struct Cursor {
    pub run: Run,
    /// `None` before the first record.
    pub place: Option<Place>,
    pub breakpoints: Breakpoints,
    /// Stop at trapped failures too.
    pub catch: bool,
    pub last_stop: Option<Place>,
    pub sought: Option<Sought>,
}

impl Cursor {
    pub fn recorded(&self) -> Option<(&Recorded, Spot)> {
        self.place.and_then(|place| Some((self.run.recorded(place.pass)?, place.spot)))
    }

    /// The failure under the cursor.
    pub fn mishap(&self) -> Option<&Mishap> {
        let (recorded, spot) = self.recorded()?;
        recorded.pass.mishaps_in(None, spot).last().filter(|mishap| mishap.spot == spot)
    }

    /// Goes at most one pass towards the goal.
    pub fn advance(&mut self, goal: Goal) -> Result<Progress> {
        if goal == Goal::LastStop {
            return self.return_to_last_stop();
        }
        if let Some((recorded, mishap)) =
            self.recorded().map(|(recorded, _)| recorded).zip(self.mishap().filter(|mishap| mishap.trap.is_none()))
        {
            let position = recorded.pass.position(&self.run.plan, mishap.spot.transaction);
            let failed = recorded.pass.write_up(&self.run.plan, mishap);
            let message =
                format!("node `{}` failed at {position}, and it has no trap: {}", failed.note.node, mishap.failure);
            return Err(Error::backend(Code::RecordFailed, message)
                .with_details(failed.stack.lines().map(str::to_owned).collect()));
        }
        let (number, from) = match self.place {
            None => (0, None),
            Some(Place { pass, spot: Spot::END }) => (pass + 1, None),
            Some(Place { pass, spot }) => (pass, Some(spot)),
        };
        if self.run.recorded(number).is_none() {
            self.run.scouts.set(self.breakpoints.scouts());
            match self.run.fetch(PATIENCE)? {
                Fetch::Pass => {
                    self.breakpoints.forget_passes_before(self.run.recording().next().map_or(0, |oldest| oldest.number))
                }
                Fetch::NotYet => return Ok(Progress::Going),
                Fetch::StageEnd if matches!(goal, Goal::Record { stage, .. } if stage == self.run.stage()) => {
                    return Ok(Progress::FellShort);
                }
                Fetch::StageEnd if matches!(goal, Goal::Bytes(_)) && self.run.is_last_source() => {
                    return Ok(Progress::Arrived(Reason::Step, Hits::default()));
                }
                Fetch::StageEnd => return Ok(if self.run.next_stage()? { Progress::Going } else { Progress::Done }),
            }
        }
        self.cross(goal, number, from)
    }

    fn cross(&mut self, goal: Goal, number: u64, from: Option<Spot>) -> Result<Progress> {
        let Self { run, breakpoints, .. } = self;
        let (plan, recorded) =
            (&run.plan, run.recorded(number).ok_or_else(|| Error::internal("the cursor left the recording"))?);
        let (pass, is_attentive) = (&recorded.pass, matches!(goal, Goal::End | Goal::NextPlace));
        let entry_of = |record: u64| {
            places::entry(plan, pass, u32::try_from(record.saturating_sub(recorded.records_before + 1)).ok()?)
        };
        let wanted = match goal {
            Goal::End => breakpoints.next_firing(plan, recorded, from),
            Goal::NextPlace => {
                earliest([places::after(plan, pass, from), breakpoints.nearest_match(plan, recorded, from, true)])
            }
            Goal::RecordAfter { stage, record } => entry_of(if pass.stage == stage { record + 1 } else { 1 }),
            Goal::Record { stage, record } => entry_of(record).filter(|_| pass.stage == stage),
            Goal::EndOfPass(last) | Goal::LastStopThrough(last) => (number == last).then_some(Spot::END),
            Goal::Bytes(bytes) => {
                entry_of(recorded.record_at(bytes)).filter(|entry| bytes < recorded.progress.end && Some(*entry) > from)
            }
            Goal::Place(place) | Goal::Stop(place) => (number == place.pass).then_some(place.spot),
            Goal::Sought => self.sought.as_ref().and_then(|sought| places::before_failure(plan, pass, sought)),
            Goal::LastStop => None,
        };
        let stops_run = |mishap: &&Mishap| mishap.trap.is_none() || (self.catch && is_attentive);
        let failure = pass.mishaps_in(from, Spot::END).iter().find(stops_run).map(|mishap| mishap.spot);
        let stop = earliest([wanted, failure]);
        let hits = breakpoints.pass_forwards(plan, recorded, from, stop.unwrap_or(Spot::END));
        let place = recorded.place(stop.unwrap_or(Spot::END));
        if let Goal::LastStopThrough(_) = goal {
            let found = breakpoints.last_stop(plan, recorded, Spot::END, self.catch, &mut Default::default());
            self.last_stop = found.map(|spot| recorded.place(spot)).or(self.last_stop);
        }
        self.place = Some(place);
        self.run.reveal(place)?;
        Ok(match stop {
            None => Progress::Going,
            Some(_) if matches!(goal, Goal::LastStopThrough(_)) => Progress::Turned(Goal::LastStop),
            Some(_) if matches!(goal, Goal::Stop(_)) => self.arrive_at_stop(),
            Some(_) if stop == failure => Progress::Arrived(Reason::Exception, Hits::default()),
            Some(_) if is_attentive && !hits.ids.is_empty() => Progress::Arrived(Reason::Breakpoint, hits),
            Some(_) => Progress::Arrived(Reason::Step, Hits::default()),
        })
    }
}

fn earliest(spots: [Option<Spot>; 2]) -> Option<Spot> {
    spots.into_iter().flatten().min()
}
