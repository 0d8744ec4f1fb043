//! Looking through each pass on the worker that made it, while its data is still in that core's cache.

use std::sync::{Arc, Mutex};

use super::{Pass, Spot};
use crate::{
    error::{Failure, lock},
    flow::Plan,
};

/// A row that a scout was looking for, or could not test.
#[derive(Clone)]
pub struct Sighting {
    pub spot: Spot,
    pub failure: Option<Failure>,
}

pub trait Scout: Send + Sync {
    /// In order of place.
    fn search(&self, plan: &Plan, pass: &Pass) -> Vec<Sighting>;
}

/// The scouts that workers run. A pass that was made before one joined has to be searched by whoever takes it.
#[derive(Clone, Default)]
pub struct Scouts(Arc<Mutex<Vec<Arc<dyn Scout>>>>);

/// What each scout found in one pass.
#[derive(Default)]
pub struct Sightings(Vec<(Arc<dyn Scout>, Vec<Sighting>)>);

impl Scouts {
    pub fn set(&self, scouts: Vec<Arc<dyn Scout>>) {
        *lock(&self.0) = scouts;
    }

    pub(super) fn search(&self, plan: &Plan, pass: &Pass) -> Sightings {
        let scouts = lock(&self.0).clone();
        Sightings(scouts.into_iter().map(|scout| (scout.clone(), scout.search(plan, pass))).collect())
    }
}

impl Sightings {
    pub fn of(&self, scout: &Arc<dyn Scout>) -> Option<&[Sighting]> {
        self.0.iter().find(|(known, _)| Arc::ptr_eq(known, scout)).map(|(_, found)| found.as_slice())
    }
}
