//! All of a run's breakpoints, and their counts as the cursor moves.

use std::{collections::BTreeMap, sync::Arc};

use super::{BreakpointState, Which, breakpoint::Breakpoint, refusal};
use crate::{
    engine::{Place, Recorded, Scout, Sighting, Spot},
    error::{Error, Result},
    flow::{Plan, SavedBreakpoint},
};

#[derive(Default)]
pub struct Breakpoints {
    all: Vec<Breakpoint>,
    last_id: u32,
}

/// The breakpoints that fire at one spot.
#[derive(Default)]
pub struct Hits {
    pub ids: Vec<u32>,
    /// Why, for those whose condition failed.
    pub failures: Vec<String>,
}

impl Breakpoints {
    pub fn states(&self) -> Vec<BreakpointState> {
        self.all.iter().map(Breakpoint::state).collect()
    }

    pub fn add(&mut self, plan: &Plan, saved: SavedBreakpoint, cursor: Option<Place>) -> Result<u32> {
        self.all.push(Breakpoint::new(plan, self.last_id + 1, saved, cursor)?);
        self.last_id += 1;
        Ok(self.last_id)
    }

    /// Sets all that can be set, and gives the first that cannot.
    pub fn replace(&mut self, plan: &Plan, wanted: Vec<SavedBreakpoint>, cursor: Option<Place>) -> Result<()> {
        let (mut old, mut outcome) = (std::mem::take(&mut self.all), Ok(()));
        for saved in wanted {
            let id = saved.id;
            self.last_id = self.last_id.max(id);
            let unchanged =
                old.iter().position(|known| known.id == id && known.saved == saved).map(|index| old.swap_remove(index));
            match unchanged.map_or_else(|| Breakpoint::new(plan, id, saved, cursor), Ok) {
                Ok(breakpoint) => self.all.push(breakpoint),
                Err(error) => {
                    outcome =
                        outcome.and(Err(Error { message: format!("breakpoint {id}: {}", error.message), ..error }))
                }
            }
        }
        outcome
    }

    pub fn set_every(&mut self, which: Which, every: u64, cursor: Option<Place>) -> Result<()> {
        self.check(which)?;
        for breakpoint in self.all.iter_mut().filter(|breakpoint| which.includes(breakpoint.id)) {
            breakpoint.saved.set_every(every);
            (breakpoint.anchor, breakpoint.seen) = (cursor, 0);
        }
        Ok(())
    }

    pub fn delete(&mut self, which: Which) -> Result<()> {
        self.check(which).map(|()| self.all.retain(|breakpoint| !which.includes(breakpoint.id)))
    }

    fn check(&self, which: Which) -> Result<()> {
        which.check(self.all.iter().map(|known| known.id))
    }

    fn enabled(&mut self) -> impl Iterator<Item = &mut Breakpoint> {
        self.all.iter_mut().filter(|breakpoint| breakpoint.every() > 0)
    }

    pub fn scouts(&mut self) -> Vec<Arc<dyn Scout>> {
        self.enabled().map(|breakpoint| breakpoint.matcher.clone()).collect()
    }

    /// The first spot after the cursor where one fires.
    pub fn next_firing(&mut self, plan: &Plan, recorded: &Recorded, cursor: Option<Spot>) -> Option<Spot> {
        let firing = |breakpoint: &mut Breakpoint| {
            let mut left = breakpoint.left();
            let fires = |found: &&Sighting| {
                left -= 1;
                left == 0 || found.failure.is_some()
            };
            breakpoint.matches(plan, recorded, cursor, Spot::END).iter().find(fires).map(|found| found.spot)
        };
        self.enabled().filter_map(firing).min()
    }

    /// The nearest match on either side of a spot, firing or not. Stepping visits them all, so that it can be reversed.
    pub fn nearest_match(
        &mut self,
        plan: &Plan,
        recorded: &Recorded,
        from: Option<Spot>,
        forwards: bool,
    ) -> Option<Spot> {
        let nearest = |breakpoint: &mut Breakpoint| match (forwards, from) {
            (true, _) => breakpoint.matches(plan, recorded, from, Spot::END).first().map(|found| found.spot),
            (false, from) => breakpoint
                .matches(plan, recorded, None, from?)
                .iter()
                .map(|found| found.spot)
                .rfind(|spot| Some(*spot) < from),
        };
        let spots = self.enabled().filter_map(nearest);
        if forwards { spots.min() } else { spots.max() }
    }

    /// Counts the matches that the cursor passes going forwards, and gives those that fire where it lands.
    pub fn pass_forwards(&mut self, plan: &Plan, recorded: &Recorded, from: Option<Spot>, to: Spot) -> Hits {
        for breakpoint in self.enabled() {
            breakpoint.seen += counted(breakpoint, plan, recorded, from, to);
        }
        self.hits_at(plan, recorded, to)
    }

    /// Those that fire at the spot that they have been counted up to.
    pub fn hits_at(&mut self, plan: &Plan, recorded: &Recorded, spot: Spot) -> Hits {
        let mut hits = Hits::default();
        for breakpoint in self.enabled() {
            let (id, is_due) = (breakpoint.id, is_due(breakpoint.seen, breakpoint.every()));
            let Some(here) = breakpoint.matches(plan, recorded, None, spot).last().filter(|found| found.spot == spot)
            else {
                continue;
            };
            hits.ids.extend((is_due || here.failure.is_some()).then_some(id));
            hits.failures.extend(
                here.failure.as_ref().map(|failure| format!("the condition of breakpoint {id} failed: {failure}")),
            );
        }
        hits
    }

    /// The last spot before `from` where a run would stop. `uncounted` has each breakpoint's matches between `from`
    /// and the cursor, and gains those of this pass.
    pub fn last_stop(
        &mut self,
        plan: &Plan,
        recorded: &Recorded,
        from: Spot,
        catch: bool,
        uncounted: &mut BTreeMap<u32, u64>,
    ) -> Option<Spot> {
        let firing = |breakpoint: &mut Breakpoint| {
            let (seen, every, later) =
                (breakpoint.seen, breakpoint.every(), uncounted.entry(breakpoint.id).or_default());
            let fires = |found: &&Sighting| {
                let fires = found.failure.is_some() || is_due(seen.saturating_sub(*later), every);
                *later += u64::from(found.failure.is_none());
                fires && found.spot < from
            };
            breakpoint.matches(plan, recorded, None, from).iter().rev().find(fires).map(|found| found.spot)
        };
        let mut failures = recorded.pass.mishaps_in(None, from).iter().map(|mishap| mishap.spot);
        self.enabled().filter_map(firing).max().max(failures.rfind(|spot| catch && *spot < from))
    }

    /// Uncounts the matches that the cursor passes going back from `from` to `to`.
    pub fn pass_backwards(&mut self, plan: &Plan, recorded: &Recorded, from: Spot, to: Option<Spot>) {
        for breakpoint in self.enabled() {
            breakpoint.seen -= counted(breakpoint, plan, recorded, to, from).min(breakpoint.seen);
        }
    }

    /// For a run that starts again from its first record.
    pub fn restart(&mut self) {
        self.all.iter_mut().for_each(|breakpoint| breakpoint.seen = 0);
        // A change made by hand can alter what matches.
        self.forget_passes_before(u64::MAX);
    }

    /// A breakpoint that the cursor has gone back past the setting of counts from where the cursor now rests.
    pub fn rest_at(&mut self, cursor: Option<Place>) {
        self.all.iter_mut().for_each(|breakpoint| breakpoint.anchor = breakpoint.anchor.min(cursor));
    }

    pub fn forget_passes_before(&mut self, number: u64) {
        self.all.iter_mut().for_each(|breakpoint| breakpoint.forget_passes_before(number));
    }
}

/// Before the place where counting starts there is no Nth match, so only a breakpoint on every row fires there.
fn is_due(seen: u64, every: u64) -> bool {
    every == 1 || (seen > 0 && seen.is_multiple_of(every))
}

/// How many matches count between two spots: those after the anchor whose condition did not fail.
fn counted(breakpoint: &mut Breakpoint, plan: &Plan, recorded: &Recorded, after: Option<Spot>, through: Spot) -> u64 {
    let anchor = breakpoint.anchor;
    let counts = |found: &&Sighting| found.failure.is_none() && Some(recorded.place(found.spot)) > anchor;
    breakpoint.matches(plan, recorded, after, through).iter().filter(counts).count() as u64
}

impl Which {
    pub fn includes(self, id: u32) -> bool {
        self == Self::All || self == Self::Id(id)
    }

    pub fn check(self, mut breakpoints: impl Iterator<Item = u32>) -> Result<()> {
        match self {
            Self::Id(id) if breakpoints.all(|known| known != id) => {
                Err(refusal(format!("there is no breakpoint {id}")))
            }
            _ => Ok(()),
        }
    }

    /// Watches are numbered by their place in the list, from 1.
    pub fn remove_watches(self, watches: &mut Vec<String>) -> Result<()> {
        match self {
            Self::All => watches.clear(),
            Self::Id(number) if (1..=watches.len()).contains(&(number as usize)) => {
                drop(watches.remove(number as usize - 1))
            }
            Self::Id(number) => return Err(refusal(format!("there is no watch {number}"))),
        }
        Ok(())
    }
}
