//! Moving the cursor back: within the recording at once, and beyond it by running again.

use super::{
    Reason,
    breakpoints::Hits,
    cursor::{Cursor, Goal, Progress},
    places,
};
use crate::{
    engine::{Place, Spot},
    error::Result,
};

impl Cursor {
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

    pub fn restart(&mut self) -> Result<()> {
        self.run.check_repeatable("cannot go back further than the recording")?;
        self.place = None;
        self.breakpoints.restart();
        self.run.restart()
    }

    /// Heads for the record at about this many input bytes.
    pub fn seek(&mut self, bytes: u64) -> Result<Option<Goal>> {
        let found = self.run.recording().find(|recorded| recorded.progress.contains(&bytes));
        match found.map(|recorded| (recorded.pass.stage, recorded.record_at(bytes))) {
            Some((stage, record)) => return self.aim_at(stage, record),
            None if bytes < self.run.progress_at(self.place).1 => self.restart()?,
            None => {}
        }
        Ok(Some(Goal::Bytes(bytes)))
    }

    /// Heads back for the last place where a run would have stopped. Where none is recorded, a re-run looks for it.
    pub fn run_back(&mut self) -> Result<Option<Goal>> {
        let Some(here) = self.place else { return Ok(None) };
        let mut uncounted = Default::default();
        let Self { run, breakpoints, catch, .. } = self;
        let stop = run.recording().rev().filter(|recorded| recorded.number <= here.pass).find_map(|recorded| {
            let from = here.min(recorded.place(Spot::END)).spot;
            breakpoints.last_stop(&run.plan, recorded, from, *catch, &mut uncounted).map(|spot| recorded.place(spot))
        });
        let oldest = run.recording().next().map_or(here.pass + 1, |oldest| oldest.number).min(here.pass + 1);
        self.last_stop = stop;
        match stop {
            None if oldest > 0 => self.restart().map(|()| Some(Goal::LastStopThrough(oldest - 1))),
            _ => Ok(Some(Goal::LastStop)),
        }
    }

    /// Goes to the stop that was found, or with none to before the first record.
    pub(super) fn return_to_last_stop(&mut self) -> Result<Progress> {
        let stop = self.last_stop;
        if self.run.recorded(stop.map_or(0, |stop| stop.pass)).is_none() {
            self.restart()?;
            if let Some(stop) = stop {
                return Ok(Progress::Turned(Goal::Stop(stop)));
            }
        }
        self.retreat(stop);
        Ok(self.arrive_at_stop())
    }

    pub(super) fn arrive_at_stop(&mut self) -> Progress {
        match self.place.and_then(|place| Some((self.run.recorded(place.pass)?, place.spot))) {
            None => Progress::Arrived(Reason::Step, Hits::default()),
            Some(_) if self.mishap().is_some() => Progress::Arrived(Reason::Exception, Hits::default()),
            Some((recorded, spot)) => {
                Progress::Arrived(Reason::Breakpoint, self.breakpoints.hits_at(&self.run.plan, recorded, spot))
            }
        }
    }
}
