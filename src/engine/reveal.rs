//! What cannot be taken back: the log, and writes to pipes. Each happens once, when the cursor first passes it.

use std::io;

use indexmap::IndexMap;

use super::{Counts, Mishap, Options, Pass, Place, Recorded, Side, Spot, appending::Appending};
use crate::{
    error::{
        Error, Log, Result,
        words::{counted, grouped},
    },
    flow::Plan,
    trap::TrapEncoder,
};

pub const TIMELINE_BINS: usize = 240;
const LOGGED_PER_CAUSE: u64 = 100;

pub struct Reveal {
    pub log: Log,
    /// Trapped records, by where in the input they were.
    pub timeline: Vec<u32>,
    input_size: u64,
    furthest: Option<Place>,
    /// The same for the timeline and the live trap, which start again after a change made by hand.
    furthest_viewed: Option<Place>,
    is_summed_up: bool,
    aggregate_warnings: bool,
    /// For each node and cause, their names and how many failures there have been.
    causes: IndexMap<(usize, Option<u64>), (String, String, u64)>,
    pub appending: Appending,
    live_traps: Option<TrapEncoder>,
}

impl Reveal {
    pub fn new(plan: &Plan, options: &Options) -> Self {
        Self {
            log: Log::new(options.log_folder.clone().filter(|_| !options.dry_run), options.verbose),
            timeline: vec![0; TIMELINE_BINS],
            input_size: plan.input_size(),
            furthest: None,
            furthest_viewed: None,
            is_summed_up: false,
            aggregate_warnings: options.aggregate_warnings,
            causes: IndexMap::new(),
            appending: Appending::default(),
            live_traps: None,
        }
    }

    pub fn start_views(&mut self, plan: &Plan, options: &Options) -> Result<()> {
        (self.timeline, self.furthest_viewed, self.live_traps) = (vec![0; TIMELINE_BINS], None, None);
        if let Some(live) = &options.live_traps {
            self.live_traps = Some(live.open(&plan.run)?);
        }
        Ok(())
    }

    pub fn is_past(&self, place: Place) -> bool {
        self.furthest
            > Some(Place { spot: Spot { side: Side::Nothing(u16::MAX), row: u32::MAX, ..place.spot }, ..place })
    }

    pub fn open(&mut self, plan: &Plan, options: &Options) -> Result<()> {
        self.start_views(plan, options)?;
        if !options.dry_run {
            self.appending = Appending::open(plan, options.divert_standard_output)?;
        }
        Ok(())
    }

    /// Does what the cursor passed on its way to `spot`, unless it has been there before.
    pub fn through(&mut self, plan: &Plan, recorded: &Recorded, mut spot: Spot) -> Result<()> {
        // A following run can only resume between records, so it takes effect a whole record at a time.
        if plan.follower().is_some() && spot != Spot::END {
            let Some(transaction) = spot.transaction.checked_sub(1) else { return Ok(()) };
            spot = Spot { transaction, step: u32::MAX, ..spot };
        }
        let (pass, steps) = (&recorded.pass, &plan.stages[recorded.pass.stage].steps);
        let trapped = |after| pass.mishaps_in(after, spot).iter().filter_map(|mishap| Some((mishap, mishap.trap?)));
        for (mishap, _) in push_on(&mut self.furthest_viewed, recorded.place(spot)).into_iter().flat_map(trapped) {
            let bin = u128::from(recorded.bytes_done(mishap.spot)) * TIMELINE_BINS as u128
                / (u128::from(self.input_size) + 1);
            self.timeline[(bin as usize).min(TIMELINE_BINS - 1)] += 1;
            self.with_live_traps(|live| live.write(&pass.write_up(plan, mishap)))?;
        }
        let Some(after) = push_on(&mut self.furthest, recorded.place(spot)) else { return Ok(()) };
        for (mishap, _) in trapped(after).filter(|(_, trap)| plan.traps[*trap].props.log_stack_trace) {
            self.log_trapped(plan, pass, mishap);
        }
        let is_new = |at: Spot| !self.aggregate_warnings && Some(at) > after && at <= spot;
        for (at, warning) in pass.warnings.iter().filter(|(at, _)| is_new(*at)) {
            let (node, position) = (&plan.nodes[steps[at.step as usize].node].id, pass.position(plan, at.transaction));
            let masked =
                plan.nodes[steps[at.step as usize].node].trap.is_some_and(|trap| plan.traps[trap].fields.is_some());
            let message =
                if masked && warning.kind.is_foreign() { "the message is withheld" } else { &warning.message };
            self.log.entry(&format!("WARNING {} in `{node}` at {position}: {message}", warning.kind.name()), &[]);
        }
        self.appending.write(plan, pass, after, spot)
    }

    /// Lets readers of the log and the live trap see all there is.
    pub fn flush(&mut self) -> Result<()> {
        self.log.flush();
        self.with_live_traps(TrapEncoder::flush)
    }

    /// Logs what was only counted along the way.
    pub fn sum_up(&mut self, counts: &Counts) {
        if std::mem::replace(&mut self.is_summed_up, true) {
            return;
        }
        for (node, cause, count) in self.causes.values().filter(|(.., count)| *count > LOGGED_PER_CAUSE) {
            let more = grouped(count - LOGGED_PER_CAUSE);
            self.log.entry(
                &format!(
                    "TRAPPED in `{node}`: {more} more like the {LOGGED_PER_CAUSE} above, {} in all: {cause}",
                    grouped(*count)
                ),
                &[],
            );
        }
        for (kind, count) in counts.warnings.iter().filter(|_| self.aggregate_warnings) {
            self.log.entry(&format!("WARNING {}: {}", kind.name(), counted(*count, "time")), &[]);
        }
    }

    fn log_trapped(&mut self, plan: &Plan, pass: &Pass, mishap: &Mishap) {
        let node = plan.stages[pass.stage].steps[mishap.spot.step as usize].node;
        let (id, cause, seen) = self.causes.entry((node, mishap.cause)).or_default();
        *seen += 1;
        if *seen <= LOGGED_PER_CAUSE {
            let failed = pass.write_up(plan, mishap);
            (*cause, *id) = (failed.cause(), failed.note.node);
            self.log.entry(&format!("TRAPPED in `{id}`"), &failed.stack.lines().map(str::to_owned).collect::<Vec<_>>());
        }
    }

    fn with_live_traps(&mut self, action: impl FnOnce(&mut TrapEncoder) -> io::Result<()>) -> Result<()> {
        self.live_traps.as_mut().map_or(Ok(()), action).map_err(|error| Error::writing(&std::env::temp_dir(), &error))
    }
}

/// Moves a mark on to a place, unless it is already there or beyond. Gives where it was within that pass.
fn push_on(furthest: &mut Option<Place>, place: Place) -> Option<Option<Spot>> {
    (*furthest < Some(place)).then(|| furthest.replace(place).filter(|old| old.pass == place.pass).map(|old| old.spot))
}
