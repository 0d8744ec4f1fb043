//! Moving through a run, either way, a pass at a time.

use std::time::Duration;

use super::{
    Reason,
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
}

pub enum Progress {
    Going,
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
        if let Some((recorded, mishap)) =
            self.recorded().map(|(recorded, _)| recorded).zip(self.mishap().filter(|mishap| mishap.trap.is_none()))
        {
            let position = recorded.pass.position(&self.run.plan, mishap.spot.transaction);
            let message = format!(
                "node `{}` failed at {position}, and it has no trap: {}",
                mishap.record.note.node, mishap.failure
            );
            return Err(Error::backend(Code::RecordFailed, message)
                .with_details(mishap.record.stack.lines().map(str::to_owned).collect()));
        }
        let (number, from) = match self.place {
            None => (0, None),
            Some(Place { pass, spot: Spot::END }) => (pass + 1, None),
            Some(Place { pass, spot }) => (pass, Some(spot)),
        };
        if self.run.recorded(number).is_none() {
            match self.run.fetch(PATIENCE)? {
                Fetch::Pass => {
                    self.breakpoints.forget_passes_before(self.run.recording().next().map_or(0, |oldest| oldest.number))
                }
                Fetch::NotYet => return Ok(Progress::Going),
                Fetch::StageEnd if matches!(goal, Goal::Record { stage, .. } if stage == self.run.stage()) => {
                    return Ok(Progress::FellShort);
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
            Goal::EndOfPass(last) => (number == last).then_some(Spot::END),
        };
        let stops_run = |mishap: &&Mishap| mishap.trap.is_none() || (self.catch && is_attentive);
        let failure = pass.mishaps_in(from, Spot::END).iter().find(stops_run).map(|mishap| mishap.spot);
        let stop = earliest([wanted, failure]);
        let hits = breakpoints.pass_forwards(plan, recorded, from, stop.unwrap_or(Spot::END));
        let place = recorded.place(stop.unwrap_or(Spot::END));
        self.place = Some(place);
        self.run.reveal(place)?;
        Ok(match stop {
            None => Progress::Going,
            Some(_) if stop == failure => Progress::Arrived(Reason::Exception, Hits::default()),
            Some(_) if is_attentive && !hits.ids.is_empty() => Progress::Arrived(Reason::Breakpoint, hits),
            Some(_) => Progress::Arrived(Reason::Step, Hits::default()),
        })
    }

    /// Goes back one place. Where that is no longer recorded, the run starts again and this gives the goal to head for.
    pub fn step_back(&mut self) -> Result<Option<Goal>> {
        let Some(here) = self.place else { return Ok(None) };
        let Self { run, breakpoints, catch, .. } = self;
        let previous = run.recording().rev().filter(|recorded| recorded.number <= here.pass).find_map(|recorded| {
            let from = here.min(recorded.place(Spot::END)).spot;
            let mut mishaps = recorded.pass.mishaps_in(None, from).iter().filter(|_| *catch).map(|mishap| mishap.spot);
            let spots = [
                places::before(&run.plan, &recorded.pass, from),
                breakpoints.nearest_match(&run.plan, recorded, Some(from), false),
                mishaps.rfind(|spot| *spot < from),
            ];
            Some(recorded.place(spots.into_iter().max()??))
        });
        let oldest = run.recording().next().map_or(here.pass + 1, |oldest| oldest.number).min(here.pass + 1);
        if previous.is_none() && oldest > 0 {
            return self.restart().map(|()| Some(Goal::EndOfPass(oldest - 1)));
        }
        self.retreat(previous);
        Ok(None)
    }

    /// Heads for where a record enters. Gives the goal, unless the record is just behind and the cursor is now there.
    pub fn aim_at(&mut self, stage: usize, record: u64) -> Result<Option<Goal>> {
        let entry = self.run.recording().filter(|recorded| recorded.pass.stage == stage).find_map(|recorded| {
            let transaction = u32::try_from(record.checked_sub(recorded.records_before + 1)?).ok()?;
            Some(recorded.place(places::entry(&self.run.plan, &recorded.pass, transaction)?))
        });
        match entry {
            Some(entry) if Some(entry) <= self.place => {
                self.retreat(Some(entry));
                return Ok(None);
            }
            None if stage < self.run.stage() || record <= self.run.records(stage) => self.restart()?,
            _ => {}
        }
        Ok(Some(Goal::Record { stage, record }))
    }

    /// Whether the cursor is between two passes, where there is no row to show.
    pub fn is_between_passes(&self) -> bool {
        self.place.is_some_and(|place| place.spot == Spot::END)
    }

    fn retreat(&mut self, to: Option<Place>) {
        let Some(from) = std::mem::replace(&mut self.place, to) else { return };
        for recorded in
            self.run.recording().filter(|recorded| Some(recorded.place(Spot::END)) > to && recorded.number <= from.pass)
        {
            let lands = to.filter(|to| to.pass == recorded.number).map(|to| to.spot);
            self.breakpoints.pass_backwards(&self.run.plan, recorded, from.min(recorded.place(Spot::END)).spot, lands);
        }
    }

    fn restart(&mut self) -> Result<()> {
        self.run.check_repeatable()?;
        self.place = None;
        self.breakpoints.restart();
        self.run.restart()
    }
}

fn earliest(spots: [Option<Spot>; 2]) -> Option<Spot> {
    spots.into_iter().flatten().min()
}
